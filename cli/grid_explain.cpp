// The plan of a distributed product, found without MPI.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "anygemm/context.hpp"
#include "cards.hpp"
#include "commands.hpp"
#include "engine/engine.hpp"
#include "json.hpp"
#include "layouts.hpp"
#include "text.hpp"

namespace anygemm::cli {
namespace {

GridExplanation::Row model(const GridExplanation& whole, const Blocks& blocks) {
  const int ranks = whole.grid.ranks();
  const plan::Teamwork work{spreads_of(whole.product, whole.grid, blocks), ranks, !whole.device.is_cpu(),
                            plan::budget_for_buffers(whole.budget)};
  const plan::Distribution plan = plan::distribute(work);
  // The first rank has the first block of each axis, so none has more.
  return {blocks,
          {plan.scheme, plan.steps(), plan.buffer_bytes(), std::ranges::max(plan.exchanged),
           std::reduce(plan.exchanged.begin(), plan.exchanged.end())},
          {plan.tile[plan::kM], plan.tile[plan::kN], plan.tile[plan::kK], 1},
          stored_bytes(work.operands, 0)};
}

void print(const GridExplanation& whole, bool from_data_sheet) {
  fmt::print("A model: nothing is run.\nproduct    {}\nranks      {}, each alone on {}{}\nbudget     {} a rank\n",
             label_of(whole.product), format_grid(whole.grid), plan::label_of(whole.device),
             from_data_sheet ? ", from the data sheet" : "", format_bytes(whole.budget));
  for (const auto& [blocks, traffic, tile, operand_bytes] : whole.layouts) {
    fmt::print("\nblocks     {}\nscheme     {}\nsteps      {}, of at most {}\n", format_blocks(blocks), traffic.scheme,
               traffic.steps, format_shape(tile));
    fmt::print("exchanged  {} a rank at most, {} in all\nmemory     {} of operands and {} of buffers a rank at most\n",
               format_bytes(traffic.most_bytes), format_bytes(traffic.total_bytes), format_bytes(operand_bytes),
               format_bytes(traffic.buffer_bytes));
  }
}

}  // namespace

Exit explain_grid(const Common& common, const ExplainRequest& request) {
  GridExplanation whole{.product = {request.type, request.shape, request.transpositions}, .grid = *request.grid};
  if (request.card) {
    const Cards cards(common.options, *request.card, 1);
    whole.device = cards.devices.front();
    whole.budget = cards.gpus.front().budget;
  } else {
    const Context context(common.options);
    whole.device = context.device();
    whole.budget = context.engine().budget();
  }
  for (const Blocks& blocks : request.blocks.empty() ? default_blocks(whole.grid, request.shape) : request.blocks) {
    whole.layouts.push_back(model(whole, blocks));
  }
  if (common.json) {
    print_json(whole);
  } else {
    print(whole, request.card.has_value());
  }
  return Exit::success;
}

}  // namespace anygemm::cli
