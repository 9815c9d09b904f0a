#include "engine/verify.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "core/types.hpp"
#include "engine/probe.hpp"

namespace anygemm::engine {
namespace {

/// Covers complex arithmetic, and tensor cores that truncate their sums.
constexpr double kSlack = 8;

struct Limits {
  double roundoff;
  double least;
  double most;
};

Limits limits_of(Type type) {
  const auto of = []<class T>(T) {
    using L = std::numeric_limits<T>;
    return Limits{L::epsilon() / 2, L::min(), L::max() / kSlack};
  };
  return is_single(type) ? of(0.0F) : of(0.0);
}

double magnitude(Complex<double> x) { return std::abs(x.re) + std::abs(x.im); }

void add_scaled(Probe& sum, Scalar factor, const Probe& x) {
  const auto f = scalar_as<Complex<double>>(factor);
  for (std::size_t i = 0; i < x.size(); ++i) {
    sum[i] = {sum[i].value + f * x[i].value, sum[i].weight + magnitude(f) * x[i].weight};
  }
}

/// What rounding can do to one entry of a probed result.
struct Tolerance {
  Type type;
  Index depth;       ///< The terms in an entry of the result.
  Index length;      ///< Those of the probe.
  double underflow;  ///< How many of the type's least numbers may be lost.

  [[nodiscard]] double at(double weight) const {
    const Limits limits = limits_of(type);
    return kSlack * (weight * (static_cast<double>(depth + 2) * limits.roundoff +
                               static_cast<double>(depth + length) * limits_of(Type::f64).roundoff) +
                     underflow * limits.least);
  }
};

/// Says how the first wrong entry is wrong. Entries whose terms are not finite, or may overflow, prove nothing.
std::optional<std::string> difference(const Probe& found, const Probe& expected, const Tolerance& tolerance) {
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!(expected[i].weight < limits_of(tolerance.type).most)) continue;
    Complex<double> error{found[i].value.re - expected[i].value.re, found[i].value.im - expected[i].value.im};
    if (tolerance.type == Type::i32) error.re = std::remainder(error.re, 0x1p32);
    const double allowed = tolerance.at(expected[i].weight);
    if (magnitude(error) <= allowed) continue;
    return fmt::format("a random sum over its line {} is off by {:.3g}, where rounding explains {:.3g}", i,
                       magnitude(error), allowed);
  }
  return std::nullopt;
}

std::string placement_of(Location place, const Generator* generator = nullptr) {
  if (generator != nullptr) return "generated";
  switch (place.memory) {
    case Memory::pageable: return "pageable";
    case Memory::pinned: return "pinned";
    case Memory::managed: return "managed";
    case Memory::device: break;
  }
  return fmt::format("on gpu:{}", place.device);
}

[[noreturn]] void fail(const std::string& fault, const std::string& operands, const Report& report) {
  throw Error(Status::wrong_result,
              fmt::format("the result is wrong: {} ({}; computed on {} by the {} route)", fault, operands,
                          report.gpus == 0 ? "the CPU" : "a GPU", name_of(report.route)));
}

bool can_verify(const Engine& engine, const CallOptions& call) {
  return engine.settings().verify && !(call.stream && engine.device().open_queue(call.stream)->capturing());
}

double weight_of(const Probe& x) {
  double sum = 0;
  for (const Weighed& entry : x) sum += entry.weight;
  return sum;
}

}  // namespace

Report verified(const Engine& engine, const Product& product, const plan::Places& places, const CallOptions& call,
                const std::function<Report()>& compute) {
  const auto on_host = [](const Generator* generator) { return generator == nullptr || generator->on_host; };
  if (!can_verify(engine, call) || !on_host(product.a_generator) || !on_host(product.b_generator)) return compute();

  const Extent size = product.size();
  const Probe probe = random_probe(size.n);
  std::vector<Probe> expected(size.batch, Probe(size.m));
  for (Index p = 0; p < size.batch; ++p) {
    if (product.beta != 0.0)
      add_scaled(expected[p], product.beta, apply(engine, {product.c.members(p, 1)}, probe, call));
    const Probe middle = apply(engine, {product.b.members(p, 1), product.b_generator}, probe, call);
    if (size.k > 0)
      add_scaled(expected[p], product.alpha,
                 apply(engine, {product.a.members(p, 1), product.a_generator}, middle, call));
  }

  const Report report = compute();
  const Tolerance tolerance{product.c.type, size.k, size.n,
                            weight_of(probe) * static_cast<double>(size.k + 2) * (1 + std::abs(product.alpha))};
  for (Index p = 0; p < size.batch; ++p) {
    if (const auto fault = difference(apply(engine, {product.c.members(p, 1)}, probe, call), expected[p], tolerance)) {
      fail(
          *fault,
          fmt::format("a {} x {} x {} product{}; A {}, B {}, C {}", size.m, size.n, size.k,
                      size.batch == 1 ? "" : fmt::format(", member {}", p), placement_of(places.a, product.a_generator),
                      placement_of(places.b, product.b_generator), placement_of(places.c)),
          report);
    }
  }
  return report;
}

Report verified(const Engine& engine, const Solve& solve, const plan::Places& places, const CallOptions& call,
                const std::function<Report()>& compute) {
  if (!can_verify(engine, call)) return compute();
  const AnyTriangle a = solve.side == Side::left ? solve.a : solve.a.t();
  const Matrix b = solve.side == Side::left ? solve.b : solve.b.t();
  const Probe probe = random_probe(b.cols);
  Probe expected(b.rows);
  add_scaled(expected, solve.alpha, apply(engine, {b}, probe, call));

  const Report report = compute();
  Probe x = apply(engine, {b}, probe, call);
  // An unknown that underflows is off by the least number, which A then magnifies.
  const Limits limits = limits_of(b.type);
  const double total = weight_of(probe);
  for (Weighed& entry : x) entry.weight += total * limits.least / limits.roundoff;
  const Probe found = apply(engine, {a.matrix, nullptr, a}, x, call);
  for (std::size_t i = 0; i < found.size(); ++i) expected[i].weight += found[i].weight;
  if (const auto fault =
          difference(found, expected, {b.type, b.rows, b.cols, total * static_cast<double>(b.rows + 2)})) {
    fail(*fault, fmt::format("A {}, B {}", placement_of(places.a), placement_of(places.b)), report);
  }
  return report;
}

}  // namespace anygemm::engine
