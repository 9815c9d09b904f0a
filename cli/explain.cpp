#include <fmt/format.h>

#include <optional>
#include <string>

#include "anygemm/context.hpp"
#include "commands.hpp"
#include "core/settings.hpp"
#include "engine/engine.hpp"
#include "json.hpp"
#include "plan/selector.hpp"

namespace anygemm::cli {
namespace {

DeviceInfo find_card(const std::string& name) {
  if (const std::optional<DeviceInfo> card = plan::known_card(name)) return *card;
  throw Failure(Exit::usage, fmt::format("--card: '{}' is not one of {}", name, fmt::join(plan::known_cards(), ", ")));
}

plan::Problem problem_of(const ExplainRequest& request, const DeviceInfo& device) {
  Extent size = request.shape;
  size.batch = request.batch;
  check_size(size);
  const bool on_gpu = !device.is_cpu();
  const auto staged = [&](char operand) { return on_gpu && request.staged.find(operand) != std::string::npos; };
  // Most int8 layouts are not the one that the vendor's GEMM takes.
  const bool packed = on_gpu && request.type == Type::i8;
  const bool shared = size.batch == 1;
  return {.input = request.type,
          .size = size,
          .a = {staged('a'), packed, shared},
          .b = {staged('b'), packed, shared},
          .c = {staged('c')},
          .reads_c = request.beta != 0.0};
}

}  // namespace

Exit explain(const Common& common, const ExplainRequest& request) {
  const Settings settings = resolve_settings(common.options);
  Explanation explanation;
  auto& [device, budget, plan] = explanation;
  if (request.card) {
    device = find_card(*request.card);
    budget = settings.memory.value_or(device.memory_bytes / 4);
  } else {
    const Context context(common.options);
    device = context.device();
    budget = context.engine().budget();
  }
  plan = plan::make_plan(problem_of(request, device), plan::rates_of(device), {budget, settings.route, settings.int8});

  if (common.json) {
    print_json(explanation);
  } else {
    fmt::print("device     {}\nbudget     {}\n{}",
               request.card ? device.name + ", from its data sheet" : plan::label_of(device), format_bytes(budget),
               plan::to_string(plan));
  }
  return Exit::success;
}

}  // namespace anygemm::cli
