// Products of matrices in ordinary host memory, beside what a program would call otherwise.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "common/timing.hpp"
#include "host_memory/parts.hpp"

namespace bench::host_memory {
namespace {

constexpr Index kLargestSize = 100'000'000;

using Parts = std::set<std::string>;

Shape parse_shape(const std::string& text) {
  std::vector<Index> sizes;
  for (const std::string& word : CLI::detail::split(text, 'x')) {
    if (!CLI::Range(Index{1}, kLargestSize)(word).empty())
      throw CLI::ValidationError("--shapes", "bad size in " + text);
    sizes.push_back(std::stoll(word));
  }
  if (sizes.size() == 1) return squares(sizes).front();
  if (sizes.size() != 3) throw CLI::ValidationError("--shapes", text + " is neither N nor MxNxK");
  return {sizes[0], sizes[1], sizes[2]};
}

void declare(CLI::App& app, Parts& parts, Flags& flags) {
  const CLI::Range count(Index{1}, kLargestSize);
  const auto set_shapes = [&](const std::vector<std::string>& texts) {
    flags.shapes.resize(texts.size());
    std::ranges::transform(texts, flags.shapes.begin(), parse_shape);
  };
  app.option_defaults()->always_capture_default()->delimiter(',');
  app.add_option("--parts", parts, "The tables to make")
      ->check(CLI::IsMember({"large", "small", "region"}))
      ->default_str("all");
  app.add_option("--types", flags.types, "DGEMM, ZGEMM")->check(CLI::IsMember({"d", "z"}));
  app.add_option_function<std::vector<std::string>>("--shapes", set_shapes, "large: each N or MxNxK")
      ->default_str("4096,8192,16384,50000x2000x2500");
  app.add_option("--tiles", flags.tiles, "large: cuBLASXt's tiles")->check(count);
  app.add_option("--memory", flags.memory, "large: adds a row for anygemm within this budget, such as 2GiB")
      ->transform(CLI::AsSizeValue(true));
  app.add_option("--rounds", flags.rounds, "large: warm calls of each method; a slow peer makes fewer")->check(count);
  app.add_option("--small-sizes", flags.small_sizes, "small: each n")->check(count);
  app.add_option("--region-sizes", flags.region_sizes, "region: each n")->check(count);
  app.add_option("--seconds", flags.seconds, "small and region: time for a row")->check(CLI::Range(0.0, 1e6));
}

bool run(const Parts& parts, const Flags& flags) {
  std::optional<ag::Context> context;
  const double start_seconds = seconds_of([&] { context.emplace(); });
  fmt::print(
      "On {}; making the context took {:.0f} ms. Times are medians.\n"
      "The error is the worst of the sampled entries, in units of 2^-53 |A||B|.\n",
      context->device().name, 1e3 * start_seconds);

  const auto wants = [&](const char* part) { return parts.empty() || parts.contains(part); };
  const auto wants_on_gpu = [&](const char* part) {
    return wants(part) && can_run_on_gpu(*context, part, !parts.empty());
  };
  bool right = true;
  if (wants_on_gpu("large")) {
    if constexpr (kHasCuda) right &= run_large(*context, flags);
  }
  if (wants("small")) right &= run_small(*context, flags);
  if (wants_on_gpu("region")) {
    if constexpr (kHasCuda) right &= run_region(*context, flags);
  }
  return right;
}

}  // namespace
}  // namespace bench::host_memory

int main(int argc, char** argv) try {
  CLI::App app("Times products of pageable matrices beside cuBLASXt, cuBLAS and the CPU's BLAS, and in regions.");
  bench::host_memory::Parts parts;
  bench::host_memory::Flags flags;
  bench::host_memory::declare(app, parts, flags);
  CLI11_PARSE(app, argc, argv);
  return bench::exit_status(bench::host_memory::run(parts, flags));
} catch (const std::exception& error) {
  return bench::exit_status(error);
}
