#include "anygemm/context.hpp"

#include "api/entry.hpp"
#include "engine/engine.hpp"
#include "engine/registry.hpp"
#include "engine/transfer.hpp"
#include "plan/selector.hpp"

namespace anygemm {

Context::Context(const Options& options) {
  const DefaultFloatState float_state;
  engine_ = std::make_shared<engine::Engine>(options);
}

const DeviceInfo& Context::device() const { return engine_->device().info(); }

std::vector<DeviceInfo> Context::devices() const {
  if (engine_->gpus().empty()) return {device()};
  std::vector<DeviceInfo> result;
  for (const engine::Station* gpu : engine_->gpus()) result.push_back(gpu->device().info());
  return result;
}

std::string devices_of(const Context& context) {
  try {
    std::string text;
    for (const DeviceInfo& device : context.devices()) text += (text.empty() ? "" : ", ") + plan::label_of(device);
    return text;
  } catch (const Error&) {
    return "a GPU";  // It was lost to a fork, which is what is being reported.
  }
}

std::int64_t bytes_moved() { return engine::bytes_moved(); }

Inventory inventory() {
  const DefaultFloatState float_state;
  return engine::list_devices();
}

const char* version() { return ANYGEMM_VERSION; }

}  // namespace anygemm
