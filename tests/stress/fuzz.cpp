// `fuzz TRIALS [SEED]`: feeds each parser damaged copies of good input. It must accept them with a sound result, or
// refuse them with its own kind of error and a short message; and do either quickly.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "npy_header.hpp"
#include "plan/selector.hpp"

namespace anygemm {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t kMostMessageBytes = 9000;  // It may quote the longest setting twice.
constexpr std::clock_t kMostTime = CLOCKS_PER_SEC;

/// Derives from nothing that a parser may throw.
struct Fault {
  std::string what;
};

void require(bool holds, const char* otherwise) {
  if (!holds) throw Fault{otherwise};
}

bool is_control(char letter) { return static_cast<unsigned char>(letter) < ' '; }

std::string damaged(const Texts& samples, std::mt19937_64& random) {
  static const Texts tokens{"-", "0", "4294967296", "9223372036854775807", "1e308", "1e-400", "nan", ",", "'", " "};
  const auto below = [&](std::size_t end) { return random() % end; };
  std::string text = samples[below(samples.size())];
  for (std::size_t edits = below(4); edits > 0; --edits) {
    const std::size_t at = below(text.size() + 1);
    const std::string piece = text.substr(at, 1 + below(8));
    const std::string& other = samples[below(samples.size())];
    switch (below(6)) {
      case 0: text.replace(at, 1, 1, static_cast<char>(below(8) == 0 ? 0 : random())); break;
      case 1: text.erase(at, piece.size()); break;
      case 2: text.resize(at); break;
      case 3: text.replace(at, below(3), tokens[below(tokens.size())]); break;
      case 4: text.insert(at, other, below(other.size()), 16); break;
      default:
        std::string run = piece;
        for (std::size_t doublings = below(below(8) == 0 ? 15 : 3); doublings > 0; --doublings) run += run;
        text.insert(at, run);
    }
  }
  return text;
}

/// Returns the refusal, or nothing if `read` accepts.
template <class Refusal>
std::optional<std::string> refusal_of(const std::function<void()>& read) {
  try {
    read();
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return std::nullopt;
}

std::optional<std::string> read_npy(const std::string& text) {
  // With no byte to spare behind it, so that a sanitizer sees an overrun.
  const std::vector<char> file(text.begin(), text.end());
  auto refusal = refusal_of<std::invalid_argument>([&] {
    const cli::NpyHeader header = cli::parse_npy_header({file.data(), file.size()});
    const double bytes =
        static_cast<double>(header.rows) * static_cast<double>(header.cols) * static_cast<double>(header.dtype.bytes);
    require(header.rows >= 0 && header.cols >= 0, "a negative size");
    require(bytes <= static_cast<double>(std::ssize(file) - header.data_offset), "data past the end of the file");
    std::vector<std::byte> entries(header.rows * header.cols * 16);
    const auto* data = reinterpret_cast<const std::byte*>(file.data()) + header.data_offset;
    cli::convert(header.dtype, data, header.rows * header.cols, Type::c128, entries.data());
  });
  require(!refusal || std::ranges::none_of(*refusal, is_control), "the file's control characters in the message");
  return refusal;
}

std::string npy_file(const std::string& dictionary) {
  return fmt::format("\x93NUMPY{}{}{}", std::string{1, 0, static_cast<char>(dictionary.size()), 0}, dictionary,
                     std::string(96, 'x'));
}

/// Damage to a whole file mostly spoils the header's length. This reaches what lies behind that.
std::optional<std::string> read_dictionary(const std::string& text) {
  std::string head{"\x93NUMPY\2\0", 8};
  for (int shift = 0; shift < 32; shift += 8) head += static_cast<char>(text.size() >> shift);
  return read_npy(head + text + std::string(96, 'x'));
}

std::optional<std::string> read_size(const std::string& text) {
  return refusal_of<Error>([&] {
    require(parse_bytes(text, "the size") >= 0, "a negative size");
    require(!text.contains('\0'), "a size that was read only in part");
  });
}

std::optional<std::string> read_selector(const std::string& text) {
  static const std::vector<DeviceInfo> devices{
      {.backend = "cuda", .index = 0, .name = "NVIDIA H200", .uuid = "GPU-5f3c", .pci = "0000:17:00.0"},
      {.backend = "cpu", .name = "Xeon"}};
  return refusal_of<Error>([&] {
    const std::size_t count =
        plan::select_devices(resolve_settings({.devices = text}).devices, devices, {}).devices.size();
    require(count >= 1 && count <= 64, "no device, or more than the limit");
  });
}

auto read_variable(const char* name) {
  return [name](const std::string& text) {
    setenv(name, text.c_str(), 1);
    auto refusal = refusal_of<Error>([] {
      const Settings settings = resolve_settings({});
      require(settings.ranks_on_node >= 1 && settings.local_rank >= 0, "impossible ranks");
    });
    unsetenv(name);
    require(!refusal || refusal->starts_with(name), "a message that does not name the variable");
    return refusal;
  };
}

struct Parser {
  const char* name;
  std::function<std::optional<std::string>(const std::string&)> read;
  Texts samples;
};

std::vector<Parser> parsers() {
  const Texts dictionaries{"{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }\n",
                           R"({"shape":(3L,2L,),"fortran_order":True,"descr":">c16"})",
                           "{'descr': '|b1', 'fortran_order': True, 'shape': (0, 7)}"};
  const Texts sizes{"2GiB", "1.5 GB", "1e9", "12 bytes", "8388607T"};
  return {
      {".npy file", read_npy, {npy_file(dictionaries[0]), npy_file(dictionaries[1])}},
      {".npy dictionary", read_dictionary, dictionaries},
      {"size", read_size, sizes},
      {"selector", read_selector, {"cpu", "gpu:0,0,0", "all,name=H200", "uuid=5f3c,memory>=0G", "pci=0000:17:00.0"}},
      {"ANYGEMM_MEMORY", read_variable("ANYGEMM_MEMORY"), sizes},
      {"ANYGEMM_ROUTE", read_variable("ANYGEMM_ROUTE"), {"auto", "Residue"}},
      {"ANYGEMM_VERIFY", read_variable("ANYGEMM_VERIFY"), {"0", "true"}},
      {"Slurm's tasks", read_variable("SLURM_STEP_TASKS_PER_NODE"), {"4(x2),3", "1"}},
  };
}

/// Returns whether `text` was accepted.
bool try_on(const Parser& parser, const std::string& text) try {
  const std::clock_t start = std::clock();
  const std::optional<std::string> refusal = parser.read(text);
  require(std::clock() - start < kMostTime, "more than a second");
  require(!refusal || (!refusal->empty() && refusal->size() <= kMostMessageBytes), "an empty or endless message");
  return !refusal;
} catch (const std::exception& error) {
  throw Fault{fmt::format("the wrong kind of error: {:.200}", error.what())};
}

bool withstands(const Parser& parser, int trials, int seed) {
  std::mt19937_64 random(seed);
  std::string text;
  int accepted = 0;
  try {
    for (const std::string& sample : parser.samples) require(try_on(parser, text = sample), "good input refused");
    for (int trial = 0; trial < trials; ++trial)
      accepted += try_on(parser, text = damaged(parser.samples, random)) ? 1 : 0;
  } catch (const Fault& fault) {
    fmt::print("{}: FAILED: {}, for the {} bytes {:?}\n", parser.name, fault.what, text.size(), text.substr(0, 200));
    return false;
  }
  fmt::print("{}: {} accepted, {} refused\n", parser.name, accepted, trials - accepted);
  return true;
}

}  // namespace
}  // namespace anygemm

int main(int argc, char** argv) {
  const auto trials = anygemm::parse_natural(argc == 2 || argc == 3 ? argv[1] : "");
  const auto seed = anygemm::parse_natural(argc == 3 ? argv[2] : "1");
  if (!trials || !seed) {
    fmt::print(stderr, "usage: fuzz TRIALS [SEED]\n");
    return 2;
  }
  int status = EXIT_SUCCESS;
  for (const auto& parser : anygemm::parsers()) {
    if (!anygemm::withstands(parser, *trials, *seed)) status = EXIT_FAILURE;
  }
  return status;
}
