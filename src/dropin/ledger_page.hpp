// One thread's part of the ledger. It has a fixed size and no pointer that a reader must follow, so under
// `anygemm run` it is a mapped file, and its counts outlive a process that is killed or leaves by `_exit`.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dropin/ledger.hpp"

namespace anygemm::dropin {

/// A number that one thread changes, with no locked instruction, while any other may read it.
template <class Number>
class Tally {
 public:
  [[nodiscard]] Number get() const { return value_.load(std::memory_order_acquire); }
  void set(Number value) { value_.store(value, std::memory_order_release); }
  Number add(Number more) {
    const Number sum = value_.load(std::memory_order_relaxed) + more;
    value_.store(sum, std::memory_order_relaxed);
    return sum;
  }

 private:
  std::atomic<Number> value_;
};

/// Text that is cut off to fit.
template <std::size_t kCapacity>
class Text {
 public:
  void set(std::string_view text) { size_ = static_cast<std::uint16_t>(text.copy(letters_.data(), kCapacity)); }
  [[nodiscard]] std::string_view get() const { return std::string_view(letters_.data(), kCapacity).substr(0, size_); }

 private:
  std::uint16_t size_;
  std::array<char, kCapacity> letters_;
};

/// A list that one thread appends to while any other may read it.
template <class Item, std::size_t kCapacity>
class Roll {
 public:
  [[nodiscard]] std::size_t size() const { return size_.get() < kCapacity ? size_.get() : kCapacity; }
  [[nodiscard]] bool full() const { return size() == kCapacity; }
  [[nodiscard]] const Item* begin() const { return items_.data(); }
  [[nodiscard]] const Item* end() const { return begin() + size(); }
  Item& operator[](std::size_t position) { return items_[position]; }
  const Item& operator[](std::size_t position) const { return items_[position]; }

  /// Readers see the item only after `fill` has set it. The list must not be full.
  template <class Fill>
  Item& append(const Fill& fill) {
    Item& item = items_[size()];
    fill(item);
    size_.set(size() + 1);
    return item;
  }

 private:
  Tally<std::size_t> size_;
  std::array<Item, kCapacity> items_;
};

/// A hash table of the positions in a list, which must be far shorter than the table.
class Slots {
 public:
  /// The slot with 1 plus the position that `is_wanted`; or else one with 0, where that belongs.
  template <class Test>
  std::uint16_t& find(std::uint64_t hash, const Test& is_wanted) {
    for (std::size_t at = hash * 0x9e37'79b9'7f4a'7c15 >> (64 - kBits);; at = (at + 1) % slots_.size()) {
      if (slots_[at] == 0 || is_wanted(slots_[at] - 1)) return slots_[at];
    }
  }

 private:
  static constexpr int kBits = 12;

  std::array<std::uint16_t, 1U << kBits> slots_;
};

/// How closely a line's shape describes its calls.
enum class Grain : std::uint8_t {
  exact,
  size_class,  ///< Each size is rounded up to a power of two.
  any,         ///< The sizes are zero.
};

/// What the calls of one line share, apart from their shape and reason.
struct Kind {
  Interface interface;
  Routine routine;
  std::uint8_t type;   ///< An `anygemm_type`.
  std::uint8_t route;  ///< An `anygemm_route`; unset for calls that were passed on.
  std::uint16_t gpus;
  bool reads_c;
  Grain grain;

  auto operator<=>(const Kind&) const = default;
};

/// The result is m x n. For trsm, k is the triangle's order.
struct Shape {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  std::int64_t batch;

  [[nodiscard]] double volume() const {
    return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) * static_cast<double>(batch);
  }
  auto operator<=>(const Shape&) const = default;
};

inline Shape shape_of(const Call& call) {
  return {call.c.rows, call.c.cols, call.depth(), call.c.batch > 1 ? call.c.batch : 1};
}

struct Key {
  Kind kind;
  Shape shape;
  const char* why;  ///< Only compared; readers take `Line::reason`.

  bool operator==(const Key&) const = default;
};

struct Line {
  Key key;
  Tally<std::int64_t> calls;
  std::int64_t untimed_up_to;  ///< The calls that are passed on need not be timed until there are so many.
  Tally<std::int64_t> nanoseconds;
  Tally<double> volume;  ///< The sum of m n k batch, or of this rank's shares of that.
  Tally<std::int64_t> bytes_moved;
  Tally<std::int64_t> refused_entries;
  Tally<std::int32_t> moduli;
  std::uint8_t reason;  ///< A position in `Page::reasons`.
  bool is_long;         ///< Whether its calls take so long that each is timed.

  void count(double its_volume) {
    calls.add(1);
    volume.add(its_volume);
  }
};

/// A call of the BLAS that was passed on without being weighed: see blas/likeness.hpp.
struct Precedent {
  Line* line;
  double volume;
  const void* binding;
  std::array<std::int64_t, 10> words;
};

/// When the list is full it starts afresh.
struct Precedents {
  Precedent* latest;
  std::uint16_t count;
  Slots slots;
  std::array<Precedent, 512> list;
};

/// An operand in host memory.
struct Array {
  std::uintptr_t address;
  std::int64_t rows;
  std::int64_t cols;
  anygemm_type type;

  auto operator<=>(const Array&) const = default;
};

struct Copies {
  Array array;
  std::int64_t times;  ///< The calls that copied it.
  std::int64_t bytes;
  std::int64_t latest;  ///< Orders the entries of a page by their last use.
};

struct Fault {
  anygemm_status status;
  Text<1000> message;
};

/// All zero at first.
struct Page {
  static constexpr std::size_t kLines = 1536;

  std::uint64_t process;  ///< Tells processes apart even where their ids repeat.
  std::int32_t rank;      ///< -1 outside an MPI job.
  Text<64> program;
  Tally<std::int64_t> failed_calls;
  Tally<std::int64_t> failed_checks;  ///< Those of them that ANYGEMM_VERIFY found wrong.
  std::int64_t copies_noted;
  Slots slots;  ///< For `lines`.
  Roll<Line, kLines> lines;
  Roll<Text<254>, 64> reasons;
  Roll<Copies, 128> copies;  ///< Rewritten in place: a reader may find a running thread's latest entry half done.
  Roll<Fault, 5> faults;
  Precedents precedents;  ///< Not for readers.

  /// Adds the line if it is new; a crowded page gives one of a coarser grain.
  Line& line_for(const Key& key);
  void note_copy(const Array& array, std::int64_t bytes);
  void note_fault(anygemm_status status, std::string_view message);

 private:
  std::uint16_t& slot_for(const Key& key);
  std::uint8_t reason_for(const char* why);
};

}  // namespace anygemm::dropin
