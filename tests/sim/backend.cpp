// The simulated cards, and the plug-in's entry points.
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <new>
#include <thread>

#include "anygemm/export.h"
#include "core/device.hpp"
#include "sim/apu.hpp"
#include "sim/fft.hpp"
#include "sim/machine.hpp"
#include "sim/queue.hpp"

namespace anygemm::sim {
namespace {

constexpr Index kGiB = Index{1} << 30;

DeviceInfo at_index(int index, DeviceInfo card) {
  card.backend = is_apu() ? "hip" : "sim";
  card.addresses_pinned = apu_addresses(Memory::pinned);
  card.addresses_managed = apu_addresses(Memory::managed);
  card.addresses_pageable = apu_addresses(Memory::pageable);
  card.index = index;
  card.uuid = fmt::format("GPU-51a0000{0}-0000-4000-8000-00000000000{0}", index);
  card.pci = fmt::format("0000:{:02x}:00.0", 0x1a + index);
  return card;
}

class SimDevice final : public Device {
 public:
  SimDevice(int index, bool has_pocket) : info_(simulated_devices().at(index)), has_pocket_(has_pocket) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  Index available_bytes() override { return Machine::instance().available_bytes(info_.index); }

  std::span<char> pocket() override {
    return has_pocket_ ? Machine::instance().pocket(info_.index) : std::span<char>();
  }

  Allocation allocate(Memory memory, Index bytes) override {
    if (memory != Memory::pageable) return Machine::instance().allocate({memory, info_.index}, bytes);
    return {::operator new(bytes), [](void* block) { ::operator delete(block); }};
  }

  std::unique_ptr<Queue> open_queue(std::optional<void*> stream) override {
    return make_queue(Machine::instance().open_stream(info_.index, stream), std::this_thread::get_id());
  }
  std::unique_ptr<Queue> open_side_queue() override { return make_queue(new_stream(info_.index), std::nullopt); }

  std::unique_ptr<VendorFft> plan_fft(const Fft& fft) override { return make_fft(info_.index, fft); }

  void finish_all() override { Machine::instance().finish_all(info_.index); }

 private:
  DeviceInfo info_;
  bool has_pocket_;
};

class SimBackend final : public Backend {
 public:
  std::vector<DeviceInfo> devices() override { return simulated_devices(); }
  std::unique_ptr<Device> open(int index) override {
    // Logical devices must not share a card's one pocket.
    return std::make_unique<SimDevice>(index, !opened_.at(index).test_and_set());
  }
  Location locate(const void* address, Index bytes) override { return Machine::instance().locate(address, bytes); }

 private:
  std::array<std::atomic_flag, 3> opened_;
};

}  // namespace

const std::vector<DeviceInfo>& simulated_devices() {
  static const auto* const devices = [] {
    const DeviceInfo display{.name = "Simulated display card",
                             .memory_bytes = 12 * kGiB,
                             .architecture = 86,
                             .processors = 28,
                             .clock_hz = 1.78e9,
                             .bytes_per_second = 0.36e12,
                             .fp32_to_fp64_ratio = 64};
    const DeviceInfo hopper{.name = "Simulated Hopper",
                            .memory_bytes = 80 * kGiB,
                            .architecture = 90,
                            .processors = 132,
                            .clock_hz = 1.98e9,
                            .bytes_per_second = 3.35e12,
                            .fp32_to_fp64_ratio = 2};
    return new std::vector{at_index(0, display), at_index(1, hopper), at_index(2, hopper)};
  }();
  return *devices;
}

}  // namespace anygemm::sim

extern "C" ANYGEMM_API anygemm::Backend* anygemm_backend_v1() {
  static auto* const backend = new anygemm::sim::SimBackend;
  return backend;
}

extern "C" ANYGEMM_API anygemm::sim::Control* anygemm_sim_control() { return &anygemm::sim::Machine::instance(); }
