#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "common/check.hpp"
#include "common/cuda.hpp"
#include "common/table.hpp"
#include "common/timing.hpp"
#include "host_memory/parts.hpp"

namespace bench::host_memory {
namespace {

/// A peer that has run this long on a case sits out its remaining rounds.
constexpr double kPeerSeconds = 0.5;

/// Made before any timing, for all cases.
struct Equipment {
  Equipment(const ag::Context& context, const Flags& flags)
      : host(flags.types, flags.shapes), device(flags.types, flags.shapes), contexts{{"anygemm", context}} {
    for (const int tile : flags.tiles) tiled.emplace_back(tile);
    if (flags.memory) {
      contexts.push_back({fmt::format("anygemm in {} MB", megabytes(*flags.memory)),
                          ag::Context({.memory = flags.memory}), flags.memory});
    }
  }

  struct NamedContext {
    std::string name;
    ag::Context context;
    std::optional<Index> budget = {};
  };

  Operands<HostArray> host;
  Operands<DeviceArray> device;
  Cublas cublas;
  std::vector<CublasXt> tiled;
  std::vector<NamedContext> contexts;
};

struct Contender {
  std::string name;
  /// Multiplies and waits. Only anygemm has a report.
  std::function<std::optional<ag::Report>(const Shape&)> run;
  Index warm_up_size = 0;  ///< A peer first runs untimed, with no size above this.
  std::optional<Index> budget = {};

  Times times = {};
  std::optional<ag::Report> report = {};
  Index bytes = 0;
  Verdict verdict = {};

  [[nodiscard]] bool is_peer() const { return warm_up_size > 0; }
  [[nodiscard]] double seconds() const { return is_peer() ? median(times.seconds) : times.steady(); }
};

template <class T>
std::vector<Contender> peers_with(const Equipment& equipment) {
  const auto copy_and_multiply = [&](const Shape& shape) {
    const Product<T> host = equipment.host.product<T>(shape);
    const Product<T> device = equipment.device.product<T>(shape);
    cuda_copy(host.a, equipment.device.a<T>(shape));
    cuda_copy(host.b, equipment.device.b<T>(shape));
    equipment.cublas.gemm(device);
    cuda_copy(device.c, host.c);
    return std::nullopt;
  };
  std::vector<Contender> peers = {{"copy, cuBLAS, copy", copy_and_multiply, 4096}};
  for (const CublasXt& xt : equipment.tiled) {
    const auto run = [&](const Shape& shape) {
      xt.gemm(equipment.host.product<T>(shape));
      return std::nullopt;
    };
    peers.push_back({fmt::format("cuBLASXt, tile {}", xt.tile()), run, xt.tile()});
  }
  return peers;
}

template <class T>
std::vector<Contender> ours_with(const Equipment& equipment) {
  std::vector<Contender> ours;
  for (const Equipment::NamedContext& named : equipment.contexts) {
    const auto run = [&](const Shape& shape) { return multiply(named.context, equipment.host.product<T>(shape)); };
    ours.push_back({.name = named.name, .run = run, .budget = named.budget});
  }
  return ours;
}

void print_row(const Table& table, const char* routine, const Shape& shape, double operations, const Contender& x,
               double best_peer) {
  const auto ours_only = [&](const std::string& cell) { return x.is_peer() ? "" : cell; };
  const ag::Report report = x.report.value_or(ag::Report());
  table.row({routine, fmt::format("{} x {} x {}", shape.m, shape.n, shape.k), x.name, milliseconds(x.seconds()),
             fmt::format("{:.1f}", 1e-12 * operations / x.seconds()), speedup(x.seconds(), best_peer),
             ours_only(milliseconds(x.times.first())), ours_only(route_of(report)), ours_only(megabytes(x.bytes)),
             ours_only(megabytes(report.workspace_bytes)), x.verdict.text()});
}

template <class T>
bool run_case(const Table& table, const Equipment& equipment, const Shape& shape, int rounds) {
  const Product<T> product = equipment.host.product<T>(shape);
  const Samples samples = Samples::of(product);
  const auto time_and_check = [&](Contender& x) {
    const Index moved_before = ag::bytes_moved();
    x.times.seconds.push_back(seconds_of([&] { x.report = x.run(shape); }));
    x.bytes = ag::bytes_moved() - moved_before;
    if (x.budget) x.verdict.require(x.report->workspace_bytes <= *x.budget);
    if (!x.is_peer() && x.times.seconds.size() == 1) x.verdict.require(all_finite(product.c));
    samples.check_and_poison(product.c, x.verdict);
  };

  std::vector<Contender> ours = ours_with<T>(equipment);
  std::vector<Contender> peers = peers_with<T>(equipment);
  for (Contender& x : ours) {
    poison(product.c);
    time_and_check(x);
  }
  for (const Contender& x : peers) {
    x.run({std::min(shape.m, x.warm_up_size), std::min(shape.n, x.warm_up_size), std::min(shape.k, x.warm_up_size)});
  }
  for (int round = 0; round < rounds; ++round) {
    for (Contender& x : peers) {
      if (x.times.total() < kPeerSeconds) time_and_check(x);
    }
    for (Contender& x : ours) time_and_check(x);
  }

  const double best_peer = std::ranges::min_element(peers, {}, &Contender::seconds)->seconds();
  const double operations = (std::is_same_v<T, Complex> ? 8.0 : 2.0) * shape.m * shape.n * shape.k;
  bool right = true;
  for (const auto* group : {&peers, &ours}) {
    for (const Contender& x : *group) {
      print_row(table, kRoutine<T>, shape, operations, x, best_peer);
      right &= x.verdict.passed();
    }
  }
  return right;
}

}  // namespace

bool run_large(const ag::Context& context, const Flags& flags) {
  use_device_of(context);
  const Equipment equipment(context, flags);
  const Table table("Large pageable products. The peers are warm and have no budget.",
                    {"type ", "m x n x k            ", "method              ", "ms      ", "TFLOP/s", "to best peer",
                     "first, ms", "route         ", "MB moved", "MB workspace", "error"});
  return run_cases(flags.types, flags.shapes,
                   [&]<class T>(T, const Shape& shape) { return run_case<T>(table, equipment, shape, flags.rounds); });
}

}  // namespace bench::host_memory
