#include "sim/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "sim/byte_product.hpp"
#include "sim/violation.hpp"

namespace anygemm::residue {
namespace {

using sim::DeviceMemory;
using sim::require;

/// What the widest load and the tensor memory accelerator need.
constexpr Index kPlaneAlignment = 16;

/// Calls `visit` with a zero of the scalar type that has `parts` parts.
void visit_parts(int parts, const auto& visit) {
  require(parts == 1 || parts == 2, "a scalar has one part or two");
  return parts == 1 ? visit(double{}) : visit(Complex<double>{});
}

// Each `reach` checks an argument and gives it pointers that the host can follow.

Lines reach(const DeviceMemory& memory, Lines lines) {
  require(lines.count >= 1 && lines.depth >= 1 && lines.depth <= kMaxDepth, "lines are empty or too deep");
  require(lines.line_stride == 1 || lines.depth_stride == 1, "lines have no unit stride");
  const Index element = lines.parts * Index{sizeof(double)};
  const Index last = (lines.count - 1) * lines.line_stride + (lines.depth - 1) * lines.depth_stride;
  lines.data = memory.bytes(lines.data, (last + 1) * element, element);
  return lines;
}

Planes reach(const DeviceMemory& memory, Planes planes) {
  require(planes.bytes() > 0 && planes.lines % kTile == 0 && planes.length % kTile == 0, "planes are not whole tiles");
  planes.data = memory.array(planes.data, planes.bytes(), kPlaneAlignment);
  return planes;
}

bool has_shape(const Planes& planes, int count, Index lines, Index length) {
  return planes.count == count && planes.lines == round_up(lines, kTile) && planes.length == round_up(length, kTile);
}

Index tile_count(const Certificate& certificate) { return certificate.levels.plane_bytes() / (kTile * kTile); }

Certificate reach(const DeviceMemory& memory, Certificate certificate) {
  require(has_shape(certificate.levels, 1, certificate.n, certificate.m), "the levels do not fit the product");
  certificate.a = memory.array(certificate.a, certificate.m);
  certificate.b = memory.array(certificate.b, certificate.n);
  certificate.levels = reach(memory, certificate.levels);
  certificate.verdicts = memory.array(certificate.verdicts, tile_count(certificate));
  certificate.repairs = memory.array(certificate.repairs, tile_count(certificate) * kMaxRepairs);
  certificate.repair_count = memory.array(certificate.repair_count, 1);
  return certificate;
}

Output reach(const DeviceMemory& memory, Output c, Index m, Index n) {
  require(c.ld >= m, "the output has a short leading dimension");
  const Index element = c.parts * Index{sizeof(double)};
  c.data = memory.bytes(c.data, ((n - 1) * c.ld + m) * element, element);
  return c;
}

/// A real kernel leaves rubbish in its scratch.
template <class T>
void spoil(const DeviceMemory& memory, T* scratch, Index count) {
  std::memset(memory.array(scratch, count), sim::kPoison, count * sizeof(T));
}

template <class T>
void measure_lines(const Lines& lines, Scale* scales) {
  for (Index line = 0; line < lines.count; ++line) {
    Tally tally{};
    for (Index i = 0; i < lines.depth; ++i) tally.add(lines.at<T>(line, i));
    scales[line] = tally.finish(lines.depth, lines.parts);
  }
}

template <class T>
void sample_lines(const Lines& lines, Scale* scales, const Planes& to) {
  const Sample sample = Sample::of_depth(lines.depth);
  const Index length = sample.length(lines.depth);
  require(has_shape(to, 1, lines.count, length), "sample: the plane does not fit the lines");
  std::memset(to.data, 0, to.bytes());
  for (Index line = 0; line < lines.count; ++line) {
    for (Index i = 0; i < length; ++i) {
      const T x = lines.at<T>(line, sample.position(i));
      to.data[line * to.length + i] = magnitude_byte(x, scales[line]);
      scales[line].faint += scales[line].faint_parts(x);
    }
  }
}

/// Calls `store(plane, byte)` for each residue of `x`.
template <int Words, class T>
void split_entry(T x, const Scale& scale, const Splitter& splitter, const auto& store) {
  Biased<Words> integers[kParts<T>];
  to_integers<Words>(x, scale, splitter.radius, integers);
  for (int t = 0; t < splitter.count; ++t) {
    std::uint32_t bytes[kParts<T>];
    splitter.split(t, integers, bytes);
    for (int part = 0; part < kParts<T>; ++part) {
      store(t * kParts<T> + part, static_cast<std::uint8_t>(bytes[part] ^ splitter.flip));
    }
  }
}

template <int Words, class T>
void split_lines(const Lines& lines, const Scale* scales, const Splitter& splitter, const Planes& to) {
  require(has_shape(to, splitter.count * lines.parts, lines.count, lines.depth), "split: the planes do not fit");
  split_entry<Words>(T{}, Scale{}, splitter, [&](int plane, std::uint8_t zero) {
    std::memset(to.data + plane * to.plane_bytes(), zero, to.plane_bytes());
  });
  const Index plane_bytes = to.plane_bytes();
  for (Index line = 0; line < lines.count; ++line) {
    for (Index i = 0; i < lines.depth; ++i) {
      std::uint8_t* first = to.data + line * to.length + i;
      split_entry<Words>(lines.at<T>(line, i), scales[line], splitter,
                         [=](int plane, std::uint8_t byte) { first[plane * plane_bytes] = byte; });
    }
  }
}

void certify_entries(const Criteria& criteria, const Certificate& certificate) {
  std::ranges::fill(std::span(certificate.verdicts, tile_count(certificate)), Verdict{});
  *certificate.repair_count = 0;
  for (Index col = 0; col < certificate.n; ++col) {
    for (Index row = 0; row < certificate.m; ++row) {
      std::uint8_t& level = certificate.level_of(row, col);
      level = criteria.judge(level, certificate.a[row], certificate.b[col],
                             certificate.verdicts[certificate.tile_of(row, col)]);
    }
  }
}

/// The integer whose residues lie at `first`, a plane apart.
template <class T>
T join_entry(const std::uint8_t* first, Index plane_bytes, const Joiner& joiner) {
  Split sum[kParts<T>] = {};
  for (int t = 0; t < joiner.count; ++t) {
    std::uint32_t bytes[kParts<T>];
    for (int part = 0; part < kParts<T>; ++part) bytes[part] = first[(t * kParts<T> + part) * plane_bytes];
    joiner.add(t, bytes, sum);
  }
  return make_scalar<T>(joiner.finish(sum[0]), joiner.finish(sum[kParts<T> - 1]));
}

template <class T>
void join_panel(const Panel& panel, const Joiner& joiner, const Certificate& certificate, const Output& c) {
  const auto& [residues, origin] = panel;
  require(residues.count == joiner.count * c.parts, "join: the planes do not fit the moduli");
  require(origin.row >= 0 && origin.col >= 0 && origin.row % kTile == 0 && origin.col % kTile == 0 &&
              origin.row + residues.length <= certificate.levels.length &&
              origin.col + residues.lines <= certificate.levels.lines,
          "join: the panel is not whole tiles of C");
  const auto row_end = static_cast<std::int32_t>(std::min(certificate.m, origin.row + residues.length));
  const auto col_end = static_cast<std::int32_t>(std::min(certificate.n, origin.col + residues.lines));
  // Backwards, so that nothing comes to rely on sorted repairs.
  for (std::int32_t col = col_end - 1; col >= origin.col; --col) {
    for (std::int32_t row = row_end - 1; row >= origin.row; --row) {
      if (certificate.verdicts[certificate.tile_of(row, col)].failures[joiner.level] > kMaxRepairs) continue;
      if (certificate.level_of(row, col) > joiner.level) {
        require(*certificate.repair_count < tile_count(certificate) * kMaxRepairs, "join: too many repairs");
        certificate.repairs[(*certificate.repair_count)++] = {row, col};
        continue;
      }
      const std::uint8_t* first = residues.data + (col - origin.col) * residues.length + (row - origin.row);
      const T joined = join_entry<T>(first, residues.plane_bytes(), joiner);
      c.write(row, col, unscale(joined, certificate.a[row], certificate.b[col], joiner.radius));
    }
  }
}

template <class T>
void repair_entries(const Lines& a, const Lines& b, std::span<const Entry> entries, const Output& c) {
  require(a.depth == b.depth && a.parts == c.parts && b.parts == c.parts, "repair: the operands do not fit");
  constexpr Index kLanes = 32;
  for (const auto [row, col] : entries) {
    require(row >= 0 && row < a.count && col >= 0 && col < b.count, "repair: an entry lies outside C");
    std::array<T, kLanes> sums{};
    for (Index i = 0; i < a.depth; ++i) sums[i % kLanes] = sums[i % kLanes] + a.at<T>(row, i) * b.at<T>(col, i);
    for (Index width = kLanes / 2; width > 0; width /= 2) {
      for (Index lane = 0; lane < width; ++lane) sums[lane] = sums[lane] + sums[lane + width];
    }
    c.write(row, col, sums[0]);
  }
}

class SimKernels final : public Kernels {
 public:
  explicit SimKernels(sim::StreamPtr stream) : stream_(std::move(stream)) {}

  void survey(const Survey& a, const Survey& b) override {
    launch_for(a.lines.parts, [=]<class T>(const DeviceMemory& memory, T) {
      for (const auto& [lines, tallies, scales, sample] : {a, b}) {
        spoil(memory, tallies, lines.count * kTalliesPerLine);
        measure_lines<T>(reach(memory, lines), memory.array(scales, lines.count));
        sample_lines<T>(reach(memory, lines), memory.array(scales, lines.count), reach(memory, sample));
      }
    });
  }

  void split(const Lines& lines, const Scale* scales, const Splitter& splitter, const Planes& to) override {
    launch_for(lines.parts, [=]<class T>(const DeviceMemory& memory, T) {
      const auto run = words_at(splitter.level) == 2 ? split_lines<2, T> : split_lines<3, T>;
      run(reach(memory, lines), memory.array(scales, lines.count), splitter, reach(memory, to));
    });
  }

  void multiply(const ByteProduct& product) override {
    const Planes& a = product.a;
    require(has_shape(product.b, a.count, product.product.lines, a.length) && a.length <= kMaxDepth &&
                has_shape(product.product, a.count, product.b.lines, a.lines),
            "multiply: the planes do not fit");
    require(a.count <= std::max(1, product.folding.parts * kMaxModuli), "multiply: there are too many planes");
    const bool is_signed = product.bytes == Bytes::signed_bytes;
    require(is_signed || sim::simulated_devices()[stream_->device].architecture == 90,
            "multiply: only Hopper multiplies unsigned bytes");
    sim::Machine::instance().launch(stream_, [=](const DeviceMemory& memory) {
      if (is_signed) spoil(memory, product.sums, product.product.plane_bytes());
      sim::multiply_bytes({reach(memory, product.a), reach(memory, product.b), reach(memory, product.product),
                           product.folding, product.bytes, nullptr});
    });
  }

  void certify(const Criteria& criteria, const Certificate& certificate) override {
    sim::Machine::instance().launch(
        stream_, [=](const DeviceMemory& memory) { certify_entries(criteria, reach(memory, certificate)); });
  }

  void join(const Panel& panel, const Joiner& joiner, const Certificate& certificate, const Output& c) override {
    launch_for(c.parts, [=]<class T>(const DeviceMemory& memory, T) {
      join_panel<T>({reach(memory, panel.residues), panel.origin}, joiner, reach(memory, certificate),
                    reach(memory, c, certificate.m, certificate.n));
    });
  }

  void repair(const Lines& a, const Lines& b, const Entry* entries, Index count, const Output& c) override {
    launch_for(c.parts, [=]<class T>(const DeviceMemory& memory, T) {
      repair_entries<T>(reach(memory, a), reach(memory, b), std::span(memory.array(entries, count), count),
                        reach(memory, c, a.count, b.count));
    });
  }

 private:
  /// Queues `kernel(memory, T{})` for the scalar type T that has `parts` parts.
  void launch_for(int parts, const auto& kernel) {
    sim::Machine::instance().launch(
        stream_, [=](const DeviceMemory& memory) { visit_parts(parts, [&](auto zero) { kernel(memory, zero); }); });
  }

  sim::StreamPtr stream_;
};

}  // namespace
}  // namespace anygemm::residue

namespace anygemm::sim {

std::unique_ptr<residue::Kernels> make_kernels(StreamPtr stream) {
  return std::make_unique<residue::SimKernels>(std::move(stream));
}

}  // namespace anygemm::sim
