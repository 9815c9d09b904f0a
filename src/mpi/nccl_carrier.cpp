// NCCL is loaded on need, so that the library runs without it.
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstddef>
#include <set>

#include "mpi/carrier.hpp"
#include "mpi/team.hpp"

namespace anygemm::mpi {
namespace {

using Identity = std::array<char, 128>;
constexpr int kBytes = 0;  ///< ncclInt8

/// Calls NCCL's function `name`, whose parameters are exactly of the types of `arguments`.
template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnccl.so.2", RTLD_LAZY | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw Error(Status::no_device, fmt::format("there is no libnccl.so.2 with {}", name));
  const int status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  if (status == 0) return;
  const char* cause = reinterpret_cast<const char* (*)(int)>(dlsym(library, "ncclGetErrorString"))(status);
  throw Error(Status::device_failure, fmt::format("{} failed: {}", name, cause));
}

class NcclCarrier final : public Carrier {
 public:
  explicit NcclCarrier(Device& gpu) : queue_(gpu.open_side_queue()) {}
  NcclCarrier(const NcclCarrier&) = delete;
  NcclCarrier& operator=(const NcclCarrier&) = delete;
  /// Nothing is under way, and unlike destroying, aborting waits for no other rank.
  ~NcclCarrier() override {
    if (communicator_ != nullptr) failure_of([this] { call("ncclCommAbort", communicator_); });
  }

  void join(const Team& team, const Identity& identity) {
    queue_->lend_stream([&](void*) { call("ncclCommInitRank", &communicator_, team.ranks(), identity, team.rank()); });
  }

  [[nodiscard]] const char* name() const override { return "NCCL"; }

  void start(const std::vector<Message>& messages, Mishap& /*mishap*/) override {
    queue_->lend_stream([&](void* stream) {
      call("ncclGroupStart");
      for (const Message& message : messages) {
        call(message.outgoing ? "ncclSend" : "ncclRecv", message.data, static_cast<std::size_t>(message.bytes), kBytes,
             message.peer, communicator_, stream);
      }
      call("ncclGroupEnd");
    });
  }

  void finish(Mishap& /*mishap*/) override { queue_->finish(); }

 private:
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

std::unique_ptr<Carrier> nccl_carrier(const Team& team, Device& gpu, bool own_gpus) {
  if (own_gpus && shares_a_gpu(team, gpu)) throw Error(Status::no_device, "two ranks share a GPU");
  std::unique_ptr<NcclCarrier> carrier;
  Identity identity{};
  team.agree(failure_of([&] {
    if (gpu.info().backend != "cuda") throw Error(Status::no_device, "NCCL needs an NVIDIA GPU");
    carrier = std::make_unique<NcclCarrier>(gpu);
    int version = 0;
    team.rank() == 0 ? call("ncclGetUniqueId", &identity) : call("ncclGetVersion", &version);
  }));
  check(MPI_Bcast(&identity, sizeof identity, MPI_BYTE, 0, team.communicator()), "MPI_Bcast");
  team.agree(failure_of([&] { carrier->join(team, identity); }));
  return carrier;
}

}  // namespace anygemm::mpi
