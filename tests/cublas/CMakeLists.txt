# With the vendor's cuBLAS, on a GPU.
add_executable(cublas_tests routines_test.cpp)
target_link_libraries(cublas_tests PRIVATE anygemm_cublas test_support CUDA::cublas CUDA::cudart_static)
target_compile_options(cublas_tests PRIVATE -O0)
add_device_test(cublas.gpu cublas_tests --gtest_filter=Default*)
add_device_test(cublas.gpu.forced cublas_tests --gtest_filter=Forced*)

# With a mock of cuBLAS and the driver, on the simulator. It has the driver's name, so it lies in a folder of its own.
add_library(mock_cublas MODULE mock.cpp)
target_include_directories(mock_cublas PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(mock_cublas SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_options(mock_cublas PRIVATE LINKER:-soname,libcuda.so.1)
set_target_properties(mock_cublas PROPERTIES OUTPUT_NAME cuda
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} CXX_VISIBILITY_PRESET default)

add_executable(cublas_mock_tests takeover_test.cpp)
target_include_directories(cublas_mock_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cublas_mock_tests PRIVATE anygemm_cublas test_support)
target_compile_options(cublas_mock_tests PRIVATE -O0)
target_compile_definitions(cublas_mock_tests PRIVATE MOCK_PATH="$<TARGET_FILE:mock_cublas>")
add_dependencies(cublas_mock_tests mock_cublas anygemm_sim)
add_device_test(cublas.sim cublas_mock_tests --gtest_filter=Default*)
add_device_test(cublas.sim.forced cublas_mock_tests --gtest_filter=Forced*)
