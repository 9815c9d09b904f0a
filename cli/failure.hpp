#pragma once

#include <stdexcept>
#include <string>

namespace anygemm::cli {

/// Scripts rely on these numbers; docs/cli.md lists them.
enum class Exit {
  success = 0,
  wrong_result = 1,
  usage = 2,
  bad_input = 3,
  cannot_write = 4,
  no_device = 5,
  out_of_memory = 6,
  device_failure = 7,
  internal = 8,
  cannot_execute = 126,  ///< These two are the shell's, for the program that `run` is given.
  not_found = 127,
};

class Failure : public std::runtime_error {
 public:
  Failure(Exit exit, const std::string& message) : std::runtime_error(message), exit_(exit) {}
  [[nodiscard]] Exit exit() const noexcept { return exit_; }

 private:
  Exit exit_;
};

}  // namespace anygemm::cli
