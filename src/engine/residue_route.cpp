#include "engine/residue_route.hpp"

#include <algorithm>
#include <vector>

#include "core/types.hpp"
#include "plan/residue_layout.hpp"
#include "plan/ruling.hpp"
#include "residue/kernels.hpp"

namespace anygemm::engine {
namespace {

using residue::Planes;

residue::Lines rows_of(const Matrix& x) {
  return {x.data, x.rows, x.cols, x.row_stride(), x.col_stride(), is_complex(x.type) ? 2 : 1, x.conjugated};
}

/// The steps of one product, over its scratch memory.
class ResidueProduct {
 public:
  ResidueProduct(Queue& queue, const Product& product, residue::Bytes bytes, char* scratch)
      : queue_(queue),
        kernels_(*queue.residue_kernels()),
        scratch_(scratch),
        a_(rows_of(product.a)),
        b_(rows_of(product.b.t())),
        c_{product.c.data, product.c.ld, a_.parts, scalar_as<Complex<double>>(product.alpha),
           scalar_as<Complex<double>>(product.beta)},
        shape_{a_.count, b_.count, a_.depth, a_.parts, bytes},
        layout_(plan::lay_out_certificate(shape_)),
        certificate_{.m = shape_.m,
                     .n = shape_.n,
                     .a = at<residue::Scale>(layout_.scales_a),
                     .b = at<residue::Scale>(layout_.scales_b),
                     .levels = planes_at(layout_.levels, 1, shape_.n, shape_.m),
                     .verdicts = at<residue::Verdict>(layout_.verdicts),
                     .repairs = at<residue::Entry>(layout_.repairs),
                     .repair_count = at<unsigned>(layout_.repair_count)} {}

  [[nodiscard]] const plan::ResidueShape& shape() const { return shape_; }

  std::vector<residue::Verdict> certify(const residue::Criteria& criteria) {
    const residue::Survey a = survey_of(a_, layout_.tallies_a, layout_.scales_a, layout_.sample_a);
    const residue::Survey b = survey_of(b_, layout_.tallies_b, layout_.scales_b, layout_.sample_b);
    kernels_.survey(a, b);
    kernels_.multiply({a.sample, b.sample, certificate_.levels, {}, shape_.bytes, at<std::int32_t>(layout_.sums)});
    kernels_.certify(criteria, certificate_);

    std::vector<residue::Verdict> verdicts(certificate_.levels.plane_bytes() / (residue::kTile * residue::kTile));
    queue_.copy({verdicts.data(), certificate_.verdicts, std::ssize(verdicts) * Index{sizeof(residue::Verdict)}});
    queue_.finish();
    return verdicts;
  }

  void multiply(const plan::Ruling& ruling) {
    const plan::PanelLayout& panels = ruling.panels;
    const residue::Splitter& splitter = residue::splitter(shape_.parts, ruling.level, shape_.bytes);
    const int planes = residue::planes_at(ruling.level, shape_.parts);
    residue::ByteProduct step{
        .folding{.parts = shape_.parts}, .bytes = shape_.bytes, .sums = at<std::int32_t>(panels.sums)};
    std::ranges::copy(splitter.moduli, step.folding.moduli);

    for (Index row = 0; row < shape_.m; row += panels.m) {
      const Index m = std::min(panels.m, shape_.m - row);
      step.a = planes_at(panels.a, planes, m, shape_.k);
      kernels_.split(a_.slice(row, m), certificate_.a + row, splitter, step.a);
      for (Index col = 0; col < shape_.n; col += panels.n) {
        const Index n = std::min(panels.n, shape_.n - col);
        step.b = planes_at(panels.b, planes, n, shape_.k);
        if (row == 0 || n < shape_.n) kernels_.split(b_.slice(col, n), certificate_.b + col, splitter, step.b);
        step.product = planes_at(panels.product, planes, n, m);
        kernels_.multiply(step);
        kernels_.join({step.product, {static_cast<std::int32_t>(row), static_cast<std::int32_t>(col)}},
                      residue::joiner(shape_.parts, ruling.level), certificate_, c_);
      }
    }
    if (ruling.repairs > 0) kernels_.repair(a_, b_, certificate_.repairs, ruling.repairs, c_);
  }

 private:
  template <class T>
  [[nodiscard]] T* at(Index offset) const {
    return reinterpret_cast<T*>(scratch_ + offset);
  }

  [[nodiscard]] Planes planes_at(Index offset, int count, Index lines, Index length) const {
    return Planes::padded(at<std::uint8_t>(offset), count, lines, length);
  }

  [[nodiscard]] residue::Survey survey_of(const residue::Lines& lines, Index tallies, Index scales,
                                          Index sample) const {
    return {lines, at<residue::Tally>(tallies), at<residue::Scale>(scales),
            planes_at(sample, 1, lines.count, residue::Sample::of_depth(shape_.k).length(shape_.k))};
  }

  Queue& queue_;
  residue::Kernels& kernels_;
  char* scratch_;
  residue::Lines a_;
  residue::Lines b_;
  residue::Output c_;
  plan::ResidueShape shape_;
  plan::CertificateLayout layout_;
  residue::Certificate certificate_;
};

}  // namespace

void run_residue_route(Queue& queue, const Product& product, const plan::Plan& plan, const plan::Rates& rates,
                       char* workspace, Report& report) {
  ResidueProduct steps(queue, product, plan.bytes, workspace + plan.workspace.residue);
  const plan::ResidueShape& shape = steps.shape();
  const residue::Criteria criteria = residue::make_criteria(shape.parts, shape.k, product.alpha);
  const auto ruling =
      plan::rule(steps.certify(criteria), criteria, shape, plan.workspace.bytes - plan.workspace.residue, rates,
                 plan.reason == plan::Reason::residue_requested);
  if (!ruling) {
    queue.gemm(product);
    report.refused_entries += shape.m * shape.n;
    return;
  }
  steps.multiply(*ruling);
  for (const plan::Rectangle& part : ruling->native) {
    queue.gemm(product.block({part.row, part.col, 0, 0}, {part.rows, part.cols, shape.k, 1}));
  }
  report.route = Route::residue;
  report.moduli = std::max(report.moduli, residue::moduli_at(ruling->level, shape.parts));
  report.refused_entries += ruling->refused_entries;
}

}  // namespace anygemm::engine
