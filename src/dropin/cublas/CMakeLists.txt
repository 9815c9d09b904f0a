add_stand_in(anygemm_cublas driver.cpp hook.cpp legacy.cpp library.cpp requests.cpp routines.cpp takeover.cpp)
target_include_directories(anygemm_cublas SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# Its `dlsym` must end in a jump in every kind of build, and runs before a sanitizer is ready.
set_source_files_properties(hook.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
