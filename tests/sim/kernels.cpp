#include "sim/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "sim/byte_product.hpp"
#include "sim/violation.hpp"

namespace anygemm::residue {
namespace {

using sim::DeviceMemory;
using sim::require;

/// What the widest load and the tensor memory accelerator need.
constexpr Index kPlaneAlignment = 16;

// Each `reach` checks an argument and gives it pointers that the host can follow.

Lines reach(const DeviceMemory& memory, Lines lines) {
  require(lines.count >= 1 && lines.depth >= 1 && lines.depth <= kMaxDepth, "lines are empty or too deep");
  require(lines.line_stride == 1 || lines.depth_stride == 1, "lines have no unit stride");
  const Index element = size_of(lines.type);
  const Index last = (lines.count - 1) * lines.line_stride + (lines.depth - 1) * lines.depth_stride;
  lines.data = memory.bytes(lines.data, (last + 1) * element, element);
  return lines;
}

Planes reach(const DeviceMemory& memory, Planes planes) {
  require(planes.bytes() > 0 && planes.lines % kTile == 0 && planes.length % kTile == 0, "planes are not whole tiles");
  planes.data = memory.array(planes.data, planes.bytes(), kPlaneAlignment);
  return planes;
}

bool has_shape(const Planes& planes, int count, Index lines, Index length, int halvings = 0) {
  const Planes wanted = Planes::padded(nullptr, count, lines, length, halvings);
  return planes.count == wanted.count && planes.lines == wanted.lines && planes.length == wanted.length;
}

std::uint32_t& word_at(const Planes& planes, Index plane, Index line, Index byte) {
  return *reinterpret_cast<std::uint32_t*>(planes.data + (plane * planes.lines + line) * planes.length + byte);
}

Index tile_count(const Certificate& certificate) { return certificate.levels.plane_bytes() / (kTile * kTile); }

Certificate reach(const DeviceMemory& memory, Certificate certificate) {
  require(has_shape(certificate.levels, 1, certificate.n, certificate.m), "the levels do not fit the product");
  certificate.a = memory.array(certificate.a, certificate.m);
  certificate.b = memory.array(certificate.b, certificate.n);
  certificate.levels = reach(memory, certificate.levels);
  certificate.verdicts = memory.array(certificate.verdicts, tile_count(certificate));
  certificate.repairs = memory.array(certificate.repairs, tile_count(certificate) * kMaxRepairs);
  certificate.counters = memory.array(certificate.counters, 1);
  return certificate;
}

Output reach(const DeviceMemory& memory, Output c, Index m, Index n) {
  require(c.ld >= m, "the output has a short leading dimension");
  const Index element = size_of(c.type);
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
    for (Index i = 0; i < lines.depth; ++i) tally.add({lines.at<T>(line, i)});
    scales[line] = tally.finish(lines.depth, kParts<T>);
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
void split_entry(T x, Index position, const Scale& scale, const Splitter& splitter, const auto& store) {
  Biased<Words> integers[kParts<T>];
  to_integers<Words>(x, position, scale.factor(splitter.radius), integers);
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
  split_entry<Words>(T{}, 0, Scale{}, splitter, [&](int plane, std::uint8_t zero) {
    std::memset(to.data + plane * to.plane_bytes(), zero, to.plane_bytes());
  });
  const Index plane_bytes = to.plane_bytes();
  for (Index line = 0; line < lines.count; ++line) {
    for (Index i = 0; i < lines.depth; ++i) {
      std::uint8_t* first = to.data + line * to.length + i;
      split_entry<Words>(lines.at<T>(line, i), i, scales[line], splitter,
                         [=](int plane, std::uint8_t byte) { first[plane * plane_bytes] = byte; });
    }
  }
}

/// The planes that `halved` stands for, with room for their bytes.
Planes unhalved(const Planes& halved, int halvings, std::vector<std::uint32_t>& words) {
  Planes whole{nullptr, halved.count / products_of(halvings), halved.lines << halvings, halved.length << halvings};
  words.resize(whole.bytes() / 4);
  whole.data = reinterpret_cast<std::uint8_t*>(words.data());
  return whole;
}

template <int Halvings>
void spread_planes(const Planes& from, const Splitting& job, const Splitter& splitter) {
  constexpr Index kSide = 1 << Halvings;
  std::memset(job.to.data, 0, job.to.bytes());
  for (int plane = 0; plane < from.count; ++plane) {
    const Strassen strassen(splitter.moduli[plane / parts_of(job.lines.type)].value);
    for (Index line = 0; line * kSide < job.lines.count; ++line) {
      for (Index byte = 0; byte < job.to.length; byte += 4) {
        const auto square = Square<Halvings>::read([&](int row, int col) {
          return word_at(from, plane, line * kSide + (job.is_b ? col : row), byte * kSide + 4 * (job.is_b ? row : col));
        });
        strassen.spread(square, [&](int factor, std::uint32_t word) {
          const int product = product_of_factor(Halvings, factor, job.is_b);
          word_at(job.to, plane * products_of(Halvings) + product, line, byte) = word;
        });
      }
    }
  }
}

template <class T>
void split_operand(const Splitting& job, const Splitter& splitter) {
  require(has_shape(job.to, splitter.count * kParts<T>, job.lines.count, job.lines.depth, job.halvings),
          "split: the planes do not fit");
  require(job.halvings == 0 || job.bytes == Bytes::unsigned_bytes, "split: signed bytes cannot be halved");
  const auto run = splitter.words == 2 ? split_lines<2, T> : split_lines<3, T>;
  if (job.halvings == 0) return run(job.lines, job.scales, splitter, job.to);
  std::vector<std::uint32_t> words;
  const Planes whole = unhalved(job.to, job.halvings, words);
  run(job.lines, job.scales, splitter, whole);
  visit_halvings(job.halvings, [&](auto halvings) { spread_planes<halvings>(whole, job, splitter); });
}

/// Fills the first `cols` columns of `to`.
template <int Halvings>
void gather_planes(const Planes& from, const Joiner& joiner, const Planes& to, Index cols) {
  constexpr Index kSide = 1 << Halvings;
  for (int plane = 0; plane < to.count; ++plane) {
    const Strassen strassen(joiner.moduli[plane * joiner.count / to.count]);
    for (Index col = 0; col * kSide < cols; ++col) {
      for (Index row = 0; row < from.length; row += 4) {
        std::array<std::uint32_t, products_of(Halvings)> products{};
        for (int i = 0; i < std::ssize(products); ++i)
          products[i] = word_at(from, plane * std::ssize(products) + i, col, row);
        strassen.gather<Halvings>(products.data()).write([&](int down, int across, std::uint32_t word) {
          std::uint8_t* column = to.data + (plane * to.lines + col * kSide + across) * to.length;
          for (int e = 0; e < 4; ++e) column[(row + e) * kSide + down] = word >> 8 * e;
        });
      }
    }
  }
}

void certify_entries(const Criteria& criteria, const Certificate& certificate) {
  for (Index first_col = 0; first_col < certificate.n; first_col += kTile) {
    for (Index first_row = 0; first_row < certificate.m; first_row += kTile) {
      Verdict& verdict = certificate.verdicts[certificate.tile_of(first_row, first_col)] = {};
      for (Index col = first_col; col < std::min(certificate.n, first_col + kTile); ++col) {
        for (Index row = first_row; row < std::min(certificate.m, first_row + kTile); ++row) {
          std::uint8_t& level = certificate.level_of(row, col);
          level = criteria.judge(level, certificate.a[row], certificate.b[col], verdict);
        }
      }
      if (!criteria.is_plain(verdict, certificate.entries_from(first_row, first_col))) ++certificate.counters->doubts;
    }
  }
}

/// The entry whose residues lie at `first`, a plane apart.
template <class T>
T join_entry(const std::uint8_t* first, Index plane_bytes, const Joiner& joiner, double quantum) {
  Split sum[kParts<T>] = {};
  for (int t = 0; t < joiner.count; ++t) {
    std::uint32_t bytes[kParts<T>];
    for (int part = 0; part < kParts<T>; ++part) bytes[part] = first[(t * kParts<T> + part) * plane_bytes];
    joiner.add(t, bytes, sum);
  }
  return joiner.entry<T>(sum, quantum);
}

template <class T>
void join_panel(const Panel& panel, const Joiner& joiner, const Certificate& certificate, const Output& c) {
  const Entry origin = panel.origin;
  const Index unit = kTile << panel.halvings;
  const Index rows = panel.residues.length << panel.halvings;
  const Index cols = panel.residues.lines << panel.halvings;
  require(panel.residues.count == joiner.count * kParts<T> * products_of(panel.halvings),
          "join: the planes do not fit the moduli");
  require(origin.row >= 0 && origin.col >= 0 && origin.row % unit == 0 && origin.col % unit == 0 &&
              origin.row + rows <= round_up(certificate.m, unit) && origin.col + cols <= round_up(certificate.n, unit),
          "join: the panel is not whole tiles of C");
  const auto row_end = static_cast<std::int32_t>(std::min(certificate.m, origin.row + rows));
  const auto col_end = static_cast<std::int32_t>(std::min(certificate.n, origin.col + cols));
  std::vector<std::uint32_t> words;
  const Planes residues = panel.halvings == 0 ? panel.residues : unhalved(panel.residues, panel.halvings, words);
  visit_halvings(panel.halvings, [&](auto halvings) {
    if constexpr (halvings > 0) gather_planes<halvings>(panel.residues, joiner, residues, col_end - origin.col);
  });

  // Backwards, so that nothing comes to rely on sorted repairs.
  for (std::int32_t col = col_end - 1; col >= origin.col; --col) {
    for (std::int32_t row = row_end - 1; row >= origin.row; --row) {
      if (certificate.verdicts[certificate.tile_of(row, col)].failures[joiner.level] > kMaxRepairs) continue;
      if (certificate.level_of(row, col) > joiner.level) {
        require(certificate.counters->repairs < tile_count(certificate) * kMaxRepairs, "join: too many repairs");
        certificate.repairs[certificate.counters->repairs++] = {row, col};
        continue;
      }
      const std::uint8_t* first = residues.data + (col - origin.col) * residues.length + (row - origin.row);
      const double quantum = certificate.a[row].quantum(joiner.radius) * certificate.b[col].quantum(joiner.radius);
      c.write(row, col, join_entry<T>(first, residues.plane_bytes(), joiner, quantum));
    }
  }
}

template <class T>
void repair_entries(const Lines& a, const Lines& b, std::span<const Entry> entries, const Output& c) {
  require(a.depth == b.depth && a.type == c.type && b.type == c.type, "repair: the operands do not fit");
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

  void survey(const Survey& a, const Survey& b, Bytes /*bytes*/, Counters* counters) override {
    launch_for(a.lines.type, [=]<class T>(const DeviceMemory& memory, T) {
      *memory.array(counters, 1) = {};
      for (const auto& [lines, tallies, scales, sample] : {a, b}) {
        spoil(memory, tallies, lines.count * kTalliesPerLine);
        measure_lines<T>(reach(memory, lines), memory.array(scales, lines.count));
        sample_lines<T>(reach(memory, lines), memory.array(scales, lines.count), reach(memory, sample));
      }
    });
  }

  void split(const Splitting& splitting, const Splitter& splitter) override {
    launch_for(splitting.lines.type, [=]<class T>(const DeviceMemory& memory, T) {
      Splitting job = splitting;
      if (job.unless_doubted != nullptr && memory.array(job.unless_doubted, 1)->doubts > 0) return;
      job.lines = reach(memory, job.lines);
      job.scales = memory.array(job.scales, job.lines.count);
      job.to = reach(memory, job.to);
      split_operand<T>(job, splitter);
    });
  }

  void multiply(const ByteProduct& product) override {
    const Planes& a = product.a;
    require(has_shape(product.b, a.count, product.product.lines, a.length) && a.length <= kMaxDepth &&
                has_shape(product.product, a.count, product.b.lines, a.lines),
            "multiply: the planes do not fit");
    require(a.count <= std::max(1, product.folding.planes_each * kMaxModuli), "multiply: there are too many planes");
    const bool is_signed = product.bytes == Bytes::signed_bytes;
    require(is_signed || sim::simulated_devices()[stream_->device].architecture == 90,
            "multiply: only Hopper multiplies unsigned bytes");
    sim::Machine::instance().launch(stream_, [=](const DeviceMemory& memory) {
      require(memory.array(product.counters, 1)->for_the_kernel == 0, "multiply: its counter is not clear");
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
    launch_for(c.type, [=]<class T>(const DeviceMemory& memory, T) {
      join_panel<T>({reach(memory, panel.residues), panel.origin, panel.halvings}, joiner, reach(memory, certificate),
                    reach(memory, c, certificate.m, certificate.n));
    });
  }

  void repair(const Lines& a, const Lines& b, const Entry* entries, Index count, const Output& c) override {
    launch_for(c.type, [=]<class T>(const DeviceMemory& memory, T) {
      repair_entries<T>(reach(memory, a), reach(memory, b), std::span(memory.array(entries, count), count),
                        reach(memory, c, a.count, b.count));
    });
  }

 private:
  /// Queues `kernel(memory, T{})` for the scalar type T of `type`.
  void launch_for(Type type, const auto& kernel) {
    sim::Machine::instance().launch(
        stream_, [=](const DeviceMemory& memory) { visit_blas_type(type, [&](auto zero) { kernel(memory, zero); }); });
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
