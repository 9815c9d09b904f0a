#include <fmt/core.h>

#include "blocked/panel.hpp"
#include "blocked/race.hpp"
#include "blocked/rows.hpp"
#include "common/cuda.hpp"

namespace bench::blocked {
namespace {

void build_on_device(const ag::View<double>& p, const ag::View<double>& v, const ag::Panel<double>& panel) {
  const PanelJob job{.p = p.data() + panel.row,
                     .p_ld = static_cast<int>(p.ld()),
                     .p_cols = kWidth,
                     .v = v.data(),
                     .out = panel.data,
                     .out_ld = panel.ld,
                     .rows = static_cast<int>(panel.rows),
                     .cols = static_cast<int>(panel.cols),
                     .first_col = static_cast<int>(panel.col)};
  check(build_panel(job, static_cast<cudaStream_t>(panel.stream)));
}

/// The loops with CUDA and cuBLAS alone, in device memory of their own.
class PlainCublas {
 public:
  explicit PlainCublas(const Problem& problem)
      : host_(problem),
        device_(problem.sizes(), [](Index doubles) { return DeviceArray(doubles); }),
        scratch_(kPlainRows * problem.sizes().k()) {
    upload(host_.whole(), device_.whole());
    check(cudaDeviceSynchronize());
  }

  [[nodiscard]] Variant variant(Level level) const {
    Variant result{"cuBLAS", [this, level](Index number) { return run(level, number); }, host_.sizes().m};
    const Step step = host_.step(0);
    if (level == Level::inputs_in_c_out) result.own_bytes += bytes_of(step.p) + bytes_of(step.v) + bytes_of(step.b);
    if (level != Level::resident) result.own_bytes += bytes_of(step.c);
    result.poison = [this] { cuda_poison(device_.whole().c); };
    if (level == Level::resident) result.fetch = [this] { download(); };
    return result;
  }

 private:
  static void upload(const Step& from, const Step& to) {
    cuda_copy(from.p, to.p);
    cuda_copy(from.v, to.v);
    cuda_copy(from.b, to.b);
  }

  void download() const { cuda_copy(device_.whole().c, host_.whole().c); }

  [[nodiscard]] std::nullopt_t run(Level level, Index number) const {
    const Step step = device_.step(number);
    if (level == Level::inputs_in_c_out) upload(host_.step(number), step);
    multiply_by_blocks(
        step, scratch_,
        [](const Step& part, const ag::Panel<double>& panel) { build_on_device(part.p, part.v, panel); },
        [this](const Product<double>& x) { cublas_.gemm(x); });
    if (level != Level::resident) download();
    check(cudaDeviceSynchronize());
    return std::nullopt;
  }

  const Problem& host_;
  Arrays<DeviceArray> device_;
  DeviceArray scratch_;
  Cublas cublas_;
};

/// P and v are held at every level, since the callback's kernel reads them.
std::vector<ag::Clause> clauses_for(Level level, const Step& whole) {
  if (level == Level::inputs_in_c_out) return {ag::create(whole.p), ag::create(whole.v)};
  if (level == Level::c_out) return {ag::in(whole.p), ag::in(whole.v), ag::in(whole.b)};
  return {ag::in(whole.p), ag::in(whole.v), ag::in(whole.b), ag::create(whole.c)};
}

const char* name_of(Level level) {
  if (level == Level::inputs_in_c_out) return "1: in, out";
  return level == Level::c_out ? "2: C out" : "3: resident";
}

auto generated_a(const Step& step) {
  const auto build = [p = ag::device_view(step.p), v = ag::device_view(step.v)](const ag::Panel<double>& panel) {
    build_on_device(p, v, panel);
  };
  return ag::generated_on_device<double>(step.p.rows(), step.b.rows(), build);
}

auto structured_a(const Step& step) { return ag::kron(step.v, step.p); }

/// The loops with anygemm, inside a region with `clauses_for(level)`. `make_a(step)` returns the left operand.
template <class MakeA>
Variant anygemm_variant(const char* name, MakeA make_a, const ag::Context& context, const Problem& problem,
                        Level level) {
  const auto run = [make_a, &context, &problem, level](Index number) {
    const Step step = problem.step(number);
    if (level == Level::inputs_in_c_out) {
      ag::update_device(step.p);
      ag::update_device(step.v);
    }
    return ag::gemm(context, 1.0, make_a(step), step.b, 0.0, step.c);
  };
  Variant result{name, run, problem.sizes().m};
  if (level == Level::resident) {
    const ag::View<double> c = problem.whole().c;
    result.poison = [&context, c] { ag::fill(context, kNaN, c); };
    result.fetch = [c] { ag::update_host(c); };
  }
  return result;
}

}  // namespace

bool run_gpu_rows(const ag::Context& context, const std::vector<Sizes>& cases, const std::vector<Level>& levels) {
  use_device_of(context);
  const Table table = race_table(fmt::format("On {}, from pageable memory.", context.device().name));
  bool right = true;
  for (const Sizes& sizes : cases) {
    const Problem problem = make_problem(sizes);
    const PlainCublas plain(problem);
    for (const Level level : levels) {
      ag::Region region(context, clauses_for(level, problem.whole()));
      right &= race(table, name_of(level), problem, sizes.steps(),
                    {plain.variant(level), anygemm_variant("generated", generated_a, context, problem, level),
                     anygemm_variant("structured", structured_a, context, problem, level)});
      region.finish();
    }
  }
  return right;
}

}  // namespace bench::blocked
