# The unmodified programs that run.py times.
add_executable(bench_dropin_small small.c)
target_link_libraries(bench_dropin_small PRIVATE BLAS::BLAS Threads::Threads)
if(TARGET anygemm_fortran)
  add_executable(bench_dropin_large large.f90)
  target_link_libraries(bench_dropin_large PRIVATE BLAS::BLAS)
endif()

if(ANYGEMM_TESTS AND ANYGEMM_TEST_PYTHON)
  add_test(NAME bench_dropin
           COMMAND ${ANYGEMM_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py --build ${PROJECT_BINARY_DIR}
                   --parts idle small numpy fortran --n 100 --seconds 0 --rounds 1 --calls 100 --starts 1 --tiles 2048)
  set_tests_properties(bench_dropin PROPERTIES FAIL_REGULAR_EXPRESSION "(idle|small|numpy): skipped")
endif()
