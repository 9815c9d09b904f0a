add_library(anygemm_sim MODULE address_space.cpp backend.cpp byte_product.cpp fft.cpp kernels.cpp machine.cpp queue.cpp
                               scheduler.cpp)
target_include_directories(anygemm_sim PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(anygemm_sim PRIVATE anygemm_cpu anygemm_residue Threads::Threads)
# Nearly all of the simulator's time goes here, on ranges that the address space has already checked.
set_source_files_properties(byte_product.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")
if(ANYGEMM_SANITIZE)
  set_source_files_properties(kernels.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()
