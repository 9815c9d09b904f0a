#include "dropin/cublas/takeover.hpp"

#include <atomic>
#include <cstring>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "dropin/cublas/driver.hpp"
#include "dropin/model.hpp"
#include "dropin/once.hpp"
#include "plan/selector.hpp"
#include "plan/triangles.hpp"

namespace anygemm::dropin::cublas {
namespace {

/// Below this many multiply-adds not even a card with the weakest FP64 gains, so the engine is not loaded.
constexpr double kLeastVolume = 1e8;
constexpr const char* kNoGain = "it is not expected to gain from the residue route";

/// What the settings mean for calls of cuBLAS.
struct Terms {
  Settings settings;
  const char* closed_because = nullptr;

  [[nodiscard]] bool take_all() const {
    return settings.offload == Offload::always || settings.route == Route::residue || settings.verify;
  }
};

Terms read_terms() {
  try {
    const Settings settings = resolve_settings({});
    if (is_dry_run()) return {settings, "this is a dry run"};
    if (settings.offload == Offload::never) return {settings, "ANYGEMM_OFFLOAD is never"};
    if (plan::wanted_by(settings.devices) == plan::Wanted::cpu) return {settings, "ANYGEMM_DEVICES is cpu"};
    return {settings};
  } catch (const Error& error) {
    complain_once(ANYGEMM_INVALID_SETTING, error.what());
    return {{}, "a setting is invalid"};
  }
}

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

bool gains(const Call& call, const anygemm_device_info& gpu, const Settings& settings) {
  const plan::Rates rates = plan::rates_of(card_of(gpu));
  const plan::Policy policy{settings.memory.value_or(gpu.memory_bytes / 4), settings.route, settings.int8};
  return std::visit([&](const auto& problem) { return plan::gains_from_residues(problem, rates, policy); },
                    outline_of(call));
}

/// Fills in alpha and beta.
bool read_scalars(const Request& request, const Modes& modes, Call& call) {
  const bool real = call.c.type == ANYGEMM_FLOAT64 || call.routine == Routine::herk;
  const std::size_t bytes = real ? sizeof(double) : sizeof(anygemm_scalar);
  const auto read = [&](anygemm_scalar& to, const void* from) {
    if (from == nullptr) return false;
    if (modes.pointers == CUBLAS_POINTER_MODE_DEVICE) return fetch(&to, from, bytes, modes.stream);
    std::memcpy(&to, from, bytes);
    return true;
  };
  return read(call.alpha, request.alpha) && (call.routine == Routine::trsm || read(call.beta, request.beta));
}

}  // namespace

const char* take_over(const Request& request, const Target& target) {
  static constinit Once<Terms> process_terms;
  const Terms& terms = process_terms.get(read_terms);
  if (terms.closed_because != nullptr) return terms.closed_because;
  if (!terms.take_all()) {
    if (terms.settings.route == Route::vendor) return "ANYGEMM_ROUTE is vendor";
    if (request.call.volume() < kLeastVolume) return kNoGain;
  }

  const std::optional<Modes> modes = modes_of(request, target);
  if (!modes) return "the handle is not valid";
  const bool pedantic = (modes->math & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) == CUBLAS_PEDANTIC_MATH;
  if (pedantic || request.pedantic) return "the program asks for pedantic math, or for an algorithm";
  if (modes->processors != 0) return "the handle is to use only some multiprocessors";
  if (!runs_now(modes->stream)) return "the stream is being captured into a graph";
  const std::optional<int> device = primary_device();
  if (!device) return "the program has its own CUDA context";
  const std::optional<anygemm_device_info> gpu = describe_gpu(*device);
  if (!gpu) return "the engine cannot use this GPU";
  if (!terms.take_all() && !gains(request.call, *gpu, terms.settings)) return kNoGain;
  if (!all_on_gpu(request.call, *device)) return "an operand is not in the GPU's own memory";

  Call call = request.call;
  if (!read_scalars(request, *modes, call)) return "alpha or beta cannot be read";
  return serve(Interface::cublas, call, {.device = device, .stream = modes->stream});
}

void set_legacy_stream(void* stream) noexcept { legacy_stream = stream; }

}  // namespace anygemm::dropin::cublas
