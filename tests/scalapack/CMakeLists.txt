# A sanitized drop-in cannot be preloaded into the programs of others.
if(ANYGEMM_SANITIZE OR NOT ANYGEMM_TEST_PYTHON)
  return()
endif()
if(ANYGEMM_SCALAPACK)
  add_executable(scalapack_program program.c)
  target_include_directories(scalapack_program PRIVATE ${PROJECT_SOURCE_DIR}/bench)
  target_compile_options(scalapack_program PRIVATE -O1)
  target_link_libraries(scalapack_program PRIVATE ${ANYGEMM_SCALAPACK} MPI::MPI_C anygemm)
  add_dependencies(scalapack_program anygemm_scalapack anygemm_blas anygemm_sim)
endif()

foreach(file program testers)
  add_test(NAME scalapack.${file} COMMAND ${ANYGEMM_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
           ${CMAKE_CURRENT_SOURCE_DIR}/test_${file}.py --build=${PROJECT_BINARY_DIR} --mpiexec=${MPIEXEC_EXECUTABLE})
  set_tests_properties(scalapack.${file} PROPERTIES
    ENVIRONMENT "${ANYGEMM_MPI_TEST_ENVIRONMENT};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/dropin")
endforeach()
