// The device under test, chosen once for the process.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "anygemm/anygemm.hpp"
#include "core/device.hpp"
#include "sim/control.hpp"

namespace anygemm::test {

inline constexpr std::array kRoutes = {Route::vendor, Route::residue};

enum class Target { cpu, simulator, gpu };

/// Runs the tests that suit `chosen` and returns the exit code. Suites named `Simulator*` run only on the simulator,
/// and `Accelerator*` not on the CPU. On the simulator, any test fails that leaks device memory or causes a violation.
int run_tests(Target chosen);

Target target();
inline bool on_gpu() { return target() == Target::gpu; }
inline bool on_cpu() { return target() == Target::cpu; }

/// A context on the device under test that offloads every product, unless `options` say otherwise.
Context context_with(Options options = {});
Device& home_device();
Device& gpu_at(int index);
/// Selectors of two and three devices: the simulator's cards, and one card taken several times. None on the CPU.
std::vector<std::string> device_lists();
sim::Control& simulator();

/// The route of a product that asks for `asked` and passes the certificate.
Route route_taken(Route asked, Type type = Type::f64);

/// What `call` throws.
std::optional<Error> error_of(const std::function<void()>& call);
std::optional<Status> status_of(const std::function<void()>& call);

}  // namespace anygemm::test
