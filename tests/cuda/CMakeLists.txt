add_executable(cuda_tests cuda_test.cpp recipes_test.cpp)
target_link_libraries(cuda_tests PRIVATE test_support CUDA::cudart_static)
target_compile_options(cuda_tests PRIVATE -O0)
add_device_test(cuda cuda_tests)
