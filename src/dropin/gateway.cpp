#include "dropin/gateway.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/loader.hpp"
#include "dropin/host_address.hpp"
#include "dropin/once.hpp"

namespace anygemm::dropin {
namespace {

constexpr const char* kNobodyElse = "no other library can run this call, and it failed: ";

void complain(anygemm_status status, const char* message) {
  static_cast<void>(std::fprintf(stderr, "anygemm: %s\n", message));
  note_failure(status, message);
}

std::atomic<int> threads_inside = 0;
std::atomic<bool> gpu_used = false;
/// Once set, why the engine takes only calls that nobody else can run.
std::atomic<const char*> closed_because = nullptr;

class Visit {
 public:
  Visit() { ++threads_inside; }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    --threads_inside;
    inside_engine = was_inside_;
  }

 private:
  bool was_inside_ = std::exchange(inside_engine, true);
};

/// The C interface of libanygemm.so.
class Library {
  struct Entry {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };
  Entry find(const char* name) {
    void* address = error.empty() ? dlsym(handle_, name) : nullptr;
    if (address == nullptr && error.empty()) error = dlerror();
    return {address};
  }

  void* handle_ = dlopen(beside_this_library("libanygemm.so").c_str(), RTLD_LAZY | RTLD_LOCAL);

 public:
  std::string error = handle_ == nullptr ? dlerror() : "";  ///< Unless it is empty, nothing else may be used.
  decltype(&anygemm_error_message) error_message = find("anygemm_error_message");
  decltype(&anygemm_context_create) context_create = find("anygemm_context_create");
  decltype(&anygemm_context_destroy) context_destroy = find("anygemm_context_destroy");
  decltype(&anygemm_context_devices) context_devices = find("anygemm_context_devices");
  decltype(&anygemm_list_devices) list_devices = find("anygemm_list_devices");
  decltype(&anygemm_locate) locate = find("anygemm_locate");
  decltype(&anygemm_gemm) gemm = find("anygemm_gemm");
  decltype(&anygemm_gemmt) gemmt = find("anygemm_gemmt");
  decltype(&anygemm_syrk) syrk = find("anygemm_syrk");
  decltype(&anygemm_herk) herk = find("anygemm_herk");
  decltype(&anygemm_trsm) trsm = find("anygemm_trsm");
  bool (*regions_hold_arrays)() = find("anygemm_regions_hold_arrays");
};

constinit Once<Library> library;

const Library& engine() {
  return library.get([] {
    const Visit visit;
    return Library();
  });
}

bool asks_for_locations = true;

/// A thread that was in the engine does not exist in the child, but the locks that it held do. The child has no GPU
/// memory to find; only an array that a region holds must still be noticed, since its host copy is stale.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  if (threads_inside == 0) return;
  closed_because = "the process was forked during another thread's call";
  asks_for_locations = library.is_made() && engine().error.empty() && engine().regions_hold_arrays();
});

/// A context, or why it could not be made.
struct Context {
  std::unique_ptr<anygemm_context, void (*)(anygemm_context*)> handle = {nullptr, nullptr};
  anygemm_status status = ANYGEMM_NO_DEVICE;
  std::string error;
};

Context make_context(const Venue& venue) {
  if (!engine().error.empty()) return {.error = "the engine did not load: " + engine().error};
  const std::string selector = venue.device ? "gpu:" + std::to_string(*venue.device) : "";
  const anygemm_options options{.devices = selector.c_str(),
                                .offload = venue.device ? ANYGEMM_OFFLOAD_ALWAYS : venue.offload};
  anygemm_context* handle = nullptr;
  const anygemm_status status = engine().context_create(&options, &handle);
  // Handlers run last to first, so this one runs before those that shut the GPU's libraries down.
  static_cast<void>(std::atexit([] { closed_because = "the process is exiting"; }));
  return {{handle, engine().context_destroy}, status, engine().error_message()};
}

const Context& context_for(const Venue& venue) {
  static constinit std::array<Once<Context>, kMostGpus> by_device;
  static constinit std::array<Once<Context>, ANYGEMM_OFFLOAD_NEVER + 1> by_offload;
  return (venue.device ? by_device.at(*venue.device) : by_offload.at(venue.offload)).get([&] {
    return make_context(venue);
  });
}

anygemm_status run(const anygemm_context* context, const Call& x, const Venue& venue, anygemm_report* report) {
  if (venue.runner != nullptr) return venue.runner->run(context, report);
  const anygemm_call_options how{.has_stream = venue.stream ? 1 : 0, .stream = venue.stream.value_or(nullptr)};
  const Library& e = engine();
  switch (x.routine) {
    case Routine::gemm: return e.gemm(context, x.alpha, &x.a, &x.b, x.beta, &x.c, &how, report);
    case Routine::gemmt: return e.gemmt(context, x.triangle, x.alpha, &x.a, &x.b, x.beta, &x.c, &how, report);
    case Routine::syrk: return e.syrk(context, x.triangle, x.alpha, &x.a, x.beta, &x.c, &how, report);
    case Routine::herk: return e.herk(context, x.triangle, x.alpha.re, &x.a, x.beta.re, &x.c, &how, report);
    case Routine::trsm: return e.trsm(context, x.side, x.triangle, x.diagonal, x.alpha, &x.a, &x.c, &how, report);
  }
  return ANYGEMM_INVALID_ARGUMENT;
}

/// Null for success, and for a failure that may have spoilt the result.
const char* refusal_for(anygemm_status status) {
  switch (status) {
    case ANYGEMM_INVALID_ARGUMENT: return "the engine does not take these arguments";
    case ANYGEMM_INVALID_SETTING: return "a setting is invalid";
    case ANYGEMM_NO_DEVICE: return "no GPU can be used";
    case ANYGEMM_OUT_OF_MEMORY: return "there is too little memory for the workspace";
    default: return nullptr;
  }
}

/// Where the engine would find `x`. Ends the process if it cannot tell, as when a region holds only a part.
anygemm_location location_of(const anygemm_matrix& x) {
  anygemm_location place{.memory = ANYGEMM_PAGEABLE};
  if (x.data == nullptr || (!engine().regions_hold_arrays() && is_surely_host(x.data))) return place;
  const Visit visit;
  const anygemm_status status = engine().locate(&x, &place);
  if (status != ANYGEMM_SUCCESS && status != ANYGEMM_INVALID_ARGUMENT) give_up(status, engine().error_message());
  return place;
}

int gpu_holding(const anygemm_matrix& x) {
  const anygemm_location place = location_of(x);
  return place.memory == ANYGEMM_DEVICE ? place.device : kOnHost;
}

Resident resident_in(const Call& call) {
  return {gpu_holding(call.a) != kOnHost, gpu_holding(call.b) != kOnHost, gpu_holding(call.c) != kOnHost};
}

}  // namespace

[[gnu::tls_model("initial-exec")]] constinit thread_local bool inside_engine = false;

const char* const kFailed = "it failed";

const char* why_unready(const Venue& venue) noexcept {
  if (const char* why = closed_because; why != nullptr && !venue.last_resort) return why;
  const Visit visit;
  const Context& context = context_for(venue);
  if (context.handle) return nullptr;
  if (venue.last_resort) give_up(context.status, kNobodyElse + context.error);
  complain_once(context.status, context.error.c_str());
  return refusal_for(context.status == ANYGEMM_INVALID_SETTING ? context.status : ANYGEMM_NO_DEVICE);
}

const char* serve(Interface interface, const Call& call, const Venue& venue) noexcept {
  if (const char* why = why_unready(venue)) return why;
  anygemm_report report{.route = ANYGEMM_ROUTE_VENDOR, .reason = "the result failed its check"};
  anygemm_status status = ANYGEMM_SUCCESS;
  std::chrono::duration<double> time{};
  {
    const Visit visit;
    const auto start = std::chrono::steady_clock::now();
    status = run(context_for(venue).handle.get(), call, venue, &report);
    time = std::chrono::steady_clock::now() - start;
  }

  if (const char* why = refusal_for(status)) {
    if (venue.last_resort) give_up(status, kNobodyElse + std::string(engine().error_message()));
    return why;
  }
  if (status != ANYGEMM_SUCCESS) {
    if (status != ANYGEMM_WRONG_RESULT && !venue.has_status) give_up(status, engine().error_message());
    complain(status, engine().error_message());
    if (status != ANYGEMM_WRONG_RESULT) return kFailed;
  }
  if (report.gpus > 0 && !gpu_used) gpu_used = true;
  if (keeps_ledger())
    note_served(interface, call, report, time.count(), report.staged_bytes > 0 ? resident_in(call) : Resident{});
  return nullptr;
}

bool has_used_gpu() noexcept { return gpu_used; }

bool may_meet_gpu_memory() noexcept { return asks_for_locations && gpu_driver_loaded(); }

bool are_surely_on_host(const void* a, const void* b, const void* c) noexcept {
  return engine().error.empty() && !engine().regions_hold_arrays() && is_surely_host(c) && is_surely_host(a) &&
         (b == nullptr || is_surely_host(b));
}

Whereabouts whereabouts(const Call& call) noexcept {
  if (!may_meet_gpu_memory()) return {};
  if (!engine().error.empty()) {
    complain_once(ANYGEMM_NO_DEVICE, context_for({}).error.c_str());
    return {};
  }
  Memory kind = Memory::pinned;
  for (const anygemm_matrix* x : {&call.c, &call.a, &call.b}) {
    if (x->data == nullptr || (x != &call.c && !call.reads_inputs())) continue;
    const anygemm_location place = location_of(*x);
    if (place.memory == ANYGEMM_DEVICE) return {place.device};
    if (place.memory == ANYGEMM_PAGEABLE) kind = Memory::pageable;
    if (place.memory == ANYGEMM_MANAGED && kind == Memory::pinned) kind = Memory::managed;
  }
  return {.host_kind = kind};
}

std::optional<anygemm_device_info> start_gpu() noexcept {
  if (closed_because != nullptr) return {};
  const Visit visit;
  const Context& context = context_for({});
  if (!context.handle) {
    complain_once(context.status, context.error.c_str());
    return {};
  }
  anygemm_device_info first{};
  std::int32_t count = 0;
  engine().context_devices(context.handle.get(), &first, 1, &count);
  return first.architecture > 0 ? std::optional(first) : std::nullopt;
}

std::optional<anygemm_device_info> describe_gpu(int index) noexcept {
  if (closed_because != nullptr) return {};
  const Visit visit;
  std::vector<anygemm_device_info> first(index + 1);
  std::int32_t count = 0;
  if (engine().error.empty()) engine().list_devices(first.data(), index + 1, &count);
  if (index < count - 1) return first.back();
  const Context& context = context_for({.device = index});
  complain_once(context.status, context.error.c_str());
  return {};
}

bool all_on_gpu(const Call& call, int index) noexcept {
  return gpu_holding(call.c) == index && gpu_holding(call.a) == index &&
         (call.b.data == nullptr || gpu_holding(call.b) == index);
}

void give_up(anygemm_status status, const std::string& message) {
  complain(status, message.c_str());
  std::exit(EXIT_FAILURE);  // NOLINT(concurrency-mt-unsafe)
}

void complain_once(anygemm_status status, const char* message) noexcept {
  static std::atomic<bool> complained = false;
  if (!complained.exchange(true)) complain(status, message);
}

}  // namespace anygemm::dropin
