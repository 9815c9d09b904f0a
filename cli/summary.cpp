#include "summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "core/settings.hpp"
#include "core/text.hpp"

namespace anygemm::cli {
namespace {

using dropin::Account;
using dropin::Heading;
using dropin::Totals;
using Lines = std::vector<std::string>;

/// Only to rank queued calls, whose run time is unknown, among the others.
constexpr double kOperationsOfAGpu = 50e12;
/// Copies of less are not worth a region.
constexpr std::int64_t kNotableBytes = 1 << 20;

std::string counted(std::int64_t count, const char* one, const char* many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string format_seconds(double seconds) {
  if (seconds >= 100) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995) return fmt::format("{:.3g} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.3g} us", seconds * 1e6);
}

struct Row {
  Heading heading;  ///< Of the grain `any` for the shapes that have no row of their own.
  Totals totals;

  [[nodiscard]] double weight() const {
    return std::max(totals.seconds, dropin::operations_of(heading.kind, totals.volume) / kOperationsOfAGpu);
  }
};

/// Joins the rows whose headings are equal after `blur`. The heaviest comes first.
std::vector<Row> joined(std::span<const Row> rows, void (*blur)(Heading&)) {
  std::map<Heading, Totals> sums;
  for (Row row : rows) {
    blur(row.heading);
    sums[row.heading].add(row.totals);
  }
  std::vector<Row> result;
  result.reserve(sums.size());
  for (const auto& [heading, totals] : sums) result.push_back({heading, totals});
  std::ranges::sort(result, std::greater{}, &Row::weight);
  return result;
}

/// The `most` heaviest shapes, and then the others by routine.
std::vector<Row> rows_of(const Account& account, std::size_t most) {
  std::vector<Row> rows;
  rows.reserve(account.lines.size());
  for (const auto& [heading, totals] : account.lines) rows.push_back({heading, totals});
  rows = joined(rows, [](Heading& heading) { heading.kind.reads_c = false; });
  if (rows.size() <= most + 1) return rows;
  std::ranges::stable_partition(rows, [](const Row& row) { return row.heading.kind.grain != dropin::Grain::any; });
  const std::vector<Row> others = joined(std::span(rows).subspan(most), [](Heading& heading) {
    heading.shape = {};
    heading.kind.grain = dropin::Grain::any;
  });
  rows.resize(most);
  rows.append_range(others);
  return rows;
}

const char* prefix_of(dropin::Interface interface) {
  if (interface == dropin::Interface::scalapack) return "p";
  return interface == dropin::Interface::cublas ? "cublas " : "";
}

std::string describe_shape(const Heading& heading) {
  const auto [m, n, k, batch] = heading.shape;
  if (heading.kind.grain == dropin::Grain::any) return "others";
  return fmt::format("{}{}x{}x{}{}", heading.kind.grain == dropin::Grain::exact ? "" : "up to ", m, n, k,
                     batch > 1 ? fmt::format(", batch {}", batch) : "");
}

std::string describe_run(const Row& row, bool dry_run) {
  const dropin::Kind& kind = row.heading.kind;
  if (row.totals.estimated_seconds) return "estimate on the card: " + format_seconds(*row.totals.estimated_seconds);
  if (dropin::route_of(kind) == nullptr) {
    return dry_run ? "would stay with its own library" : "its own library: " + row.heading.reason;
  }
  return fmt::format("{}, {} route: {}", kind.gpus == 0 ? "CPU" : counted(kind.gpus, "GPU", "GPUs"),
                     dropin::route_of(kind), row.heading.reason);
}

void add_table(Lines& lines, const Account& account) {
  const std::size_t most = account.rank ? 2 : 6;
  const std::vector<Row> rows = rows_of(account, most);
  const std::span shown = std::span(rows).first(std::min(rows.size(), 2 * most + 1));
  std::vector<std::array<std::string, 7>> cells{
      {"routine", "type", "m x n x k", "calls", "time", "moved", "where, and why"}};
  bool any_queued = false;
  for (const Row& row : shown) {
    const dropin::Kind& kind = row.heading.kind;
    const bool queued = dropin::is_asynchronous(kind);
    any_queued |= queued;
    cells.push_back({fmt::format("{}{}", prefix_of(kind.interface), name_of(kind.routine)),
                     dropin::name_of_type(kind.type), describe_shape(row.heading), std::to_string(row.totals.calls),
                     format_seconds(row.totals.seconds) + (queued ? "*" : ""),
                     row.totals.bytes_moved == 0 ? "-" : format_bytes(row.totals.bytes_moved),
                     describe_run(row, account.dry_run)});
  }
  std::array<std::size_t, 6> width{};
  for (const auto& row : cells) {
    for (std::size_t i = 0; i < width.size(); ++i) width[i] = std::max(width[i], row[i].size());
  }
  for (const auto& row : cells) {
    lines.push_back(fmt::format("  {:{}}  {:{}}  {:{}}  {:>{}}  {:>{}}  {:>{}}  {}", row[0], width[0], row[1], width[1],
                                row[2], width[2], row[3], width[3], row[4], width[4], row[5], width[5], row[6]));
  }
  if (rows.size() > shown.size()) lines.emplace_back("  ... and more, which --report FILE lists");
  if (any_queued) lines.emplace_back("  * Time on the host, not run time: these calls are asynchronous.");
}

std::string headline_of(const Account& account, double seconds) {
  const Totals total = account.total();
  if (total.calls == 0) return "no BLAS or cuBLAS call was seen.";
  std::int64_t on_gpus = 0;
  bool any_timed = false;
  for (const auto& [heading, totals] : account.lines) {
    if (heading.kind.gpus > 0) on_gpus += totals.calls;
    any_timed |= !dropin::is_asynchronous(heading.kind);
  }
  std::string text = counted(total.calls, "call", "calls");
  if (account.processes.size() > 1) text += fmt::format(" from {} processes", account.processes.size());
  text += " in a run of " + format_seconds(seconds);
  if (any_timed) text += fmt::format(", with {} in the BLAS", format_seconds(total.seconds));
  if (on_gpus == 0) return text + (account.dry_run ? "; a dry run, so nothing moved" : "; anygemm ran none on GPUs");
  return text + fmt::format("; anygemm ran {} on GPUs and moved {}", on_gpus, format_bytes(total.bytes_moved));
}

void add_repeats(Lines& lines, const Account& account) {
  std::vector<dropin::Repeat> repeats = account.repeats();
  std::erase_if(repeats, [](const dropin::Repeat& repeat) { return repeat.bytes < kNotableBytes; });
  if (repeats.empty()) return;
  lines.push_back(fmt::format("a region should hold these host arrays, which {} copied again and again:",
                              account.dry_run ? "would be" : "were"));
  repeats.resize(std::min<std::size_t>(repeats.size(), account.rank ? 2 : 4));
  for (const auto& [array, times, bytes] : repeats) {
    lines.push_back(fmt::format("  {:#x}, {} {}x{}: {} times, {}", array.address, dropin::name_of_type(array.type),
                                array.rows, array.cols, times, format_bytes(bytes)));
  }
}

std::string describe_estimate(const Account::Estimate& estimate) {
  const auto& [card, before, after] = estimate;
  if (before == after) return fmt::format("estimate for one {}, not a measurement: no call would gain", card);
  return fmt::format(
      "estimate for one {}, not a measurement: these calls would take {} instead of {} ({:.1f}x), "
      "plus the GPU's start-up",
      card, format_seconds(after), format_seconds(before), before / after);
}

void add_faults(Lines& lines, const Account& account) {
  const auto add = [&](std::int64_t count, bool wrong, const char* heading) {
    if (count == 0) return;
    lines.push_back(fmt::format(fmt::runtime(heading), counted(count, "call", "calls")));
    int room = account.rank ? 1 : 3;
    for (const auto& [status, message] : account.faults) {
      if ((status == ANYGEMM_WRONG_RESULT) != wrong || room-- <= 0) continue;
      for (const std::string_view line : split(message, '\n')) lines.push_back(fmt::format("  {}", line));
    }
  };
  add(account.failed_calls - account.failed_checks, false, "the engine failed in {}:");
  add(account.failed_checks, true, "*** WRONG RESULT: {} failed the check of ANYGEMM_VERIFY ***");
}

}  // namespace

std::string summary_of(const Account& account, double seconds) {
  Lines lines{headline_of(account, seconds)};
  if (!account.lines.empty()) add_table(lines, account);
  add_repeats(lines, account);
  if (account.estimate && !account.lines.empty()) lines.push_back(describe_estimate(*account.estimate));
  lines.append_range(account.notes);
  add_faults(lines, account);  // Last, where the eye falls.

  const std::string label = account.rank ? fmt::format("anygemm[rank {}]: ", *account.rank) : "anygemm: ";
  std::string text;
  for (const std::string& line : lines) text += label + line + '\n';
  return text;
}

}  // namespace anygemm::cli
