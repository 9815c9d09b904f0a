#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "check/campaign.hpp"
#include "check/exact.hpp"
#include "check/summary.hpp"
#include "check/table.hpp"
#include "json.hpp"
#include "text.hpp"

namespace anygemm::cli {
namespace {

constexpr Index kMostEntries = Index{1} << 27;
constexpr Index kMostProducts = 1000;

void fill_in_defaults(CheckRequest& request) {
  // A long k that is split, a vector, edges that fill no tile, and whole tiles.
  if (request.shapes.empty()) request.shapes = {{8, 32, 3375, 1}, {300, 1, 100, 1}, {67, 45, 33, 1}, {256, 256, 64, 1}};
  // A host BLAS has one placement, which leaves time for more of the rest.
  if (request.types.empty()) {
    request.types = request.blas ? std::vector{Type::f32, Type::f64, Type::c64, Type::c128} : std::vector{Type::f64};
  }
  if (request.transpositions.empty()) {
    request.transpositions = {{'N', 'N'}};
    if (request.blas) request.transpositions.insert(request.transpositions.end(), {{'T', 'N'}, {'N', 'T'}, {'C', 'C'}});
  }
  if (request.blas) request.subjects = {Subject::vendor};
}

void check_limits(const CheckRequest& request) {
  if (std::ssize(request.shapes) * std::ssize(request.types) * std::ssize(request.transpositions) > kMostProducts) {
    throw Failure(Exit::usage,
                  fmt::format("shapes, types and transpositions make more than {} products", kMostProducts));
  }
  for (const Type type : request.types) {
    if (!is_blas_type(type))
      throw Failure(Exit::usage, fmt::format("--type: check takes s, d, c and z, not {}", name_of(type)));
    for (const Extent& size : request.shapes) {
      if (std::max({size.m * size.k, size.k * size.n, size.m * size.n}) > kMostEntries) {
        throw Failure(Exit::usage, fmt::format("an operand of {} has more than 2^27 entries", format_shape(size)));
      }
      if (size.k > ExactProduct::longest_k(type)) {
        throw Failure(Exit::usage, fmt::format("{} is too long for exact sums in {}: k can be at most {}",
                                               format_shape(size), name_of(type), ExactProduct::longest_k(type)));
      }
    }
  }
}

std::string heading_of(Subject subject, const CheckResult& result) {
  return subject == Subject::vendor ? result.blas : word_for(subject);
}

std::string text_of(const Cell& cell) {
  switch (cell.verdict) {
    case Verdict::ok:
      if (cell.subject == Subject::read_back) return "ok";
      return fmt::format("ok {:.{}f}", cell.gflops(), cell.gflops() < 9.95 ? 1 : 0);
    case Verdict::wrong:
      return fmt::format("WRONG {}/{} {}", cell.tally.wrong_calls, cell.tally.calls, describe_distance(cell.tally));
    case Verdict::crashed: return "CRASHED";
    case Verdict::hung: return "HUNG";
    case Verdict::unsupported:
    case Verdict::not_run: break;
  }
  return word_for(cell.verdict);
}

/// The read-back kernel has one column for all shapes, which shows its first failure if there is one.
void print_cells(std::span<const Cell> cells, const CheckResult& result) {
  Table table{{"", "", "", ""}, {"A", "B", "C", "product"}};
  const auto labels = std::ssize(table[0]);
  std::vector<std::pair<Subject, std::string>> columns;
  for (const Cell& cell : cells) {
    const std::pair key{cell.subject, cell.subject == Subject::read_back ? "" : format_shape(cell.product.size)};
    const auto column = std::ranges::find(columns, key) - columns.begin();
    if (column == std::ssize(columns)) {
      table[0].push_back(column > 0 && columns.back().first == cell.subject ? "" : heading_of(cell.subject, result));
      table[1].push_back(key.second);
      columns.push_back(key);
    }

    const auto [a, b, c] = cell.placement;
    const std::vector<std::string> label{
        word_for(a), word_for(b), word_for(c),
        fmt::format("{} {}", name_of(cell.product.type), cell.product.transpositions.letters())};
    auto row = std::ranges::find_if(
        table, [&](const auto& one) { return std::equal(label.begin(), label.end(), one.begin()); });
    if (row == table.end()) row = table.insert(row, label);
    row->resize(std::max(std::ssize(*row), labels + column + 1));
    std::string& text = (*row)[labels + column];
    if (text.empty() || (text.starts_with("ok") && is_failure(cell.verdict))) text = text_of(cell);
  }
  print_table(table);
}

std::string describe_repeats(const CheckResult& result, const CheckRequest& request) {
  const Index wanted = request.repeats.value_or(CheckRequest::kUsualRepeats);
  Index fewest = wanted;
  for (const Cell& cell : result.cells) {
    if (cell.verdict == Verdict::ok || cell.verdict == Verdict::wrong) fewest = std::min(fewest, cell.tally.calls);
  }
  if (request.repeats || fewest == wanted) return fmt::format("{} calls a cell", wanted);
  return fmt::format("as few as {} calls a cell, to save time (--repeats {} makes all)", fewest, wanted);
}

void print_result(const CheckResult& result, const CheckRequest& request) {
  fmt::print("{}{}\n{}; beside ok, the GFLOP/s of the fastest\n", result.device,
             request.blas ? ", " + *request.blas : "", describe_repeats(result, request));
  for (std::span<const Cell> rest = result.cells; !rest.empty();) {
    const auto count = std::ranges::count(rest, rest[0].xnack, &Cell::xnack);
    fmt::print("\n{}", rest[0].xnack ? fmt::format("HSA_XNACK={}\n", *rest[0].xnack) : "");
    print_cells(rest.first(count), result);
    rest = rest.subspan(count);
  }

  fmt::print("\n");
  for (const Subject subject : kSubjects) {
    Tally total;
    Index unsupported = 0;
    for (const Cell& cell : result.cells) {
      if (cell.subject != subject) continue;
      total.add(cell.tally);
      unsupported += cell.verdict == Verdict::unsupported ? 1 : 0;
    }
    if (total.calls + unsupported > 0 && !std::ranges::contains(result.findings, subject, &Finding::subject)) {
      fmt::print("{}: nothing wrong in {} calls{}\n", heading_of(subject, result), total.calls,
                 unsupported > 0 ? fmt::format("; {} cells unsupported", unsupported) : "");
    }
  }
  for (const Finding& finding : result.findings) {
    fmt::print("{}: {}\n  extent: {}\n", heading_of(finding.subject, result), finding.pattern, finding.extent);
    if (!finding.blame.empty()) fmt::print("  cause:  {}\n", finding.blame);
    fmt::print("  repeat: {}\n", finding.repeat);
  }
}

}  // namespace

Exit check(const Common& common, CheckRequest request) {
  fill_in_defaults(request);
  check_limits(request);
  CheckResult result = run_campaign(common.options, request);
  if (std::ranges::none_of(result.cells, &Cell::was_tried)) {
    throw Failure(Exit::no_device, fmt::format("nothing was checked: {} supports none of these cases", result.device));
  }
  result.findings = summarize(result.cells, common, request);
  if (common.json) {
    print_json(result);
  } else {
    print_result(result, request);
  }
  return result.findings.empty() ? Exit::success : Exit::wrong_result;
}

}  // namespace anygemm::cli
