// Stands in for a drop-in and its application. Each argument is an action, with a number or a text after a colon.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <latch>
#include <map>
#include <span>
#include <string>
#include <thread>

#include "dropin/passing.hpp"

namespace {

using namespace anygemm::dropin;

anygemm_matrix matrix(std::int64_t rows, std::int64_t cols, std::uintptr_t address) {
  const void* data = reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
  return {data, ANYGEMM_FLOAT64, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, rows, cols, rows};
}

Call product(std::int64_t m, std::int64_t n, std::int64_t k, std::uintptr_t c = 0xc000) {
  return {.a = matrix(m, k, 0xa000), .b = matrix(k, n, 0xb000), .c = matrix(m, n, c)};
}

void pass(std::int64_t count, const Call& call = product(2, 3, 4), Interface interface = Interface::blas) {
  for (std::int64_t i = 0; i < count; ++i) const Passing passing(interface, call, "it is small");
}

void pass_slowly(const Call& call, std::int64_t count, int microseconds) {
  for (std::int64_t i = 0; i < count; ++i) {
    if (is_dry_run()) note_dry_run(call);
    const Passing passing(Interface::blas, call, "it is slow");
    usleep(microseconds);
  }
}

void pass_shapes(std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) pass(1, product(1 + i % 1000, 1 + i / 1000, std::int64_t{1} << (i % 37)));
}

/// A is copied each time, B is held, and C is always another array.
void serve(std::int64_t count) {
  const anygemm_report report{1, ANYGEMM_ROUTE_RESIDUE, 14, 2, 0, 1000, "it is faster"};
  for (std::int64_t i = 0; i < count; ++i) {
    note_served(Interface::blas, product(1024, 256, 512, 0xc000 + i), report, 0.25, {.b = true});
  }
}

/// The threads make 100000 calls each, all at once, and never end.
void pass_in_threads(std::int64_t count) {
  static std::latch done(count);
  for (std::int64_t i = 0; i < count; ++i) {
    std::thread([] {
      pass(100'000);
      done.count_down();
      pause();
    }).detach();
  }
  done.wait();
}

void pass_in_child(std::int64_t count) {
  if (fork() == 0) {
    pass(count);
    std::exit(0);
  }
  wait(nullptr);
}

void act(const std::string& action, const char* text) {
  const std::int64_t number = std::strtol(text, nullptr, 10);
  const std::map<std::string, std::function<void()>> actions{
      {"pass", [&] { pass(number); }},
      {"queue", [&] { pass(1, product(number, number, number), Interface::cublas); }},
      {"slow-short", [&] { pass_slowly(product(2, 3, 4), number, 100); }},
      {"slow-long", [&] { pass_slowly(product(number, number, number), 2, 100'000); }},
      {"shapes", [&] { pass_shapes(number); }},
      {"serve", [&] { serve(number); }},
      {"thread", [&] { std::thread([&] { pass(number); }).join(); }},
      {"staying-threads", [&] { pass_in_threads(number); }},
      {"child", [&] { pass_in_child(number); }},
      {"wrong", [&] { note_failure(ANYGEMM_WRONG_RESULT, text); }},
      {"fail", [&] { note_failure(ANYGEMM_OUT_OF_MEMORY, text); }},
      {"chdir", [&] { chdir(text) == 0 ? void() : std::abort(); }},
      {"kill", [] { (void)std::raise(SIGKILL); }},
      {"_exit", [&] { _exit(static_cast<int>(number)); }}};
  actions.at(action)();
}

}  // namespace

int main(int argc, char** argv) {
  for (const char* argument : std::span(argv + 1, argv + argc)) {
    const std::size_t colon = std::strcspn(argument, ":");
    act({argument, colon}, argument[colon] == ':' ? argument + colon + 1 : "");
  }
}
