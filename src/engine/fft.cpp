#include "engine/fft.hpp"

#include <algorithm>
#include <functional>
#include <future>
#include <utility>
#include <vector>

#include "core/checks.hpp"
#include "core/fft_checks.hpp"
#include "engine/regions.hpp"
#include "engine/registry.hpp"

namespace anygemm::engine {
namespace {

/// Makes `x` at `data` the device's copy if a region holds it there, and says so. Throws if only part of it is held.
bool redirect(Lattice& x, void*& data, const char* name) {
  const auto element = [&](void* first, Index offset) {
    return Matrix{static_cast<char*>(first) + offset * size_of(x.type), x.type, 1, 1, 1};
  };
  const auto partly_held = [name] {
    return Error(Status::not_present, fmt::format("the {} is only partly inside an array that a region holds", name));
  };
  const auto held = [&](Matrix& part) {
    try {
      return redirect_to_copy(part, 'A');
    } catch (const Error& error) {
      throw error.status() == Status::not_present ? partly_held() : error;
    }
  };
  Matrix first = element(data, 0);
  if (!held(first)) {
    for_each_piece(x, data, x, data, [&](Matrix piece, const Matrix& /*same*/) {
      if (held(piece)) throw partly_held();
    });
    return false;
  }
  Lattice copy = x;
  for (int level = 0; level < Lattice::kLevels; ++level) {
    Matrix edge{data, x.type, 1, x.counts[level], x.strides[level]};
    if (edge.cols > 1 && held(edge)) copy.strides[level] = edge.ld;
  }
  copy.tidy();
  // The copy has no gaps, so if the edges together crossed one, the far corner would be out of step with them.
  Matrix corner = element(data, x.span() - 1);
  if (!held(corner) || corner.data != element(first.data, copy.span() - 1).data) throw partly_held();
  x = copy;
  data = first.data;
  return true;
}

Location place_of(const Lattice& x, const void* data) {
  return locate({const_cast<void*>(data), x.type, x.span(), 1, x.span()});
}

}  // namespace

struct FftRunner::Share {
  Station& station;
  FftArrays arrays;
  std::unique_ptr<Queue> queue;
  const FftRecipe* recipe = nullptr;
  std::unique_ptr<FftRecipe> makeshift = nullptr;  ///< For this call alone, which found less room than planned.
  std::unique_ptr<Turn> turn = nullptr;
  char* workspace = nullptr;

  /// Returns the bytes that it staged.
  Index run(bool wait, const std::function<void(double)>& progress) const {
    const bool waits = wait || recipe->chunks().problem.carries() || makeshift;
    return Resources{station, *queue, turn.get(), workspace}.run(
        waits, [&](Resources& resources) { return run_fft_share(*recipe, arrays, resources, progress); });
  }
};

Report FftRunner::run(Fft fft, const void* input, void* output, double scale, const CallOptions& call) {
  if (anygemm_regions_hold_arrays()) {
    void* source = const_cast<void*>(input);
    const bool signal = redirect(fft.signal, fft.forward ? source : output, "signal");
    const bool spectrum = redirect(fft.spectrum, fft.forward ? output : source, "spectrum");
    input = source;
    fft.in_place = input == output;
    // The caller may have named a copy by both of its addresses.
    if (signal || spectrum) check_arrays(fft, input, output);
  }
  const Location from = place_of(fft.input(), input);
  const Location to = fft.in_place && !from.on_host() ? from : place_of(fft.output(), output);
  const FftArrays arrays{input, output, from, to, scale};
  const auto run_alone = [&](Station& station, const char* reason) {
    return run_shares(claim_shares(std::array{&station}, fft, arrays, call), reason, call);
  };

  const std::span<Station* const> gpus = engine_.gpus();
  if (gpus.empty()) return run_alone(cpu_station(), engine_.why_on_cpu());
  if (call.stream) return run_alone(engine_.home(), "the stream is this GPU's");
  for (const Location place : {to, from}) {
    if (place.memory != Memory::device) continue;
    Station* owner = engine_.owner_of(place);
    return run_alone(owner != nullptr ? *owner : gpu_station(place.device), "the data lies on this GPU");
  }
  const bool cpu_competes = from.on_host() && to.on_host() && engine_.settings().offload == Offload::automatic;
  if (cpu_competes && !plan::fft_gains_on_gpu(fft, cpu_station().rates(), engine_.home().rates()))
    return run_alone(cpu_station(), engine_.why_on_cpu());

  const Index useful = engine_.settings().offload == Offload::always ? std::ssize(gpus) : plan::useful_gpus(fft);
  std::vector<Station*> sharers(gpus.begin(), gpus.begin() + std::min({std::ssize(gpus), useful, fft.signal.batch()}));
  std::ranges::sort(sharers, std::less{});
  std::vector<Share> shares;
  try {
    shares = claim_shares(sharers, fft, arrays, call);
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory || !cpu_competes) throw;
    return run_alone(cpu_station(), "the GPU has no room for one transform");
  }
  return run_shares(shares, "the batch streams through the GPUs", call);
}

std::vector<FftRunner::Share> FftRunner::claim_shares(std::span<Station* const> stations, const Fft& fft,
                                                      const FftArrays& arrays, const CallOptions& call) {
  const bool alone = stations.size() == 1;
  std::vector<Share> shares;
  shares.reserve(stations.size());
  for (Index first = 0; Station* station : stations) {
    const Index members = (fft.signal.batch() - first) / (std::ssize(stations) - std::ssize(shares));
    const auto offset = [first](const Lattice& x) { return first * x.strides[0] * size_of(x.type); };
    FftArrays mine = arrays;
    mine.input = static_cast<const char*>(arrays.input) + offset(fft.input());
    mine.output = static_cast<char*>(arrays.output) + offset(fft.output());
    first += members;

    Device& device = station->device();
    Share& share = shares.emplace_back(
        Share{*station, mine, call.stream ? device.open_queue(call.stream) : own_queue(device, alone)});
    if (!share.queue->capturing())
      follow_default_streams({mine.input_place, mine.output_place}, alone ? *station : cpu_station(), engine_.home());
    claim(share, {{fft.signal.with_batch(members), fft.spectrum.with_batch(members), fft.forward, fft.in_place},
                  plan::staging_of(fft.input(), mine.input, mine.input_place, station->worker()),
                  plan::staging_of(fft.output(), mine.output, mine.output_place, station->worker())});
  }
  return shares;
}

Report FftRunner::run_shares(const std::vector<Share>& shares, const char* reason, const CallOptions& call) {
  Report report{.reason = reason};
  for (const Share& share : shares) {
    report.gpus += share.station.worker().is_cpu ? 0 : 1;
    report.workspace_bytes = std::max(report.workspace_bytes, share.recipe->workspace_bytes());
  }
  std::vector<std::future<Index>> others;  // Destroying them waits.
  for (std::size_t i = 1; i < shares.size(); ++i)
    others.push_back(std::async(std::launch::async, [&, i] { return shares[i].run(true, {}); }));
  report.staged_bytes = shares.front().run(!call.stream, call.progress);
  for (std::future<Index>& other : others) report.staged_bytes += other.get();
  return report;
}

void FftRunner::claim(Share& share, const plan::FftProblem& problem) {
  const bool capturing = share.queue->capturing();
  share.recipe = &recipe_for(share.station, problem, capturing);
  if (share.recipe->workspace_bytes() == 0) return;
  if (capturing) reject("this call needs workspace, which graph capture forbids");
  share.turn = std::make_unique<Turn>(share.station, *share.queue, share.recipe->workspace_bytes());
  // Others may have taken the free memory since the recipe was made, so a refusal halves the claim.
  while (const Index bytes = share.recipe->workspace_bytes()) {
    share.workspace = share.turn->acquire(bytes);
    if (share.workspace != nullptr) break;
    share.makeshift = std::make_unique<FftRecipe>(share.station, problem, keeps_input_, bytes / 2);
    share.recipe = share.makeshift.get();
  }
}

const FftRecipe& FftRunner::recipe_for(Station& station, const plan::FftProblem& problem, bool capturing) {
  const std::scoped_lock lock(mutex_);
  for (const Known& known : known_) {
    if (known.station == &station && known.problem == problem) return *known.recipe;
  }
  if (capturing) reject("planning allocates, which graph capture forbids; make the same call once before");
  // The budget is asked for only now, since that takes longer than a small transform.
  known_.push_back(
      {&station, problem, std::make_unique<FftRecipe>(station, problem, keeps_input_, engine_.budget(station))});
  return *known_.back().recipe;
}

}  // namespace anygemm::engine
