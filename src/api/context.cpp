#include "anygemm/context.hpp"

#include "api/float_state.hpp"
#include "engine/engine.hpp"
#include "engine/registry.hpp"

namespace anygemm {

Context::Context(const Options& options) {
  const DefaultFloatState float_state;
  engine_ = std::make_shared<engine::Engine>(options);
}

const DeviceInfo& Context::device() const { return engine_->device().info(); }

Inventory inventory() {
  const DefaultFloatState float_state;
  return engine::list_devices();
}

const char* version() { return ANYGEMM_VERSION; }

}  // namespace anygemm
