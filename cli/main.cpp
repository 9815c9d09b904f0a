// Turns every way of ending into a message and an exit code.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>
#include <span>
#include <string_view>

#include "anygemm/error.hpp"
#include "arguments.hpp"
#include "failure.hpp"
#include "json.hpp"

namespace anygemm::cli {
namespace {

Exit exit_of(Status status) {
  switch (status) {
    case Status::invalid_argument: return Exit::bad_input;
    case Status::invalid_setting: return Exit::usage;
    case Status::no_device: return Exit::no_device;
    case Status::out_of_memory: return Exit::out_of_memory;
    case Status::wrong_result: return Exit::wrong_result;
    case Status::device_failure: return Exit::device_failure;
    case Status::callback_failed:
    case Status::not_present: break;
  }
  return Exit::internal;
}

Exit report(const Failure& failure, bool json) {
  (void)std::fprintf(stderr, "anygemm: %s\n", failure.what());
  if (json) print_json(failure);
  return failure.exit();
}

Exit run_and_report(std::span<const char* const> arguments) {
  // Found ahead of the parser, so that its errors can be JSON too.
  const bool json =
      std::ranges::find(arguments, std::string_view("--json")) < std::ranges::find(arguments, std::string_view("--"));
  try {
    const Exit exit = run_command(arguments, json);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return exit;
    return report({Exit::cannot_write, "cannot write to standard output"}, false);
  } catch (const Failure& failure) {
    return report(failure, json);
  } catch (const Error& error) {
    return report({exit_of(error.status()), error.what()}, json);
  } catch (const std::bad_alloc&) {
    return report({Exit::out_of_memory, "out of host memory"}, json);
  } catch (const std::exception& error) {
    return report({Exit::internal, error.what()}, json);
  }
}

}  // namespace
}  // namespace anygemm::cli

int main(int argc, char** argv) { return static_cast<int>(anygemm::cli::run_and_report({argv, argv + argc})); }
