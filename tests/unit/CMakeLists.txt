add_executable(c_program c_program.c)
set_target_properties(c_program PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(c_program PRIVATE anygemm)
add_test(NAME unit.c_program COMMAND c_program)
set_tests_properties(unit.c_program PROPERTIES ENVIRONMENT ANYGEMM_DEVICES=cpu)

find_package(rapidcheck QUIET)
if(NOT rapidcheck_FOUND)
  message(WARNING "No RapidCheck: the unit tests will be skipped")
  add_test(NAME unit.needs_rapidcheck COMMAND ${CMAKE_COMMAND} -E false)
  set_tests_properties(unit.needs_rapidcheck PROPERTIES SKIP_RETURN_CODE 1)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE anygemm_plan anygemm GTest::gmock rapidcheck Threads::Threads)
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <rapidcheck/gtest.h> <complex>)
# Optimising the frameworks' templates takes far longer than these tests run.
target_compile_options(unit_tests PRIVATE -O0)

include(GoogleTest)
gtest_discover_tests(unit_tests TEST_PREFIX unit. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
