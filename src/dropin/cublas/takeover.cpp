#include "dropin/cublas/takeover.hpp"

#include <array>
#include <atomic>
#include <cstddef>

#include "dropin/cublas/declined.hpp"
#include "dropin/cublas/driver.hpp"
#include "dropin/model.hpp"
#include "dropin/once.hpp"
#include "dropin/terms.hpp"

namespace anygemm::dropin::cublas {
namespace {

constexpr const char* kNoGain = "it is not expected to gain from the residue or the skinny route";

std::atomic<void*> legacy_stream = nullptr;

struct Modes {
  void* stream = nullptr;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  int processors = 0;
};

/// Empty for a handle that cuBLAS does not accept.
std::optional<Modes> modes_of(const Request& request, const Target& target) {
  if (!request.handle) return Modes{legacy_stream};
  const auto get = [&]<class Value>(void* getter, Value& value) {
    return getter != nullptr && reinterpret_cast<cublasStatus_t (*)(cublasHandle_t, Value*)>(getter)(
                                    *request.handle, &value) == CUBLAS_STATUS_SUCCESS;
  };
  Modes modes;
  cudaStream_t stream = nullptr;
  if (!get(target.get_stream, stream) || !get(target.get_pointer_mode, modes.pointers) ||
      !get(target.get_math_mode, modes.math) || !get(target.get_processor_target, modes.processors)) {
    return std::nullopt;
  }
  modes.stream = stream;
  return modes;
}

struct Card {
  plan::Rates rates;
  Index memory_bytes;
};

/// Empty if the engine cannot use it.
const std::optional<Card>& card_at(int device) {
  static constinit std::array<Once<std::optional<Card>>, kMostGpus> cards;
  return cards.at(device).get([&] {
    const std::optional<anygemm_device_info> gpu = describe_gpu(device);
    return gpu ? std::optional(Card{plan::rates_of(card_of(*gpu)), gpu->memory_bytes}) : std::nullopt;
  });
}

bool gains(const Call& call, const Modes& modes, const Card& card, const Settings& settings) {
  const plan::Policy policy{settings.memory.value_or(card.memory_bytes / 4), settings.route, settings.int8};
  return beats_vendor(call, modes.pointers == CUBLAS_POINTER_MODE_HOST, card.rates, policy);
}

/// Fills in alpha and beta.
bool read_scalars(const Request& request, const Modes& modes, Call& call) {
  const bool real = call.routine == Routine::herk;
  const bool on_gpu = modes.pointers == CUBLAS_POINTER_MODE_DEVICE;
  const auto read = [&](anygemm_scalar& to, const void* from) {
    alignas(double) std::array<std::byte, 2 * sizeof(double)> fetched{};
    if (from == nullptr) return false;
    if (on_gpu && !fetch(fetched.data(), from, size_of(call.type()) / (real ? 2 : 1), modes.stream)) return false;
    to = scalar_at(on_gpu ? fetched.data() : from, call.c.type, real);
    return true;
  };
  return read(call.alpha, request.alpha) && (call.routine == Routine::trsm || read(call.beta, request.beta));
}

}  // namespace

const char* take_over(const Request& request, const Target& target) {
  const auto& [settings, wish, only_cpu] = process_terms();
  if (const char* why = objection_of(wish)) return why;
  if (only_cpu) return kOnlyCpu;
  const bool takes_all = wish == Wish::always || settings.route == Route::residue || settings.route == Route::skinny;
  if (!takes_all && settings.route == Route::vendor) return "ANYGEMM_ROUTE is vendor";
  if (!takes_all && !may_beat_vendor(request.call)) return kNoGain;
  const Declined declined(request.call, current_device());
  if (declined.is_noted()) return kNoGain;

  const std::optional<Modes> modes = modes_of(request, target);
  if (!modes) return "the handle is not valid";
  const auto math = modes->math & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  if (math == CUBLAS_PEDANTIC_MATH || request.pedantic)
    return "the program asks for pedantic math, or for an algorithm";
  if (is_single(request.call.type()) && math != CUBLAS_DEFAULT_MATH)
    return "the program lets cuBLAS use its tensor cores";
  if (modes->processors != 0) return "the handle is to use only some multiprocessors";
  if (!runs_now(modes->stream)) return "the stream is being captured into a graph";
  const std::optional<int> device = primary_device();
  if (!device) return "the program has its own CUDA context";
  const std::optional<Card>& card = card_at(*device);
  if (!card) return "the engine cannot use this GPU";
  if (!takes_all && !gains(request.call, *modes, *card, settings)) {
    // Scalars on the device can only lessen a small product's gain.
    if (modes->pointers == CUBLAS_POINTER_MODE_HOST && request.call.volume() < kLeastResidueVolume) declined.note();
    return kNoGain;
  }
  const BesideCaptures beside_captures;
  if (const char* why = why_unready({.device = device})) return why;
  if (!all_on_gpu(request.call, *device)) return "an operand is not in the GPU's own memory";

  Call call = request.call;
  if (!read_scalars(request, *modes, call)) return "alpha or beta cannot be read";
  return serve(Interface::cublas, call,
               {.device = device, .stream = modes->stream, .has_status = request.handle.has_value()});
}

void set_legacy_stream(void* stream) noexcept { legacy_stream = stream; }

}  // namespace anygemm::dropin::cublas
