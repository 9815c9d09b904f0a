// Products that go to cuBLASLt with a kept choice of kernel.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "support/buffer.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

constexpr Index kBytes = 16 * kMiB;

/// Numbers near 1 in every type, whose sums show the order of their terms.
std::vector<std::uint16_t> noise(std::mt19937& random) {
  std::vector<std::uint16_t> words(kBytes / 2);
  std::ranges::generate(words, [&] { return (random() & 0x80ff) | 0x3f00; });
  return words;
}

/// Its operands start up to two entries into `inputs`, and C has no data yet.
Product draw_product(std::mt19937& random, Type type, std::byte* inputs) {
  const auto side = [&] { return 1 + static_cast<Index>(random() % (4U << random() % 8)); };
  if (type == Type::i8) {
    const Index k = round_up(side(), kInt8Alignment);
    const Matrix a{inputs, type, side(), k, k, true};
    const Matrix b{inputs, type, k, side(), k};
    return {-2, a, b, static_cast<double>(random() % 2), {nullptr, Type::i32, a.rows, b.cols, a.rows}};
  }
  const Index k = side();
  const auto operand = [&](Index rows, Index cols) {
    Matrix x{inputs + random() % 3 * size_of(type), type, rows, cols, 0, random() % 2 == 0};
    x.conjugated = x.row_major && is_complex(type) && random() % 2 == 0;
    x.ld = run_length(x) + static_cast<Index>(random() % 2);
    return x;
  };
  const Matrix a = operand(side(), k);
  const Matrix b = operand(k, side());
  return {-2, a, b, random() % 2 == 0 ? 0 : 0.5, {nullptr, output_of(type), a.rows, b.cols, a.rows}};
}

// Equal bits mean the same kernel, and so the same accuracy.
TEST(Recipes, GiveTheBitsOfCublasTheFirstTimeAndAgain) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp, cert-msc32-c)
  const Buffer inputs(Memory::device, kBytes);
  const Buffer result(Memory::device, kBytes);
  inputs.write(noise(random).data());
  const auto queue = home_device().open_queue({});
  for (const Type type : {Type::f32, Type::f64, Type::c64, Type::c128, Type::f16, Type::bf16, Type::i8}) {
    for (int trial = 0; trial < 100; ++trial) {
      Product product = draw_product(random, type, inputs.data());
      product.c.data = result.data();
      const auto bits_by = [&](void (Queue::*routine)(const Product&)) {
        std::vector<std::byte> bits(span_bytes(product.c));
        queue->copy({result.data(), inputs.data(), std::ssize(bits)});
        ((*queue).*routine)(product);
        queue->finish();
        result.read(bits.data(), 0, std::ssize(bits));
        return bits;
      };
      const std::vector<std::byte> expected = bits_by(&Queue::gemm);
      for (int call = 0; call < 2; ++call) {
        EXPECT_TRUE(bits_by(&Queue::quick_gemm) == expected) << describe_operands(product.a, product.b, product.c);
      }
    }
  }
}

}  // namespace
}  // namespace anygemm::test
