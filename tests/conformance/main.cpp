// One suite for every back end: `conformance_tests cpu|sim|gpu [GoogleTest's flags]`.
#include <gtest/gtest.h>

#include <iostream>
#include <string_view>

#include "support/testbed.hpp"

int main(int argc, char** argv) {
  using anygemm::test::run_tests;
  using anygemm::test::Target;
  testing::InitGoogleTest(&argc, argv);
  const std::string_view target = argc == 2 ? argv[1] : "";
  if (target == "cpu") return run_tests(Target::cpu);
  if (target == "sim") return run_tests(Target::simulator);
  if (target == "gpu") return run_tests(Target::gpu);
  std::cerr << "usage: conformance_tests cpu|sim|gpu [GoogleTest's flags]\n";
  return 2;
}
