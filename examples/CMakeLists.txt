foreach(example quick_start blocked)
  add_executable(example_${example} ${example}.cpp)
  target_link_libraries(example_${example} PRIVATE anygemm::anygemm)
endforeach()

if(ANYGEMM_TESTS)
  add_test(NAME example_quick_start COMMAND example_quick_start)
  add_test(NAME example_blocked COMMAND example_blocked 300 40 20)
endif()
