#include <fmt/format.h>

#include "anygemm/context.hpp"
#include "cards.hpp"
#include "commands.hpp"
#include "core/settings.hpp"
#include "engine/engine.hpp"
#include "json.hpp"
#include "plan/describe.hpp"
#include "text.hpp"

namespace anygemm::cli {
namespace {

/// On the first device. Without a GPU there is only one kind of memory.
plan::Places places_of(const ExplainRequest& request, const DeviceInfo& first) {
  if (first.is_cpu()) return {};
  const auto [a, b, c] = request.operands;
  return {{a, first.index}, {b, first.index}, {c, first.index}};
}

Explanation explain_here(const Options& options, const ExplainRequest& request, const Product& product) {
  const Context context(options);
  const engine::Engine& engine = context.engine();
  return {context.devices(), engine.budget(), engine.decide(product, places_of(request, context.device()))};
}

Explanation explain_for_cards(const Options& options, const ExplainRequest& request, const Product& product) {
  const Cards cards(options, *request.card, request.gpus);
  return {cards.devices, cards.gpus.front().budget, cards.decide(product, places_of(request, cards.devices.front()))};
}

}  // namespace

Exit explain(const Common& common, const ExplainRequest& request) {
  const Product product = product_of(request);
  const Explanation explanation = (request.card ? explain_for_cards : explain_here)(common.options, request, product);
  if (common.json) {
    print_json(product, explanation);
  } else {
    fmt::print("devices    {}{}\nbudget     {}\n{}", describe_devices(explanation.devices),
               request.card ? ", from the data sheet" : "", format_bytes(explanation.budget),
               plan::to_string(explanation.decision));
  }
  return Exit::success;
}

}  // namespace anygemm::cli
