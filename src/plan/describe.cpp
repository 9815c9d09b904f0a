// Plans as text.
#include <fmt/core.h>

#include "core/settings.hpp"
#include "core/types.hpp"
#include "plan/plan.hpp"

namespace anygemm::plan {
namespace {

std::string shape_text(const Extent& size) {
  const std::string shape = fmt::format("{} x {} x {}", size.m, size.n, size.k);
  return size.batch == 1 ? shape : fmt::format("{}, batch of {}", shape, size.batch);
}

const char* feed_text(const Feed& feed) {
  if (feed.staged) return feed.packed ? "staged and repacked" : "staged";
  return feed.packed ? "repacked" : "in place";
}

}  // namespace

const char* describe(Reason reason) {
  switch (reason) {
    case Reason::other_type: return "the residue route serves only float64 and complex128";
    case Reason::no_product: return "with k = 0 or alpha = 0, C is only scaled";
    case Reason::no_int8_units: return "the device has no 8-bit tensor cores that the residue route can use";
    case Reason::vendor_requested: return "the vendor's GEMM was asked for";
    case Reason::budget_too_small: return "the memory budget is too small for the residue route";
    case Reason::vendor_faster: return "the residue route is not expected to gain at this size and budget";
    case Reason::certificate_too_costly: return "a refused certificate would cost over a tenth of the vendor's time";
    case Reason::residue_requested: return "the residue route was asked for";
    case Reason::residue_faster: return "the residue route is expected to be faster";
  }
  return "";
}

std::string to_string(const Plan& plan) {
  const Problem& problem = plan.problem;
  std::string text = fmt::format("product    {}, {}\n", name_of(problem.input), shape_text(problem.size));
  text += fmt::format("route      {}: {}\n", name_of(plan.route), describe(plan.reason));
  if (plan.route == Route::residue) {
    const int parts = is_complex(problem.input) ? 2 : 1;
    text += fmt::format("moduli     {} to {}, as the certificate decides, on {}\n", residue::moduli_at(0, parts),
                        residue::moduli_at(residue::kLevels - 1, parts),
                        plan.bytes == residue::Bytes::unsigned_bytes ? "the wgmma kernel" : "the vendor's INT8 GEMM");
  }
  text +=
      fmt::format("operands   A {}, B {}, C {}\n", feed_text(problem.a), feed_text(problem.b), feed_text(problem.c));
  text += fmt::format("blocks     {}\n", plan.block == problem.size ? "one" : shape_text(plan.block));
  text += fmt::format("workspace  {}\n", format_bytes(plan.workspace.bytes));
  text += fmt::format("estimate   vendor {:.3g} ms", plan.vendor_seconds * 1e3);
  if (plan.residue_seconds > 0) text += fmt::format(", residue {:.3g} ms", plan.residue_seconds * 1e3);
  return text + " (a model, not a measurement)\n";
}

}  // namespace anygemm::plan
