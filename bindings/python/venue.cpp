#include "venue.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"

namespace anygemm::python {
namespace {

constexpr std::size_t kKeptPlans = 64;

/// Starting a driver takes a second or more.
Context started(const Options& options) {
  const nb::gil_scoped_release unlocked;
  return Context(options);
}

}  // namespace

Venue::Venue(const Options& options) : context_(started(options)) {
  if (context_.devices().size() == 1 && !context_.device().is_cpu()) sole_gpu_ = context_.device().index;
}

FftPlan Venue::plan_for(const FftSpec& spec) {
  std::vector<Index> key{static_cast<Index>(spec.type), spec.batch, spec.signal.batch_stride,
                         spec.spectrum.batch_stride};
  for (const auto* part : {&spec.lengths, &spec.signal.strides, &spec.spectrum.strides}) key.append_range(*part);

  if (const auto kept = std::ranges::find(plans_, key, &decltype(plans_)::value_type::first); kept != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, kept);
  } else {
    plans_.emplace_front(std::move(key), FftPlan(context_, spec));
    if (plans_.size() > kKeptPlans) plans_.pop_back();
  }
  return plans_.front().second;
}

Venue& venue_or_default(Venue* chosen, int gpu) {
  if (chosen != nullptr) return *chosen;
  // Never destroyed, since the driver may have shut down by then.
  static auto& defaults = *new std::map<int, Venue>;
  if (const auto known = defaults.find(gpu); known != defaults.end()) return known->second;
  Options options;
  if (gpu >= 0 && lower_case(resolve_settings({}).devices) == "auto") options.devices = fmt::format("gpu:{}", gpu);
  // Made apart from the map, which other threads use while the GIL is released.
  Venue venue(options);
  return defaults.emplace(gpu, std::move(venue)).first->second;
}

void settle(const Array& x) {
  if (x.gpu() < 0) return;
  // Without its back end, a GPU's memory would be taken for the host's.
  const Inventory all = inventory();
  if (x.gpu() + 1 >= std::ssize(all.devices)) {
    throw Error(Status::no_device, fmt::format("{} is on GPU {}, which anygemm cannot use: {}", x.name(), x.gpu(),
                                               fmt::join(all.notes, "; ")));
  }
  x.wait();
}

Placement place(Venue* chosen, std::initializer_list<const Array*> arrays) {
  const auto* const on_gpu = std::ranges::find_if(arrays, [](const Array* x) { return x->gpu() >= 0; });
  if (on_gpu == arrays.end()) return {venue_or_default(chosen, -1), {}};

  const Kind& kind = (*on_gpu)->kind();
  Venue& venue = venue_or_default(chosen, (*on_gpu)->gpu());
  const auto is_at_home = [&](const Array* x) {
    return x->kind().source.is(kind.source) && x->gpu() == venue.sole_gpu();
  };
  if (!kind.current_stream.is_none() && std::ranges::all_of(arrays, is_at_home)) {
    void* stream = PyLong_AsVoidPtr(kind.current_stream(venue.sole_gpu()).ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return {venue, {.stream = stream}};
  }
  for (const Array* x : arrays) settle(*x);
  return {venue, {}};
}

}  // namespace anygemm::python
