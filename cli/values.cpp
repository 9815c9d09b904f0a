#include "values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "core/types.hpp"
#include "failure.hpp"
#include "scanning.hpp"

namespace anygemm::cli {
namespace {

// The words for an enum's values, in their order.
constexpr std::array kInterfaceWords{"c++", "c", "fortran", "blas", "cublas"};
constexpr std::array kMemoryWords{"pageable", "pinned", "managed", "device"};
constexpr std::array kSubjectWords{"vendor", "anygemm", "read-back"};
constexpr std::array kModelWords{"cuda", "hip", "openacc", "openmp-target", "openmp-cpu", "serial"};

// Keeps every count of bytes well inside 64 bits.
constexpr Index kMostEntries = Index{1} << 48;
constexpr Index kMostRanks = Index{1} << 20;

struct Term {
  double value;
  bool imaginary;
};

std::optional<Term> take_term(std::string_view& rest) {
  const bool negative = take(rest, "-");
  if (!negative) take(rest, "+");
  const std::optional<double> number = take_unsigned<double>(rest);
  const bool times = number && take(rest, "*");
  const bool imaginary = take(rest, "im") || take(rest, "i") || take(rest, "j");
  if (!imaginary && (times || !number)) return {};
  return Term{negative ? -number.value_or(1) : number.value_or(1), imaginary};
}

std::optional<Scalar> read_scalar(std::string_view rest) {
  const bool bracketed = take(rest, "(");
  const std::optional<Term> first = take_term(rest);
  if (!first) return {};
  Scalar result = first->imaginary ? Scalar(0, first->value) : Scalar(first->value);

  // Without brackets, "1,5" could be one and a half.
  const bool pair = bracketed && take(rest, ",");
  if (pair || rest.starts_with('+') || rest.starts_with('-')) {
    const std::optional<Term> second = take_term(rest);
    if (!second || first->imaginary || second->imaginary == pair) return {};
    result.imag(second->value);
  }
  if ((bracketed && !take(rest, ")")) || !rest.empty()) return {};
  return result;
}

/// Numbers of at least 1 between separators. Anything else in `text` makes it empty.
std::vector<Index> read_sizes(std::string_view text, std::string_view separator) {
  const std::string lower = lower_case(text);
  std::string_view rest = lower;
  std::vector<Index> sizes{take_unsigned<Index>(rest).value_or(0)};
  while (take(rest, separator)) sizes.push_back(take_unsigned<Index>(rest).value_or(0));
  if (!rest.empty() || std::ranges::min(sizes) < 1) sizes.clear();
  return sizes;
}

std::string word_in(std::string_view text) { return lower_case(trimmed(text)); }

/// The position of `text` among `words`.
template <class Choice>
Choice parse_choice(std::string_view text, std::span<const char* const> words, const char* flag) {
  std::string word = word_in(text);
  std::ranges::replace(word, '_', '-');
  if (const auto known = std::ranges::find(words, word); known != words.end())
    return static_cast<Choice>(known - words.begin());
  throw Failure(Exit::usage, fmt::format("{}: '{}' is not one of {}", flag, text, fmt::join(words, ", ")));
}

Memory parse_memory(std::string_view text, const std::vector<Memory>& kinds) {
  std::vector<const char*> words(kinds.size());
  std::ranges::transform(kinds, words.begin(), [](Memory kind) { return word_for(kind); });
  return kinds[parse_choice<std::size_t>(text, words, "--operands")];
}

}  // namespace

Transpositions parse_transpositions(std::string_view text) {
  const std::string letters = word_in(text);
  if (letters.size() != 2 || letters.find_first_not_of("ntc") != std::string::npos) {
    throw Failure(Exit::usage,
                  fmt::format("--trans: '{}' is not two of N, T and C, for A and for B, such as NN or TN", text));
  }
  return {static_cast<char>(std::toupper(letters[0])), static_cast<char>(std::toupper(letters[1]))};
}

Extent parse_shape(std::string_view text) {
  std::vector<Index> sizes = read_sizes(text, "x");
  if (sizes.size() == 1) sizes.resize(3, Index{sizes[0]});
  if (sizes.size() != 3) {
    throw Failure(Exit::usage, fmt::format("'{}' is not a shape: give N or MxNxK, each at least 1, such as 4096 or "
                                           "1000x2000x64",
                                           text));
  }
  const Extent size{sizes[0], sizes[1], sizes[2], 1};
  check_size(size);
  return size;
}

void check_size(const Extent& size) {
  std::array sides{size.m, size.n, size.k};
  std::ranges::sort(sides);
  if (sides[2] > kMostEntries / sides[1] / size.batch) {
    throw Failure(Exit::usage, fmt::format("an operand of {} would have more than 2^48 entries", format_shape(size)));
  }
}

std::string format_shape(const Extent& size) { return fmt::format("{}x{}x{}", size.m, size.n, size.k); }

GridShape parse_grid(std::string_view text) {
  const std::vector<Index> sides = read_sizes(text, "x");
  if (sides.size() != 2 || sides[0] > kMostRanks / sides[1]) {
    throw Failure(Exit::usage,
                  fmt::format("--grid: '{}' is not PxQ with 1 to {} ranks, such as 2x1", text, kMostRanks));
  }
  return {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
}

std::string format_grid(const GridShape& grid) { return fmt::format("{}x{}", grid.rows, grid.cols); }

Blocks parse_blocks(std::string_view text) {
  if (word_in(text) == "block") return {};
  const std::vector<Index> sizes = read_sizes(word_in(text) == "cyclic" ? "1" : text, "/");
  if (sizes.size() == 1) return {sizes[0], sizes[0], sizes[0]};
  if (sizes.size() == 3) return {sizes[0], sizes[1], sizes[2]};
  throw Failure(Exit::usage, fmt::format("--blocks: '{}' is not cyclic, block, a size such as 64, or sizes along m, n "
                                         "and k such as 2048/1024/2048",
                                         text));
}

std::string format_blocks(const Blocks& blocks) {
  const auto [m, n, k] = blocks;
  if (m != n || m != k) return fmt::format("{}/{}/{}", m, n, k);
  if (m == 0) return "block";
  return m == 1 ? "cyclic" : std::to_string(m);
}

Type parse_type(std::string_view text) {
  constexpr std::array<std::pair<Type, std::string_view>, 7> kShortNames{{{Type::f32, "s"},
                                                                          {Type::f64, "d"},
                                                                          {Type::c64, "c"},
                                                                          {Type::c128, "z"},
                                                                          {Type::f16, "h"},
                                                                          {Type::bf16, "bf16"},
                                                                          {Type::i8, "i8"}}};
  const std::string name = word_in(text);
  std::string choices;
  for (const auto& [type, short_name] : kShortNames) {
    if (name == short_name || name == name_of(type)) return type;
    choices += fmt::format("{}{} ({})", choices.empty() ? "" : ", ", name_of(type), short_name);
  }
  throw Failure(Exit::usage, fmt::format("--type: '{}' is not one of {}", text, choices));
}

Interface parse_interface(std::string_view text) { return parse_choice<Interface>(text, kInterfaceWords, "--through"); }

const char* word_for(Interface interface) { return kInterfaceWords.at(static_cast<std::size_t>(interface)); }

Memory parse_bench_memory(std::string_view text) {
  return parse_memory(text, {Memory::device, Memory::pageable, Memory::pinned});
}

Placement parse_memories(std::string_view text) {
  const std::vector<std::string_view> words = split(text, ',');
  if (words.size() != 1 && words.size() != 3) {
    throw Failure(Exit::usage, fmt::format("--operands: '{}' is neither one kind of memory nor one each for A, B and "
                                           "C, such as pageable,pinned,device",
                                           text));
  }
  const auto at = [&](std::size_t operand) {
    return parse_memory(words[operand % words.size()],
                        {Memory::device, Memory::pageable, Memory::pinned, Memory::managed});
  };
  return {at(0), at(1), at(2)};
}

const char* word_for(Memory memory) { return kMemoryWords.at(static_cast<std::size_t>(memory)); }

Subject parse_subject(std::string_view text) { return parse_choice<Subject>(text, kSubjectWords, "--only"); }
const char* word_for(Subject subject) { return kSubjectWords.at(static_cast<std::size_t>(subject)); }

Model parse_model(std::string_view text) { return parse_choice<Model>(text, kModelWords, "--model"); }
const char* word_for(Model model) { return kModelWords.at(static_cast<std::size_t>(model)); }

std::string parse_chip(std::string_view text) {
  const std::string lower = word_in(text);
  std::string_view rest = lower;
  if (consume(rest, "gfx")) {
    if (parse_natural(rest, 16) >= 0x100) return fmt::format("gfx{}", rest);
  } else {
    for (const char* prefix : {"sm_", "sm", "cc"}) consume(rest, prefix);
    std::string digits(rest);
    std::erase(digits, '.');
    if (const auto number = parse_natural(digits); number >= 30 && number < 1000) return fmt::format("sm_{}", *number);
  }
  throw Failure(Exit::usage, fmt::format("--arch: '{}' is not a chip, such as sm_90 or gfx90a", text));
}

double parse_number(std::string_view text, std::string_view flag, const Range& range) {
  std::string_view rest = text;
  take(rest, "+");
  const double number = take_unsigned<double>(rest).value_or(NAN);
  if (rest.empty() && number >= range.least && number <= range.most && (!range.whole || number == std::trunc(number)))
    return number;
  throw Failure(Exit::usage, fmt::format("{}: '{}' is not a {} from {} to {}", flag, text,
                                         range.whole ? "whole number" : "number", range.least, range.most));
}

Scalar parse_scalar(std::string_view text, std::string_view flag) {
  std::string number = lower_case(text);
  std::ranges::replace(number, 'd', 'e');  // Fortran's exponent.
  if (const std::optional<Scalar> scalar = read_scalar(number)) return *scalar;
  throw Failure(Exit::usage, fmt::format("{}: '{}' is not a number in the range of a double, such as 2, -1.5e-3, 2-4i "
                                         "or '(2,-4)'",
                                         flag, text));
}

}  // namespace anygemm::cli
