#include "check/summary.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include "check/child.hpp"
#include "text.hpp"

namespace anygemm::cli {
namespace {

using Cells = std::vector<const Cell*>;
using Placements = std::set<Placement>;

// Enough to meet a fault that strikes one call in a hundred.
constexpr int kRepeatsToShow = 500;
constexpr unsigned kAllOperands = 0b111;
constexpr unsigned kAllKinds = 0b1111;

unsigned bit_of(Memory kind) { return 1U << static_cast<unsigned>(kind); }

/// Such as "A, B or C".
std::string listed(const Words& words, const char* conjunction) {
  std::string text = words.front();
  for (std::size_t at = 1; at < words.size(); ++at) {
    text += (at + 1 < words.size() ? ", " : fmt::format(" {} ", conjunction)) + words[at];
  }
  return text;
}

Words chosen(unsigned bits, const Words& words) {
  Words result;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if ((bits >> at & 1U) != 0) result.push_back(words[at]);
  }
  return result;
}

/// That any or all of some operands lie in some kinds of memory.
struct Clause {
  unsigned operands = 0;
  unsigned kinds = 0;
  bool any = true;

  [[nodiscard]] bool holds(const Placement& placement) const {
    unsigned inside = 0;
    for (unsigned at = 0; at < 3; ++at) inside |= (bit_of(placement[at]) & kinds) != 0 ? 1U << at : 0;
    return any ? (inside & operands) != 0 : (inside & operands) == operands;
  }

  [[nodiscard]] int length() const { return std::popcount(operands) + std::popcount(kinds); }

  [[nodiscard]] std::string text() const {
    return fmt::format("{} {} {}", listed(chosen(operands, {"A", "B", "C"}), any ? "or" : "and"), any ? "is" : "are",
                       listed(chosen(kinds, {"pageable", "pinned", "managed", "on the device"}), "or"));
  }
};

/// All of its clauses hold; without any, it holds always.
using Rule = std::vector<Clause>;

Index count_matches(const Rule& rule, const Placements& placements) {
  return std::ranges::count_if(placements, [&](const Placement& placement) {
    return std::ranges::all_of(rule, [&](const Clause& clause) { return clause.holds(placement); });
  });
}

/// For each operand, the kinds that it had in a failure, unless those are most kinds.
Rule rule_by_operand(const Placements& failed, const Placements& tried) {
  Rule rule;
  for (unsigned at = 0; at < 3; ++at) {
    Clause clause{.operands = 1U << at};
    for (const Placement& placement : failed) clause.kinds |= bit_of(placement[at]);
    if (2 * count_matches({clause}, tried) <= std::ssize(tried)) rule.push_back(clause);
  }
  return rule;
}

/// A rule that holds for all `failed` placements and few others. A fault that comes and goes misses some placements
/// by chance, so several clauses must do far better than one.
Rule find_rule(const Placements& failed, const Placements& tried) {
  Rule best;
  std::pair best_score{std::ssize(tried), 0};
  for (const bool any : {true, false}) {
    for (unsigned operands = 1; operands <= kAllOperands; ++operands) {
      for (unsigned kinds = 1; kinds < kAllKinds; ++kinds) {
        const Clause clause{operands, kinds, any};
        const std::pair score{count_matches({clause}, tried), clause.length()};
        if (count_matches({clause}, failed) < std::ssize(failed) || score >= best_score) continue;
        best = {clause};
        best_score = score;
      }
    }
  }
  const Rule longer = rule_by_operand(failed, tried);
  return 2 * count_matches(longer, tried) <= best_score.first ? longer : best;
}

Placements placements_of(const Cells& cells) {
  Placements placements;
  for (const Cell* cell : cells) placements.insert(cell->placement);
  return placements;
}

Cells select(const std::vector<Cell>& cells, const std::function<bool(const Cell&)>& is_wanted) {
  Cells result;
  for (const Cell& cell : cells) {
    if (is_wanted(cell)) result.push_back(&cell);
  }
  return result;
}

Tally total_of(const Cells& cells) {
  Tally total;
  for (const Cell* cell : cells) total.add(cell->tally);
  return total;
}

/// Adds a condition if the failures had only some of the values that were tried, and drops the cells that had others.
void narrow(const Cells& failed, Cells& tried, const char* opening, std::string (*value_of)(const Cell&),
            Words& conditions) {
  Words values;
  const auto is_new = [&](const Cell* cell) { return !std::ranges::contains(values, value_of(*cell)); };
  for (const Cell* cell : failed) {
    if (is_new(cell)) values.push_back(value_of(*cell));
  }
  if (std::erase_if(tried, is_new) > 0) conditions.push_back(opening + listed(values, "or"));
}

void describe_pattern(const Cells& failed, Cells tried, Finding& finding) {
  Words conditions;
  const auto xnack = [](const Cell& cell) { return std::to_string(cell.xnack.value_or(0)); };
  narrow(failed, tried, "under HSA_XNACK=", xnack, conditions);
  narrow(failed, tried, "for ", [](const Cell& cell) { return std::string(name_of(cell.product.type)); }, conditions);
  narrow(failed, tried, "for ", [](const Cell& cell) { return cell.product.transpositions.letters(); }, conditions);
  narrow(failed, tried, "for ", [](const Cell& cell) { return format_shape(cell.product.size); }, conditions);

  const Rule rule = find_rule(placements_of(failed), placements_of(tried));
  Words clauses;
  for (const Clause& clause : rule) clauses.push_back(clause.text());
  if (!rule.empty()) conditions.insert(conditions.begin(), "when " + listed(clauses, "and"));
  std::erase_if(tried, [&](const Cell* cell) { return count_matches(rule, {cell->placement}) == 0; });

  // Half of the calls have beta = 0, so fewer than this could all be such by chance.
  const Tally total = total_of(tried);
  if (finding.verdict == Verdict::wrong && total.wrong_calls >= 5 && total.wrong_with_beta_zero == total.wrong_calls) {
    conditions.emplace_back("with beta = 0");
  }

  finding.pattern = word_for(finding.verdict);
  for (const std::string& condition : conditions) {
    finding.pattern += (&condition == conditions.data() ? " only " : ", only ") + condition;
  }
  if (const std::size_t placements = placements_of(tried).size(); placements > 1) {
    finding.extent = fmt::format("{} of {} placements; ", placements_of(failed).size(), placements);
  }
  finding.extent += finding.verdict != Verdict::wrong
                        ? failed.front()->cause
                        : fmt::format("{} of {} calls, {}", total.wrong_calls, total.calls, describe_distance(total));
}

std::string blame(const std::vector<Cell>& cells, const Cells& failed) {
  const Cells read_backs = select(cells, [&](const Cell& cell) {
    return cell.subject == Subject::read_back && cell.was_tried() && std::ranges::any_of(failed, [&](const Cell* one) {
             return one->placement == cell.placement && one->xnack == cell.xnack;
           });
  });
  if (read_backs.empty()) return {};
  if (std::ranges::any_of(read_backs, is_failure, &Cell::verdict)) {
    return "a plain kernel fails on this memory too, so suspect the driver or the hardware, not the library";
  }
  return fmt::format("a plain kernel was right on this memory in all {} calls, so suspect the library",
                     total_of(read_backs).calls);
}

std::string repeat_command(const Cell& cell, const Common& common, const CheckRequest& request) {
  Words words{request.program, "check", format_shape(cell.product.size)};
  const auto add = [&](const char* flag, const std::string& value) { words.insert(words.end(), {flag, value}); };
  const auto [a, b, c] = cell.placement;
  add("--type", name_of(cell.product.type));
  add("--trans", cell.product.transpositions.letters());
  if (request.blas) {
    add("--blas", *request.blas);
  } else {
    add("--operands", fmt::format("{},{},{}", word_for(a), word_for(b), word_for(c)));
    add("--only", word_for(cell.subject));
  }
  if (cell.xnack) add("--xnack", std::to_string(*cell.xnack));
  add("--repeats", std::to_string(std::max(request.repeats.value_or(0), kRepeatsToShow)));
  if (request.seed != CheckRequest{}.seed) add("--seed", std::to_string(request.seed));
  if (request.time_limit != CheckRequest{}.time_limit) add("--time-limit", fmt::format("{}", request.time_limit));
  return shell_text(words, common.variables);
}

}  // namespace

std::string describe_distance(const Tally& tally) {
  Words ways;
  if (std::isinf(tally.worst_error)) {
    ways.emplace_back("with NaN or Inf");
  } else if (tally.most_wrong_entries > 0) {
    ways.push_back(fmt::format("by up to {:.4g}", tally.worst_error));
  }
  if (tally.wrote_outside > 0) ways.emplace_back("writing outside C");
  return listed(ways, "and");
}

std::vector<Finding> summarize(const std::vector<Cell>& cells, const Common& common, const CheckRequest& request) {
  std::vector<Finding> findings;
  for (const Subject subject : kSubjects) {
    const Cells tried = select(cells, [&](const Cell& cell) { return cell.subject == subject && cell.was_tried(); });
    for (const Verdict verdict : {Verdict::wrong, Verdict::crashed, Verdict::hung}) {
      const Cells failed =
          select(cells, [&](const Cell& cell) { return cell.subject == subject && cell.shows(verdict); });
      if (failed.empty()) continue;
      Finding& finding = findings.emplace_back(Finding{subject, verdict});
      describe_pattern(failed, tried, finding);
      if (subject != Subject::read_back) finding.blame = blame(cells, failed);
      const Cell* worst = std::ranges::max(failed, {}, [](const Cell* cell) { return cell->tally.wrong_calls; });
      finding.repeat = repeat_command(*worst, common, request);
    }
  }
  return findings;
}

}  // namespace anygemm::cli
