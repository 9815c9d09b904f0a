#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "anygemm/context.hpp"
#include "commands.hpp"
#include "core/settings.hpp"
#include "core/storage.hpp"
#include "engine/engine.hpp"
#include "json.hpp"
#include "plan/describe.hpp"
#include "text.hpp"

namespace anygemm::cli {
namespace {

DeviceInfo find_card(const std::string& name) {
  if (const std::optional<DeviceInfo> card = plan::known_card(name)) return *card;
  throw Failure(Exit::usage, fmt::format("--card: '{}' is not one of {}", name, fmt::join(plan::known_cards(), ", ")));
}

/// Dense column-major operands that do not exist: their addresses are aligned, far apart and never followed.
Product product_of(const ExplainRequest& request) {
  const Extent size{request.shape.m, request.shape.n, request.shape.k, request.batch};
  check_size(size);
  const auto operand = [&](std::uintptr_t position, Type type, Index rows, Index cols, char transposition) {
    void* address = reinterpret_cast<void*>(position << 56);  // NOLINT(performance-no-int-to-ptr)
    return dense_operand({.type = type, .rows = rows, .cols = cols, .batch = size.batch}, transposition, address);
  };
  return make_product(1, operand(1, request.type, size.m, size.k, request.transpositions.a),
                      operand(2, request.type, size.k, size.n, request.transpositions.b), request.beta,
                      operand(3, output_of(request.type), size.m, size.n, 'N'));
}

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
  const Settings settings = resolve_settings(options);
  const Context host({.devices = "cpu", .memory = settings.memory});
  const plan::Candidate cpu{{}, plan::rates_of(host.device()), host.engine().budget()};

  DeviceInfo card = find_card(*request.card);
  const Index budget = settings.memory.value_or(card.memory_bytes / 4);
  std::vector<DeviceInfo> cards;
  std::vector<plan::Candidate> gpus;
  for (card.index = 0; card.index < request.gpus; ++card.index) {
    cards.push_back(card);
    gpus.push_back({{.is_cpu = false, .owns = card.index}, plan::rates_of(card), budget});
  }
  const plan::Policy policy{.route = settings.route, .int8 = settings.int8};
  return {cards, budget, plan::decide(product, places_of(request, cards.front()), cpu, gpus, settings.offload, policy)};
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
