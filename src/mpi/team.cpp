#include "mpi/team.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <vector>

namespace anygemm::mpi {
namespace {

Error error_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Status::out_of_memory, "out of host memory"};
  } catch (const std::exception& error) {
    return {Status::device_failure, error.what()};
  }
}

}  // namespace

bool is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

void check(int status, const char* operation) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> cause{};
  int length = 0;
  MPI_Error_string(status, cause.data(), &length);
  throw Error(Status::device_failure, fmt::format("{} failed: {}", operation, cause.data()));
}

std::exception_ptr failure_of(const std::function<void()>& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

char* KeptMemory::at_least(Index bytes, Device& owner, Memory memory) {
  if (bytes > bytes_) {
    allocation_.reset();
    bytes_ = 0;
    allocation_ = owner.allocate(memory, bytes);
    bytes_ = bytes;
  }
  return static_cast<char*>(allocation_.get());
}

Team::Team(MPI_Comm given) {
  if (!is_running()) throw Error(Status::invalid_argument, "a grid needs MPI_Init first, and MPI_Finalize later");
  if (given == MPI_COMM_NULL) throw Error(Status::invalid_argument, "the communicator is MPI_COMM_NULL");
  int joins_two = 0;
  check(MPI_Comm_test_inter(given, &joins_two), "MPI_Comm_test_inter");
  if (joins_two != 0) throw Error(Status::invalid_argument, "the communicator is an intercommunicator");
  check(MPI_Comm_dup(given, &communicator_), "MPI_Comm_dup");
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &ranks_);
}

Team::~Team() {
  if (is_running()) {
    MPI_Comm_free(&communicator_);
  } else if (nccl) {
    // The program is ending, and may have reset the GPU or shut CUDA down.
    static_cast<void>(nccl->release());  // NOLINT(bugprone-unused-return-value)
  }
}

bool Team::has_the_ranks_of(const Team& other) const {
  int relation = MPI_UNEQUAL;
  check(MPI_Comm_compare(communicator_, other.communicator_, &relation), "MPI_Comm_compare");
  return relation == MPI_IDENT || relation == MPI_CONGRUENT;
}

void Team::agree(const std::exception_ptr& failure, std::span<Index> values) const {
  std::vector<Index> all(values.begin(), values.end());
  all.push_back(failure ? rank_ : ranks_);
  check(MPI_Allreduce(MPI_IN_PLACE, all.data(), static_cast<int>(all.size()), MPI_INT64_T, MPI_MIN, communicator_),
        "MPI_Allreduce");
  std::copy(all.begin(), all.end() - 1, values.begin());
  const auto first = static_cast<int>(all.back());
  if (first == ranks_) return;

  struct {
    Status status = Status::device_failure;
    std::array<char, 2000> message;
  } news{};
  if (first == rank_) {
    const Error error = error_of(failure);
    news.status = error.status();
    std::string(error.what()).copy(news.message.data(), news.message.size() - 1);
  }
  check(MPI_Bcast(&news, sizeof news, MPI_BYTE, first, communicator_), "MPI_Bcast");
  throw Error(news.status, fmt::format("on rank {}, {}", first, news.message.data()));
}

}  // namespace anygemm::mpi
