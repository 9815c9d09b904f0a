#include "engine/residue_route.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "core/types.hpp"
#include "plan/residue_layout.hpp"
#include "plan/ruling.hpp"
#include "residue/kernels.hpp"

namespace anygemm::engine {
namespace {

using residue::Planes;

residue::Lines rows_of(const Matrix& x) {
  return {x.data, x.rows, x.cols, x.row_stride(), x.col_stride(), x.type, x.conjugated};
}

/// The steps of one product, over its scratch memory.
class ResidueProduct {
 public:
  ResidueProduct(const Resources& resources, const Product& product, const plan::Plan& plan)
      : station_(resources.station),
        queue_(resources.queue),
        kernels_(*queue_.residue_kernels()),
        scratch_(resources.workspace + plan.workspace.residue),
        a_(rows_of(product.a)),
        b_(rows_of(product.b.t())),
        c_{product.c.data, product.c.ld, a_.type, scalar_as<Complex<double>>(product.alpha),
           scalar_as<Complex<double>>(product.beta)},
        shape_{a_.count, b_.count, a_.depth, a_.type, plan.kernel},
        layout_(plan::lay_out_certificate(shape_)),
        certificate_{.m = shape_.m,
                     .n = shape_.n,
                     .a = at<residue::Scale>(layout_.scales_a),
                     .b = at<residue::Scale>(layout_.scales_b),
                     .levels = plane_at(layout_.levels, shape_.n, shape_.m),
                     .verdicts = at<residue::Verdict>(layout_.verdicts),
                     .repairs = at<residue::Entry>(layout_.repairs),
                     .counters = at<residue::Counters>(layout_.counters)} {}

  [[nodiscard]] const plan::ResidueShape& shape() const { return shape_; }

  /// The host's wait would leave the device idle, so unless the device finds any doubt it goes on to split the first
  /// of the `likely` panels at the lowest level.
  std::vector<residue::Verdict> certify(const residue::Criteria& criteria, const plan::PanelLayout& likely) {
    const residue::Bytes bytes = shape_.kernel.bytes;
    const residue::Survey a = survey_of(a_, layout_.tallies_a, layout_.scales_a, layout_.sample_a);
    const residue::Survey b = survey_of(b_, layout_.tallies_b, layout_.scales_b, layout_.sample_b);
    kernels_.survey(a, b, bytes, certificate_.counters);
    kernels_.multiply(
        {a.sample, b.sample, certificate_.levels, {}, bytes, at<std::int32_t>(layout_.sums), certificate_.counters});
    kernels_.certify(criteria, certificate_);
    const std::unique_ptr<Event> judged = queue_.record();
    residue::Splitting head_start = splitting(false, likely, 0, 0);
    head_start.unless_doubted = certificate_.counters;
    kernels_.split(head_start, residue::splitter(shape_.type, 0, bytes));

    std::vector<residue::Verdict> verdicts(1 + certificate_.levels.plane_bytes() / (residue::kTile * residue::kTile));
    SideQueue side(station_);
    side->wait(*judged);
    side->copy({verdicts.data(), certificate_.counters, std::ssize(verdicts) * Index{sizeof(residue::Verdict)}});
    side.hand_back();
    residue::Counters counters{};
    std::memcpy(&counters, verdicts.data(), sizeof counters);
    if (counters.doubts == 0) head_start_ = likely;
    verdicts.erase(verdicts.begin());
    return verdicts;
  }

  void multiply(const plan::Ruling& ruling) {
    const plan::PanelLayout& panels = ruling.panels;
    const residue::Splitter& splitter = residue::splitter(shape_.type, ruling.level, shape_.kernel.bytes);
    residue::ByteProduct step{.folding{.planes_each = parts_of(shape_.type) * residue::products_of(panels.halvings)},
                              .bytes = shape_.kernel.bytes,
                              .sums = at<std::int32_t>(panels.sums),
                              .counters = certificate_.counters};
    std::ranges::copy(splitter.moduli, step.folding.moduli);

    for (Index row = 0; row < shape_.m; row += panels.m) {
      const residue::Splitting a = splitting(false, panels, ruling.level, row);
      if (row > 0 || ruling.level > 0 || head_start_ != panels) kernels_.split(a, splitter);
      for (Index col = 0; col < shape_.n; col += panels.n) {
        const residue::Splitting b = splitting(true, panels, ruling.level, col);
        if (row == 0 || panels.n < shape_.n) kernels_.split(b, splitter);
        step.a = a.to;
        step.b = b.to;
        step.product = {at<std::uint8_t>(panels.product), a.to.count, b.to.lines, a.to.lines};
        kernels_.multiply(step);
        kernels_.join({step.product, {static_cast<std::int32_t>(row), static_cast<std::int32_t>(col)}, panels.halvings},
                      residue::joiner(shape_.type, ruling.level), certificate_, c_);
      }
    }
    if (ruling.repairs > 0) kernels_.repair(a_, b_, certificate_.repairs, ruling.repairs, c_);
  }

 private:
  template <class T>
  [[nodiscard]] T* at(Index offset) const {
    return reinterpret_cast<T*>(scratch_ + offset);
  }

  [[nodiscard]] Planes plane_at(Index offset, Index lines, Index length) const {
    return Planes::padded(at<std::uint8_t>(offset), 1, lines, length);
  }

  [[nodiscard]] residue::Splitting splitting(bool is_b, const plan::PanelLayout& panels, int level, Index first) const {
    const residue::Lines& all = is_b ? b_ : a_;
    const residue::Lines lines = all.slice(first, std::min(is_b ? panels.n : panels.m, all.count - first));
    return {.lines = lines,
            .scales = (is_b ? certificate_.b : certificate_.a) + first,
            .to = Planes::padded(at<std::uint8_t>(is_b ? panels.b : panels.a), residue::planes_at(level, shape_.type),
                                 lines.count, lines.depth, panels.halvings),
            .bytes = shape_.kernel.bytes,
            .halvings = panels.halvings,
            .is_b = is_b};
  }

  [[nodiscard]] residue::Survey survey_of(const residue::Lines& lines, Index tallies, Index scales,
                                          Index sample) const {
    return {lines, at<residue::Tally>(tallies), at<residue::Scale>(scales),
            plane_at(sample, lines.count, residue::Sample::of_depth(shape_.k).length(shape_.k))};
  }

  Station& station_;
  Queue& queue_;
  residue::Kernels& kernels_;
  char* scratch_;
  residue::Lines a_;
  residue::Lines b_;
  residue::Output c_;
  plan::ResidueShape shape_;
  plan::CertificateLayout layout_;
  residue::Certificate certificate_;
  std::optional<plan::Panels> head_start_;  ///< Those whose first is split already, at the lowest level.
};

}  // namespace

void run_residue_route(const Resources& resources, const Product& product, const plan::Share& share, Report& report) {
  const plan::Plan& plan = share.plan;
  Queue& queue = resources.queue;
  ResidueProduct steps(resources, product, plan);
  const plan::ResidueShape& shape = steps.shape();
  const Index scratch = plan.workspace.bytes - plan.workspace.residue;
  const residue::Criteria criteria = residue::make_criteria(shape.type, shape.k, product.alpha);
  const auto ruling = plan::rule(steps.certify(criteria, plan::fit_panels(shape, 0, scratch, share.rates)), criteria,
                                 shape, scratch, share.rates, plan.reason == plan::Reason::residue_requested);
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
  report.moduli = std::max(report.moduli, residue::moduli_at(ruling->level, shape.type));
  report.refused_entries += ruling->refused_entries;
}

}  // namespace anygemm::engine
