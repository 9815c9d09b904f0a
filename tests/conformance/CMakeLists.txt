file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(helpers ${sources})
list(FILTER sources INCLUDE REGEX "_test.cpp$")
list(REMOVE_ITEM helpers ${sources})
add_library(conformance_helpers OBJECT ${helpers})
find_library(ANYGEMM_FFTW_LIBRARY fftw3 REQUIRED)
find_path(ANYGEMM_FFTW_HEADERS fftw3.h REQUIRED)
target_include_directories(conformance_helpers SYSTEM PUBLIC ${ANYGEMM_FFTW_HEADERS})
target_link_libraries(conformance_helpers PUBLIC test_support ${ANYGEMM_FFTW_LIBRARY})

add_executable(conformance_tests ${sources})
target_link_libraries(conformance_tests PRIVATE conformance_helpers test_support)
add_dependencies(conformance_tests anygemm_sim)
# The time goes into the helpers; optimising GoogleTest's macros would only slow the build.
target_compile_options(conformance_tests PRIVATE -O0)

set(command conformance_tests)
if(ANYGEMM_PLAIN_TREE)
  # Most of the time would go into sanitizing the suite itself. A copy in this tree loads this tree's libraries.
  set_target_properties(conformance_tests PROPERTIES EXCLUDE_FROM_ALL ON)
  set(copy ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/plain_conformance_tests)
  configure_file(${ANYGEMM_PLAIN_TREE}/bin/conformance_tests ${copy} COPYONLY)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(command env LD_PRELOAD=${asan} ${copy})
endif()
foreach(target cpu sim gpu)
  add_device_test(conformance.${target} ${command} ${target})
endforeach()
