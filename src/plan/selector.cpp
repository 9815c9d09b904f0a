#include "plan/selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <optional>
#include <tuple>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "plan/rates.hpp"

namespace anygemm::plan {
namespace {

/// Each becomes a device with a thread and a workspace of its own.
constexpr std::size_t kMostIdentities = 64;

using Test = std::function<bool(const DeviceInfo&)>;

/// An index, a UUID or a PCI address: it must match exactly one GPU.
struct Identity {
  std::string text;
  Test matches;
};

struct Selector {
  Wanted wanted = Wanted::gpu;
  std::vector<Identity> identities;
  std::vector<Test> filters;
  bool all = false;
};

struct PciAddress {
  std::optional<int> domain;
  std::tuple<int, int, int> slot;  ///< Bus, device and function.
};

/// [domain:]bus:device[.function], in hexadecimal of any width.
std::optional<PciAddress> parse_pci(std::string_view text) {
  const std::size_t dot = text.find('.');
  std::vector<std::string_view> fields = split(text.substr(0, dot), ':');
  fields.push_back(dot == std::string_view::npos ? "0" : text.substr(dot + 1));
  std::vector<int> numbers;
  for (const std::string_view field : fields) {
    const std::optional<int> number = parse_natural(field, 16);
    if (!number) return {};
    numbers.push_back(*number);
  }
  if (numbers.size() == 3) return PciAddress{{}, {numbers[0], numbers[1], numbers[2]}};
  if (numbers.size() == 4) return PciAddress{numbers[0], {numbers[1], numbers[2], numbers[3]}};
  return {};
}

// Each of these reads a term in lower case, and gives an empty test if the term is not of its kind.

Test by_index(std::string_view term) {
  const std::optional<int> index = parse_natural(term);
  if (!index) return {};
  return [index](const DeviceInfo& device) { return device.index == index; };
}

Test by_uuid(std::string_view term) {
  const auto untagged = [](std::string_view uuid) {
    return std::string(uuid.substr(uuid.starts_with("gpu-") || uuid.starts_with("mig-") ? 4 : 0));
  };
  const bool keyed = consume(term, "uuid=");
  const std::string prefix = untagged(term);
  if (prefix.empty() || (!keyed && prefix == term)) return {};
  return [=](const DeviceInfo& device) { return untagged(lower_case(device.uuid)).starts_with(prefix); };
}

Test by_pci(std::string_view term) {
  consume(term, "pci=");
  const std::optional<PciAddress> address = parse_pci(term);
  if (!address) return {};
  return [wanted = *address](const DeviceInfo& device) {
    const std::optional<PciAddress> actual = parse_pci(device.pci);
    return actual && actual->slot == wanted.slot && (!wanted.domain || actual->domain == wanted.domain);
  };
}

Test by_name(std::string_view term) {
  if (!consume(term, "name=") || term.empty()) return {};
  return [part = std::string(term)](const DeviceInfo& device) { return lower_case(device.name).contains(part); };
}

Test by_memory(std::string_view term) {
  if (!consume(term, "memory") || !consume(term, ">=")) return {};
  return [least = parse_bytes(term, "the device selector's memory")](const DeviceInfo& device) {
    return device.memory_bytes >= least;
  };
}

/// Returns whether `term` could be read.
bool add_term(Selector& selector, std::string_view term) {
  consume(term, "gpu:");
  if (term == "all") {
    selector.all = true;
    return true;
  }
  for (const auto read : {by_index, by_uuid, by_pci}) {
    if (const Test test = read(term)) {
      selector.identities.push_back({std::string(term), test});
      return true;
    }
  }
  for (const auto read : {by_name, by_memory}) {
    if (const Test test = read(term)) {
      selector.filters.push_back(test);
      return true;
    }
  }
  return false;
}

Selector parse_selector(std::string_view text) {
  const std::string words = lower_case(trimmed(text));
  if (words.empty() || words == "auto") return {Wanted::best};
  if (words == "cpu") return {Wanted::cpu};
  if (words == "gpu") return {Wanted::gpu};

  const auto failure = [&](std::string_view cause) {
    return Error(Status::invalid_setting,
                 fmt::format("the device selector (ANYGEMM_DEVICES) is \"{}\", but {}", trimmed(text), cause));
  };
  Selector selector;
  for (const std::string_view term : split(words, ',')) {
    if (add_term(selector, term)) continue;
    throw failure(
        "must be auto, cpu, gpu, or a list with commas of terms such as all, gpu:0, name=H200, uuid=GPU-5f3c, "
        "pci=0000:17:00.0 and memory>=40GiB");
  }
  if (selector.all && !selector.identities.empty()) {
    throw failure("all combines only with filters, such as name=H200 and memory>=40GiB");
  }
  if (selector.identities.size() > kMostIdentities) {
    throw failure(fmt::format("a list has at most {} GPUs", kMostIdentities));
  }
  return selector;
}

/// Ties go by what a card is, never by its ordinal.
bool is_stronger(const DeviceInfo& x, const DeviceInfo& y) {
  return std::forward_as_tuple(rates_of(x).fp64, x.memory_bytes, y.uuid) >
         std::forward_as_tuple(rates_of(y).fp64, y.memory_bytes, x.uuid);
}

std::vector<DeviceInfo> those_of(std::span<const DeviceInfo> devices, const Test& test) {
  std::vector<DeviceInfo> result;
  std::ranges::copy_if(devices, std::back_inserter(result), std::cref(test));
  return result;
}

std::string listing_of(std::span<const DeviceInfo> devices, std::span<const std::string> notes) {
  std::string listing;
  for (const DeviceInfo& device : devices) {
    listing += "\n  " + label_of(device);
    if (device.is_cpu()) continue;
    listing += fmt::format(", {}, uuid={}, pci={}", format_bytes(device.memory_bytes), device.uuid, device.pci);
  }
  for (const std::string& note : notes) listing += "\n  note: " + note;
  return listing;
}

}  // namespace

Wanted wanted_by(std::string_view selector) { return parse_selector(selector).wanted; }

Selection select_devices(std::string_view selector, std::span<const DeviceInfo> devices,
                         std::span<const std::string> notes, int local_rank) {
  const auto failure = [&](std::string_view cause) {
    return Error(Status::no_device, fmt::format("the device selector \"{}\" {}. The devices here are:{}",
                                                trimmed(selector), cause, listing_of(devices, notes)));
  };
  const Selector parsed = parse_selector(selector);
  const bool on_cpu = parsed.wanted == Wanted::cpu ||
                      (parsed.wanted == Wanted::best && std::ranges::all_of(devices, &DeviceInfo::is_cpu));
  const auto candidates = those_of(devices, [&](const DeviceInfo& device) { return device.is_cpu() == on_cpu; });

  std::vector<DeviceInfo> chosen;
  for (const Identity& identity : parsed.identities) {
    const std::vector<DeviceInfo> found = those_of(candidates, identity.matches);
    if (found.empty()) throw failure(fmt::format("matches no device for \"{}\"", identity.text));
    if (found.size() > 1) throw failure(fmt::format("is ambiguous: {} GPUs match \"{}\"", found.size(), identity.text));
    chosen.push_back(found.front());
  }
  if (parsed.identities.empty()) chosen = candidates;
  for (const Test& filter : parsed.filters) chosen = those_of(chosen, filter);
  if (chosen.empty()) throw failure("matches no device");
  if (!parsed.identities.empty()) return {chosen};
  std::ranges::stable_sort(chosen, is_stronger);
  if (parsed.all) return {chosen};
  const auto speed = [](const DeviceInfo& device) { return rates_of(device).fp64; };
  const auto equals = static_cast<int>(std::ranges::count(chosen, speed(chosen.front()), speed));
  return {{chosen[local_rank % equals]}, equals};
}

std::string label_of(const DeviceInfo& device) {
  const std::string selector = device.is_cpu() ? "cpu" : fmt::format("gpu:{}", device.index);
  return device.name.empty() ? selector : fmt::format("{} ({})", selector, device.name);
}

}  // namespace anygemm::plan
