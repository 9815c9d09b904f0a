// Checking a small call and finding its line in the ledger would add half to its time. But programs repeat a few
// shapes, and a call that has the letters and sizes of an earlier one is as valid, as small, and belongs to the same
// line.
#pragma once

#include <cstddef>
#include <cstdint>

#include "dropin/blas/arguments.hpp"
#include "dropin/ledger_book.hpp"

namespace anygemm::dropin::blas {

/// A call's letters and sizes as they came, and whether it reads C. The thread must have a page.
class Likeness {
 public:
  Likeness(const Symbol::Binding& binding, const Call& call, auto... arguments) : binding_(binding) {
    (take(arguments), ...);
    add(call.reads_c() ? 1 : 0);
  }

  void set_precedent(Line& line, double volume) const {
    if (all_.count == all_.list.size() && slot() == 0) {
      all_.count = 0;
      all_.slots = {};
    }
    std::uint16_t& mine = slot();
    if (mine == 0) mine = ++all_.count;
    *(all_.latest = &all_.list[mine - 1]) = {&line, volume, &binding_, words_};
  }

  /// Whether it has counted the call, which need not be valid. If so, it only remains to pass the call on.
  [[nodiscard]] bool counts_by_precedent() const {
    // Loops repeat the latest call, and then need no hash.
    if (all_.latest == nullptr || !is_like(*all_.latest)) [[unlikely]] {
      const std::uint16_t mine = slot();
      if (mine == 0) return false;
      all_.latest = &all_.list[mine - 1];
    }
    Line& line = *all_.latest->line;
    if (line.calls.get() >= line.untimed_up_to) return false;
    line.count(all_.latest->volume);
    return true;
  }

 private:
  void take(const char* letter) { add(*letter); }
  void take(int enumerator) { add(enumerator); }
  void take(std::int64_t size) { add(value_of(size, binding_.wide)); }
  void take(const Integer* size) { add(value_of(size, binding_.wide)); }
  void take(const void* /*array or scalar*/) {}
  void take(double /*scalar*/) {}

  void add(std::int64_t word) { words_[count_++] = word; }

  [[nodiscard]] bool is_like(const Precedent& earlier) const {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < count_; ++i) {
      if (earlier.words[i] != words_[i]) return false;
    }
    return earlier.binding == &binding_;
  }

  [[nodiscard]] std::uint16_t& slot() const {
    std::uint64_t mix = reinterpret_cast<std::uintptr_t>(&binding_);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < count_; ++i) mix += static_cast<std::uint64_t>(words_[i]) << 6 * i;
    return all_.slots.find(mix, [&](std::size_t position) { return is_like(all_.list[position]); });
  }

  Precedents& all_ = this_threads_page->precedents;
  const Symbol::Binding& binding_;
  decltype(Precedent::words) words_{};
  std::size_t count_ = 0;
};

}  // namespace anygemm::dropin::blas
