#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "anygemm/context.hpp"
#include "anygemm/error.hpp"
#include "commands.hpp"
#include "core/amd.hpp"
#include "core/settings.hpp"
#include "json.hpp"
#include "plan/selector.hpp"

namespace anygemm::cli {
namespace {

DeviceList list_devices(const Options& options) {
  const Inventory all = inventory();
  DeviceList list{.selector = resolve_settings(options).devices, .notes = all.notes};
  std::vector<DeviceInfo> chosen;
  try {
    chosen = plan::select_devices(list.selector, all.devices, all.notes, resolve_settings(options).local_rank).devices;
  } catch (const Error& error) {
    // This list is where one looks when a selector matches nothing.
    if (error.status() != Status::no_device) throw;
    list.selection_error = error.what();
  }
  for (const DeviceInfo& device : all.devices) {
    const bool selected = std::ranges::contains(chosen, plan::label_of(device), plan::label_of);
    list.entries.push_back({device, plan::rates_of(device), selected});
  }
  return list;
}

void print_entry(const DeviceList::Entry& entry) {
  const auto& [device, rates, selected] = entry;
  fmt::print("{} {}\n    {}, ", selected ? '*' : ' ', plan::label_of(device), format_bytes(device.memory_bytes));
  if (device.is_cpu()) {
    fmt::print("{} threads\n", device.processors);
  } else if (is_amd(device)) {
    fmt::print("{} compute units, gfx{:x}\n    {}, PCI {}\n", device.processors, device.architecture, device.uuid,
               device.pci);
  } else {
    fmt::print("{} multiprocessors, compute capability {}.{}\n    {}, PCI {}\n", device.processors,
               device.architecture / 10, device.architecture % 10, device.uuid, device.pci);
  }
  fmt::print("    estimated: float64 {:.3g} and float32 {:.3g} TFLOP/s, ", rates.fp64 / 1e12, rates.fp32 / 1e12);
  if (rates.vendor_int8 > 0) fmt::print("int8 {:.4g} TOP/s, ", std::max(rates.own_int8, rates.vendor_int8) / 1e12);
  fmt::print("memory {:.0f} GB/s\n", rates.memory / 1e9);
}

void print_list(const DeviceList& list) {
  for (const DeviceList::Entry& entry : list.entries) print_entry(entry);
  fmt::print("\n");
  if (!list.selection_error) fmt::print("* chosen by the selector '{}'\n", list.selector);
  for (const std::string& note : list.notes) fmt::print("note: {}\n", note);
}

}  // namespace

Exit devices(const Common& common) {
  const DeviceList list = list_devices(common.options);
  if (common.json) {
    print_json(list);
  } else {
    print_list(list);
  }
  if (!list.selection_error) return Exit::success;
  fmt::print(stderr, "anygemm: {}\n", *list.selection_error);
  return Exit::no_device;
}

}  // namespace anygemm::cli
