#include <dlfcn.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "core/amd.hpp"
#include "mpi/carrier.hpp"
#include "mpi/team.hpp"

namespace anygemm::mpi {
namespace {

/// Far below what an int counts, and short enough that one part's copy to or from a GPU overlaps the next one's travel.
constexpr Index kPartBytes = Index{16} << 20;

class MpiCarrier final : public Carrier {
 public:
  MpiCarrier(MPI_Comm communicator, char* staging) : communicator_(communicator), staging_(staging) {}

  [[nodiscard]] const char* name() const override { return "MPI"; }

  void start(const std::vector<Message>& messages, Mishap& mishap) override {
    const auto on_gpu = std::ranges::find_if(messages, std::identity{}, &Message::gpu);
    reached_gpu_ = staging_ != nullptr || on_gpu == messages.end() ? nullptr : on_gpu->gpu;
    with_gpu_current([&] { post_all(messages, mishap); });
  }

  void finish(Mishap& mishap) override {
    with_gpu_current([&] { await_all(mishap); });
  }

 private:
  struct Part {
    Queue* gpu;  ///< Null if MPI takes `data` itself.
    char* data;
    char* carried;
    Index bytes;
  };

  /// An MPI that takes a GPU's memory works in the thread's current context, which need not be that GPU's.
  void with_gpu_current(const std::function<void()>& work) const {
    reached_gpu_ == nullptr ? work() : reached_gpu_->lend_stream([&](void* /*stream*/) { work(); });
  }

  void post_all(const std::vector<Message>& messages, Mishap& mishap) {
    char* free = staging_;
    // One piece may go to several ranks. Pieces of A and B may start at one address, and differ in length.
    std::map<std::pair<const void*, Index>, char*> staged;
    for (const bool outgoing : {false, true}) {
      for (const Message& message : messages) {
        if (message.outgoing != outgoing) continue;
        auto* const data = static_cast<char*>(message.data);
        Queue* const gpu = staging_ == nullptr ? nullptr : message.gpu;
        const auto [known, is_new] = staged.try_emplace({data, message.bytes}, gpu == nullptr ? data : free);
        if (gpu != nullptr && is_new) free += message.bytes;
        for (Index at = 0; at < message.bytes; at += kPartBytes) {
          post({gpu, data + at, known->second + at, std::min(kPartBytes, message.bytes - at)}, message, is_new, mishap);
        }
      }
    }
  }

  void await_all(Mishap& mishap) {
    // Receives come first, in the order of their arrival from each rank.
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      check(MPI_Wait(&requests_[i], MPI_STATUS_IGNORE), "MPI_Wait");
      const Part& part = arrivals_[i];
      if (part.gpu != nullptr) mishap.attempt([&] { part.gpu->copy({part.data, part.carried, part.bytes}); });
    }
    for (const Part& part : arrivals_) {
      if (part.gpu != nullptr) mishap.attempt([&] { part.gpu->finish(); });
    }
    requests_.clear();
    arrivals_.clear();
  }

  void post(const Part& part, const Message& message, bool is_new, Mishap& mishap) {
    const auto count = static_cast<int>(part.bytes);
    MPI_Request* request = &requests_.emplace_back();
    arrivals_.push_back(message.outgoing ? Part{} : part);
    if (!message.outgoing)
      return check(MPI_Irecv(part.carried, count, MPI_BYTE, message.peer, 0, communicator_, request), "MPI_Irecv");
    if (part.gpu != nullptr && is_new) {
      mishap.attempt([&] {
        part.gpu->copy({part.carried, part.data, part.bytes});
        part.gpu->finish();
      });
    }
    check(MPI_Isend(part.carried, count, MPI_BYTE, message.peer, 0, communicator_, request), "MPI_Isend");
  }

  MPI_Comm communicator_;
  char* staging_;
  Queue* reached_gpu_ = nullptr;  ///< Set if MPI itself takes device memory in this batch.
  std::vector<MPI_Request> requests_;
  std::vector<Part> arrivals_;  ///< One for each request.
};

}  // namespace

bool mpi_reaches(const Device& gpu) {
  const auto supports = [](const char* question) {
    void* query = dlsym(RTLD_DEFAULT, question);
    return query != nullptr && reinterpret_cast<int (*)()>(query)() == 1;
  };
  static const bool takes_cuda = supports("MPIX_Query_cuda_support");
  static const bool takes_rocm = supports("MPIX_Query_rocm_support");
  return is_amd(gpu.info()) ? takes_rocm : takes_cuda && gpu.info().backend == "cuda";
}

std::unique_ptr<Carrier> mpi_carrier(const Team& team, char* staging) {
  return std::make_unique<MpiCarrier>(team.communicator(), staging);
}

}  // namespace anygemm::mpi
