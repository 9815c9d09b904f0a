#include "check/campaign.hpp"

#include <atomic>
#include <map>
#include <set>
#include <utility>

#include "check/child.hpp"
#include "check/survey.hpp"
#include "check/trial.hpp"
#include "progress_bar.hpp"
#include "stopwatch.hpp"
#include "text.hpp"

namespace anygemm::cli {
namespace {

// Each costs the whole time limit.
constexpr int kMostHangs = 4;
// A fault of the memory that comes and goes must not be laid on the BLAS for want of trying.
constexpr int kReadBacksPerCall = 4;
// Unless the user sets the repeats, a subject makes no further pass over its cells after this share of the time limit.
constexpr double kShareOfTimeLimit = 1.0 / 3;

Variables variables_for(std::optional<int> xnack) {
  return xnack ? Variables{{"HSA_XNACK", std::to_string(*xnack)}} : Variables{};
}

std::vector<Placement> placements_for(const CheckRequest& request, const Survey& survey) {
  if (request.operands) return {*request.operands};
  if (survey.is_cpu) return {{Memory::pageable, Memory::pageable, Memory::pageable}};
  constexpr std::array kKinds{Memory::device, Memory::managed, Memory::pinned, Memory::pageable};
  std::vector<Placement> placements;
  for (const Memory a : kKinds) {
    for (const Memory b : kKinds) {
      for (const Memory c : kKinds) placements.push_back({a, b, c});
    }
  }
  return placements;
}

/// The types of the request for which its BLAS has a GEMM.
std::set<Type> types_of_blas(const CheckRequest& request) {
  const Shared<bool> has(request.types.size());
  const auto look = [&] {
    const HostBlas blas(*request.blas);
    for (std::size_t at = 0; at < request.types.size(); ++at) has[at] = blas.has_gemm(request.types[at]);
  };
  run_in_child(look, {}, request.time_limit).require("loading the BLAS");
  std::set<Type> types;
  for (std::size_t at = 0; at < request.types.size(); ++at) {
    if (has[at]) types.insert(request.types[at]);
  }
  if (types.empty()) throw Failure(Exit::bad_input, fmt::format("--blas: '{}' has no GEMM to check", *request.blas));
  return types;
}

/// The cells of one device under one setting of HSA_XNACK.
class Campaign {
 public:
  Campaign(const Options& options, const CheckRequest& request, const Survey& survey, std::optional<int> xnack)
      : options_(options), request_(request), survey_(survey), xnack_(xnack) {
    types_ = request.blas ? types_of_blas(request) : std::set(request.types.begin(), request.types.end());
  }

  void run(std::vector<Cell>& all) {
    for (const Subject subject : kSubjects) {
      if (!std::ranges::contains(request_.subjects, subject)) continue;
      std::vector<Cell> cells = list_cells(subject);
      try_cells(cells);
      for (const Cell& cell : cells) {
        if (is_failure(cell.verdict)) failures_.emplace(label_of(cell.product), cell.placement);
      }
      all.append_range(cells);
    }
  }

 private:
  struct Call {
    int cell;
    int round;

    /// A pass gives each cell one call of each variant.
    [[nodiscard]] int pass() const { return round / ExactProduct::kVariants; }
  };

  [[nodiscard]] std::vector<BenchCase> products() const {
    std::vector<BenchCase> products;
    for (const Type type : request_.types) {
      for (const Transpositions& letters : request_.transpositions) {
        for (const Extent& size : request_.shapes) products.push_back({type, size, letters});
      }
    }
    return products;
  }

  [[nodiscard]] std::vector<Cell> list_cells(Subject subject) const {
    std::vector<Cell> cells;
    if (subject == Subject::read_back && survey_.is_cpu) return cells;
    for (const Placement& placement : placements_for(request_, survey_)) {
      for (const BenchCase& product : products()) {
        Cell cell{subject, product, placement, xnack_, request_.repeats.value_or(CheckRequest::kUsualRepeats)};
        if (subject == Subject::read_back && failures_.contains({label_of(product), placement})) {
          cell.repeats *= kReadBacksPerCall;
        } else if (subject == Subject::read_back && !request_.operands &&
                   std::ranges::count(placement, placement[0]) < 3) {
          continue;  // The kernel takes one operand at a time, so the unmixed placements cover the others.
        }
        if (!supports(cell)) cell.verdict = Verdict::unsupported;
        cells.push_back(cell);
      }
    }
    return cells;
  }

  [[nodiscard]] bool supports(const Cell& cell) const {
    const bool stages = cell.subject == Subject::anygemm && !survey_.is_cpu;
    return types_.contains(cell.product.type) &&
           (stages || std::ranges::all_of(cell.placement, [&](Memory kind) { return survey_.addresses(kind); }));
  }

  [[nodiscard]] std::vector<Call> shuffled_calls(const std::vector<Cell>& cells) const {
    std::vector<Call> calls;
    for (int cell = 0; cell < std::ssize(cells); ++cell) {
      if (cells[cell].verdict == Verdict::unsupported) continue;
      for (int round = 0; round < cells[cell].repeats; ++round) calls.push_back({cell, round});
    }
    std::ranges::shuffle(calls, std::mt19937_64(request_.seed));
    std::ranges::stable_sort(calls, {}, &Call::pass);
    return calls;
  }

  [[nodiscard]] bool has_time_after(double seconds) const {
    const int campaigns = xnack_ && !request_.xnack ? 2 : 1;
    return request_.repeats || seconds < kShareOfTimeLimit * request_.time_limit / campaigns;
  }

  /// In the child. It goes on from `next`, and passes over the cells that have ended a child before.
  void make_calls(const std::vector<Cell>& cells, const std::vector<Call>& calls, std::atomic<Index>& next,
                  const Shared<Tally>& tallies) const {
    Trials trials(options_, request_.blas);
    std::mt19937_64 random(request_.seed + (static_cast<std::uint64_t>(next) << 32));
    std::map<std::string, ExactProduct> products;
    Instance instance;
    const Stopwatch stopwatch;
    for (; next < std::ssize(calls); ++next) {
      if (next > 0 && calls[next].pass() > calls[next - 1].pass() && !has_time_after(stopwatch.seconds())) return;
      const auto [index, round] = calls[next];
      const Cell& cell = cells[index];
      if (cell.verdict != Verdict::not_run) continue;
      products.try_emplace(label_of(cell.product), cell.product, random).first->second.draw(round, random, instance);
      tallies[index].add(trials.run(cell.subject, cell.placement, instance));
    }
  }

  /// One child makes all calls, since starting a device is slow. If it dies, the next one takes over.
  void try_cells(std::vector<Cell>& cells) const {
    const std::vector<Call> calls = shuffled_calls(cells);
    if (calls.empty()) return;
    const Shared<Tally> tallies(cells.size());
    const Shared<std::atomic<Index>> next;
    ProgressBar bar(word_for(cells[0].subject));
    const auto progress = [&] {
      bar.update(static_cast<double>(*next) / static_cast<double>(calls.size()));
      return next->load();
    };
    for (int hangs = 0; *next < std::ssize(calls) && hangs < kMostHangs;) {
      const Ending ending = run_in_child([&] { make_calls(cells, calls, *next, tallies); }, variables_for(xnack_),
                                         request_.time_limit, progress);
      if (ending.succeeded) break;
      if (ending.error && ending.error != Status::device_failure && ending.error != Status::wrong_result) {
        ending.require("a call");
      }
      Cell& cell = cells[calls[std::min(next->load(), std::ssize(calls) - 1)].cell];
      cell.verdict = ending.hung ? Verdict::hung : Verdict::crashed;
      cell.cause = ending.cause;
      hangs += ending.hung ? 1 : 0;
      while (*next < std::ssize(calls) && cells[calls[*next].cell].verdict != Verdict::not_run) ++*next;
    }
    for (std::size_t at = 0; at < cells.size(); ++at) {
      Cell& cell = cells[at];
      cell.tally = tallies[at];
      if (cell.verdict == Verdict::not_run && cell.tally.calls > 0) {
        cell.verdict = cell.tally.wrong_calls > 0 ? Verdict::wrong : Verdict::ok;
      }
    }
  }

  const Options& options_;
  const CheckRequest& request_;
  Survey survey_;
  std::optional<int> xnack_;
  std::set<Type> types_;
  std::set<std::pair<std::string, Placement>> failures_;
};

std::string name_of_blas(const Survey& survey) {
  if (survey.is_hip) return "rocBLAS";
  return survey.is_cuda ? "cuBLAS" : "BLAS";
}

}  // namespace

CheckResult run_campaign(Options options, const CheckRequest& request) {
  if (request.blas) options.devices = "cpu";
  const Survey survey = survey_device(options, {}, request.time_limit);
  // Left to itself, anygemm would keep such small products in host memory on the CPU.
  if (!survey.is_cpu && !options.offload) options.offload = Offload::always;

  CheckResult result{.device = survey.label.data(), .blas = name_of_blas(survey)};
  if (!survey.is_hip) {
    if (request.xnack) throw Failure(Exit::usage, fmt::format("--xnack is for AMD GPUs, not for {}", result.device));
    Campaign(options, request, survey, {}).run(result.cells);
    return result;
  }
  // It decides how the GPU sees managed and pageable memory, and the runtime reads it once, as it starts.
  for (const int xnack : {0, 1}) {
    if (request.xnack.value_or(xnack) != xnack) continue;
    const Survey under_xnack = survey_device(options, variables_for(xnack), request.time_limit);
    Campaign(options, request, under_xnack, xnack).run(result.cells);
  }
  return result;
}

}  // namespace anygemm::cli
