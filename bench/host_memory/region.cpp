#include "common/check.hpp"
#include "common/cuda.hpp"
#include "common/table.hpp"
#include "common/timing.hpp"
#include "host_memory/parts.hpp"

namespace bench::host_memory {
namespace {

constexpr double kTurnSeconds = 2e-3;

template <class T>
bool run_case(const Table& table, const ag::Context& context, const Operands<HostArray>& host,
              const Operands<DeviceArray>& device, const Shape& shape, double seconds) {
  const Product<T> held = host.product<T>(shape);
  const Product<T> on_device = device.product<T>(shape);
  cuda_copy(held.a, device.a<T>(shape));
  cuda_copy(held.b, device.b<T>(shape));
  cuda_poison(on_device.c);
  poison(held.c);

  ag::Report report;
  const auto on_pointers = [&] { multiply(context, on_device); };
  const auto in_region = [&] { report = multiply(context, held); };

  ag::Region region(context, ag::in(held.a), ag::in(held.b), ag::inout(held.c));
  const Index moved_before = ag::bytes_moved();
  on_pointers();
  in_region();
  const auto [pointer_seconds, region_seconds] = alternate(on_pointers, in_region, kTurnSeconds, seconds);
  const Index moved = ag::bytes_moved() - moved_before;
  region.finish();

  const Samples samples = Samples::of(held);
  Verdict verdict;
  verdict.require(moved == 0 && all_finite(held.c));
  samples.check_and_poison(held.c, verdict);
  cuda_copy(on_device.c, held.c);
  verdict.require(all_finite(held.c));
  samples.check_and_poison(held.c, verdict);

  table.row({kRoutine<T>, std::to_string(shape.n), microseconds(pointer_seconds), microseconds(region_seconds),
             speedup(region_seconds, pointer_seconds), std::to_string(moved), route_of(report), verdict.text()});
  return verdict.passed();
}

}  // namespace

bool run_region(const ag::Context& context, const Flags& flags) {
  use_device_of(context);
  const std::vector<Shape> shapes = squares(flags.region_sizes);
  const Operands<HostArray> host(flags.types, shapes);
  const Operands<DeviceArray> device(flags.types, shapes);
  const Table table(
      "A loop of products inside a region, beside the same loop on device pointers.",
      {"type ", "n   ", "pointers, us", "region, us", "to pointers", "bytes moved", "route         ", "error"});
  return run_cases(flags.types, shapes, [&]<class T>(T, const Shape& shape) {
    return run_case<T>(table, context, host, device, shape, flags.seconds);
  });
}

}  // namespace bench::host_memory
