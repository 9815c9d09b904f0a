// What the parent learns of the chosen device, without starting its driver.
#pragma once

#include <fmt/core.h>

#include <array>
#include <string>

#include "anygemm/context.hpp"
#include "check/child.hpp"
#include "core/amd.hpp"
#include "engine/engine.hpp"
#include "plan/selector.hpp"

namespace anygemm::cli {

struct Survey {
  std::array<char, 320> label{};
  bool is_cpu = true;
  bool is_cuda = false;
  bool is_hip = false;
  int index = 0;
  int architecture = 0;
  std::array<bool, 4> addressable{};

  /// As compilers name it.
  [[nodiscard]] std::string chip() const {
    return is_hip ? fmt::format("gfx{:x}", architecture) : fmt::format("sm_{}", architecture);
  }
  [[nodiscard]] bool addresses(Memory memory) const { return addressable.at(static_cast<std::size_t>(memory)); }
};

/// Throws as making a `Context` does.
inline Survey survey_device(const Options& options, const Variables& variables, double seconds) {
  const Shared<Survey> survey;
  const auto look = [&] {
    Device& device = Context(options).engine().device();
    const DeviceInfo& info = device.info();
    *survey = {.is_cpu = info.is_cpu(),
               .is_cuda = info.backend == "cuda",
               .is_hip = is_amd(info),
               .index = info.index,
               .architecture = info.architecture,
               .addressable = {info.is_cpu() || info.addresses_pageable, info.addresses_pinned, info.addresses_managed,
                               !info.is_cpu()}};
    plan::label_of(info).copy(survey->label.data(), survey->label.size() - 1);
  };
  run_in_child(look, variables, seconds).require("starting the device");
  return *survey;
}

}  // namespace anygemm::cli
