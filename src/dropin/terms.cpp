#include "dropin/terms.hpp"

#include "anygemm/error.hpp"
#include "dropin/gateway.hpp"
#include "dropin/once.hpp"
#include "plan/selector.hpp"

namespace anygemm::dropin {
namespace {

Wish wish_of(const Settings& settings) {
  if (is_dry_run()) return Wish::dry_run;
  if (settings.offload == Offload::never) return Wish::never;
  return settings.offload == Offload::always || settings.verify ? Wish::always : Wish::automatic;
}

Terms read_terms() {
  try {
    const Settings settings = resolve_settings({});
    const bool only_cpu = plan::wanted_by(settings.devices) == plan::Wanted::cpu;
    return {settings, wish_of(settings), only_cpu};
  } catch (const Error& error) {
    complain_once(ANYGEMM_INVALID_SETTING, error.what());
    return {};
  }
}

}  // namespace

const Terms& process_terms() noexcept {
  static constinit Once<Terms> terms;
  return terms.get(read_terms);
}

const char* objection_of(Wish wish) noexcept {
  switch (wish) {
    case Wish::never: return "ANYGEMM_OFFLOAD is never";
    case Wish::dry_run: return "this is a dry run";
    case Wish::invalid: return "a setting is invalid";
    default: return nullptr;
  }
}

}  // namespace anygemm::dropin
