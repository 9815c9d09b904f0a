if(NOT TARGET anygemm_fortran)
  add_test(NAME fortran.needs_compiler COMMAND ${CMAKE_COMMAND} -E false)
  set_tests_properties(fortran.needs_compiler PROPERTIES SKIP_RETURN_CODE 1)
  return()
endif()

add_executable(fortran_tests checks.f90 main.f90 typed_tests.F90 untyped_tests.f90)
target_link_libraries(fortran_tests PRIVATE anygemm::fortran)
add_dependencies(fortran_tests anygemm_sim)
# Their array expressions take long to optimise. The examples show that optimised callers work.
set_source_files_properties(typed_tests.F90 PROPERTIES COMPILE_OPTIONS -O0)

foreach(target cpu sim gpu)
  add_device_test(fortran.${target} fortran_tests ${target})
endforeach()
add_test(NAME fortran.error_stop COMMAND fortran_tests stop)
set_tests_properties(fortran.error_stop PROPERTIES PASS_REGULAR_EXPRESSION "ERROR STOP anygemm: .*2 x 3"
                                                   FAIL_REGULAR_EXPRESSION "went on")
set_tests_properties(fortran.sim PROPERTIES ENVIRONMENT ANYGEMM_PLUGINS=$<TARGET_FILE:anygemm_sim>)

find_program(ANYGEMM_PYTHON python3)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND ANYGEMM_PYTHON)
  add_test(NAME fortran.abi COMMAND ${ANYGEMM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/abi.py ${CMAKE_Fortran_COMPILER}
                                    ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR})
endif()
