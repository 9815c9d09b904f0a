#include "support/testbed.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/types.hpp"
#include "engine/engine.hpp"
#include "support/buffer.hpp"

namespace anygemm::test {
namespace {

constexpr int kSkipped = 77;

Target chosen_target = Target::cpu;

/// Relative to the executable, so that a build tree can be moved.
std::filesystem::path simulator_path() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "libanygemm_sim.so";
}

class SimulatorAudit final : public testing::EmptyTestEventListener {
 public:
  void OnTestStart(const testing::TestInfo& test) override { simulator().reset(test.line()); }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    simulator().reset(0);
    for (const std::string& violation : simulator().take_violations()) ADD_FAILURE() << violation;
    for (const DeviceInfo& device : inventory().devices) {
      if (device.is_cpu()) continue;
      EXPECT_EQ(simulator().usage(device.index).live_bytes, 0) << "workspace leaked on device " << device.index;
      EXPECT_EQ(gpu_at(device.index).available_bytes(), device.memory_bytes) << "leak on device " << device.index;
    }
  }
};

void leave_out(const std::string& suites) {
  const std::string filter = GTEST_FLAG_GET(filter);
  GTEST_FLAG_SET(filter, filter + (!filter.contains('-') ? "-" : ":") + suites);
}

}  // namespace

int run_tests(Target chosen) {
  chosen_target = chosen;
  for (const char* setting : {"ANYGEMM_DEVICES", "ANYGEMM_MEMORY", "ANYGEMM_ROUTE", "ANYGEMM_INT8", "ANYGEMM_OFFLOAD",
                              "ANYGEMM_VERIFY", "ANYGEMM_PLUGINS"}) {
    unsetenv(setting);
  }
  if (chosen == Target::simulator) {
    setenv("ANYGEMM_PLUGINS", simulator_path().c_str(), 1);
    testing::UnitTest::GetInstance()->listeners().Append(new SimulatorAudit);
  } else {
    leave_out(chosen == Target::cpu ? "Simulator*:Accelerator*" : "Simulator*");
  }

  if (const auto error = error_of([] { context_with(); })) {
    const char* required = std::getenv("ANYGEMM_REQUIRE_GPU");
    const bool skip =
        on_gpu() && error->status() == Status::no_device && (required == nullptr || std::string_view(required) != "1");
    std::cerr << (skip ? "Skipped: " : "Failed: ") << error->what() << '\n';
    return skip ? kSkipped : EXIT_FAILURE;
  }
  const int result = RUN_ALL_TESTS();
  Buffer::free_spares();
  return result;
}

Target target() { return chosen_target; }

Context context_with(Options options) {
  if (!options.devices) options.devices = target() == Target::cpu ? "cpu" : "gpu";
  if (!options.offload) options.offload = Offload::always;
  return Context(options);
}

Device& home_device() {
  static const Context context = context_with();
  return context.engine().device();
}

Device& gpu_at(int index) {
  static const std::vector<Context> contexts = [] {
    std::vector<Context> all;
    for (const DeviceInfo& info : inventory().devices) {
      if (!info.is_cpu()) all.emplace_back(fmt::format("gpu:{}", info.index));
    }
    return all;
  }();
  return contexts.at(index).engine().device();
}

std::vector<std::string> device_lists() {
  if (on_cpu()) return {};
  const int home = home_device().info().index;
  if (on_gpu()) return {fmt::format("gpu:{0},{0}", home), fmt::format("gpu:{0},{0},{0}", home)};
  return {"gpu:1,2", "gpu:2,0,1", "gpu:1,1"};
}

sim::Control& simulator() {
  static sim::Control* const control = [] {
    void* library = dlopen(simulator_path().c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = library == nullptr ? nullptr : dlsym(library, sim::kControlEntry);
    if (entry == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<sim::Control* (*)()>(entry)();
  }();
  return *control;
}

Route route_taken(Route asked, Type type) {
  const bool offered = target() != Target::cpu && is_blas_type(type);
  return offered && asked != Route::automatic ? asked : Route::vendor;
}

std::optional<Error> error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

std::optional<Status> status_of(const std::function<void()>& call) {
  const std::optional<Error> error = error_of(call);
  return error ? std::optional(error->status()) : std::nullopt;
}

}  // namespace anygemm::test
