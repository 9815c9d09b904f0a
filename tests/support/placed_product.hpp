#pragma once

#include <gtest/gtest.h>

#include "anygemm/anygemm.hpp"
#include "support/buffer.hpp"
#include "support/exact_product.hpp"

namespace anygemm::test {

/// The operands of an `ExactProduct`, which must outlive this, in the memory that its case names.
class PlacedProduct {
 public:
  explicit PlacedProduct(const ExactProduct& exact);

  [[nodiscard]] Matrix a() const { return exact_->a.at(a_.data()); }
  [[nodiscard]] Matrix b() const { return exact_->b.at(b_.data()); }
  [[nodiscard]] Matrix c() const { return exact_->c.at(c_.data()); }

  Report run(const Context& context, const CallOptions& call = {}) const;

  /// Queues copies that turn this into `source`, a product of the same layout.
  void become(const PlacedProduct& source, Queue& queue);

  [[nodiscard]] testing::AssertionResult is_right() const { return c_holds(exact_->result); }
  [[nodiscard]] testing::AssertionResult is_untouched() const { return c_holds(exact_->c); }

 private:
  [[nodiscard]] testing::AssertionResult c_holds(const Image& expected) const;

  const ExactProduct* exact_;
  Buffer a_;
  Buffer b_;
  Buffer c_;
};

/// Runs a product, and expects the exact result by `route`, from a GPU if the context always offloads.
Report expect_exact(const Context& context, const ExactProduct& exact, Route route);
Report expect_exact(const Context& context, const Case& spec, Route route);

}  // namespace anygemm::test
