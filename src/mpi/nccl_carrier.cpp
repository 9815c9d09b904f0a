// NCCL is loaded on need, so that the library runs without it.
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstddef>
#include <set>
#include <thread>
#include <utility>

#include "core/amd.hpp"
#include "mpi/carrier.hpp"
#include "mpi/team.hpp"

namespace anygemm::mpi {
namespace {

using Identity = std::array<char, 128>;
constexpr int kBytes = 0;       ///< ncclInt8
constexpr int kInProgress = 7;  ///< Under NCCL_COMM_BLOCKING=0, for a call that goes on in the background.

/// Calls NCCL's function `name`, whose parameters are exactly of the types of `arguments`.
template <class Result = int, class... Arguments>
Result result_of(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnccl.so.2", RTLD_LAZY | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw Error(Status::no_device, fmt::format("there is no libnccl.so.2 with {}", name));
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

void check_nccl(int status, const char* operation) {
  if (status == 0 || status == kInProgress) return;
  throw Error(Status::device_failure,
              fmt::format("{} failed: {}", operation, result_of<const char*>("ncclGetErrorString", status)));
}

void call(const char* name, auto... arguments) { check_nccl(result_of(name, arguments...), name); }

class NcclCarrier final : public Carrier {
 public:
  explicit NcclCarrier(Device& gpu) : queue_(gpu.open_side_queue()) {}
  NcclCarrier(const NcclCarrier&) = delete;
  NcclCarrier& operator=(const NcclCarrier&) = delete;
  /// Nothing is under way, and unlike destroying, aborting waits for no other rank.
  ~NcclCarrier() override { abort(); }

  void join(const Team& team, const Identity& identity) {
    queue_->lend_stream([&](void*) { call("ncclCommInitRank", &communicator_, team.ranks(), identity, team.rank()); });
    settle("ncclCommInitRank");
  }

  [[nodiscard]] const char* name() const override { return "NCCL"; }

  void start(const std::vector<Message>& messages, Mishap& /*mishap*/) override {
    if (communicator_ == nullptr) throw Error(Status::device_failure, "NCCL has failed on this grid before");
    abort_on(failure_of([&] {
      queue_->lend_stream([&](void* stream) { post(messages, stream); });
      settle("ncclGroupEnd");
    }));
  }

  /// After a failure of the network the stream would never end, so this cannot simply wait for it.
  void finish(Mishap& /*mishap*/) override {
    abort_on(failure_of([&] {
      const std::unique_ptr<Event> end = queue_->record();
      for (bool ended = false; !ended; std::this_thread::yield()) {
        ended = end->reached();
        settle("a transfer by NCCL");
      }
    }));
  }

 private:
  /// The group is the thread's. Left open, it would swallow the program's own calls of NCCL.
  void post(const std::vector<Message>& messages, void* stream) {
    call("ncclGroupStart");
    const std::exception_ptr failure = failure_of([&] {
      for (const Message& message : messages) {
        call(message.outgoing ? "ncclSend" : "ncclRecv", message.data, static_cast<std::size_t>(message.bytes), kBytes,
             message.peer, communicator_, stream);
      }
    });
    const int status = result_of("ncclGroupEnd");
    if (failure) std::rethrow_exception(failure);
    check_nccl(status, "ncclGroupEnd");
  }

  /// Waits until no call goes on in the background, and throws what has gone wrong there.
  void settle(const char* operation) {
    int status = kInProgress;
    while (status == kInProgress) call("ncclCommGetAsyncError", communicator_, &status);
    check_nccl(status, operation);
  }

  /// A communicator is of no use after a failure, and only aborting it stops the kernels that write to the buffers.
  void abort_on(const std::exception_ptr& failure) {
    if (!failure) return;
    abort();
    std::rethrow_exception(failure);
  }

  void abort() noexcept {
    if (communicator_ != nullptr) failure_of([this] { call("ncclCommAbort", std::exchange(communicator_, nullptr)); });
  }

  std::unique_ptr<Queue> queue_;
  void* communicator_ = nullptr;
};

bool shares_a_gpu(const Team& team, const Device& gpu) {
  using Uuid = std::array<char, 48>;
  Uuid own{};
  gpu.info().uuid.copy(own.data(), own.size());
  std::vector<Uuid> all(team.ranks());
  check(MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, team.communicator()),
        "MPI_Allgather");
  return std::set(all.begin(), all.end()).size() < all.size();
}

}  // namespace

std::unique_ptr<Carrier> nccl_carrier(const Team& team, Device& gpu, bool asked_for) {
  if (!asked_for && shares_a_gpu(team, gpu)) throw Error(Status::no_device, "two ranks share a GPU");
  std::unique_ptr<NcclCarrier> carrier;
  Identity identity{};
  team.agree(failure_of([&] {
    if (asked_for ? is_amd(gpu.info()) : gpu.info().backend != "cuda")
      throw Error(Status::no_device, "NCCL needs an NVIDIA GPU");
    carrier = std::make_unique<NcclCarrier>(gpu);
    int version = 0;
    team.rank() == 0 ? call("ncclGetUniqueId", &identity) : call("ncclGetVersion", &version);
  }));
  check(MPI_Bcast(&identity, sizeof identity, MPI_BYTE, 0, team.communicator()), "MPI_Bcast");
  team.agree(failure_of([&] { carrier->join(team, identity); }));
  return carrier;
}

}  // namespace anygemm::mpi
