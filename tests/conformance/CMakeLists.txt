file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(conformance_tests ${sources})
target_link_libraries(conformance_tests PRIVATE test_support)
add_dependencies(conformance_tests anygemm_sim)
# The time goes into the support code; optimising GoogleTest's macros would only slow the build.
list(FILTER sources INCLUDE REGEX "_test.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)

foreach(target cpu sim gpu)
  add_device_test(conformance.${target} conformance_tests ${target})
endforeach()
