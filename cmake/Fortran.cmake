include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  message(STATUS "No Fortran compiler: building without the Fortran module")
  return()
endif()
enable_language(Fortran)

# With ANYGEMM_WERROR, these warnings are Fortran's lint.
add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-ffree-line-length-120>")
if(ANYGEMM_SANITIZE)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-fsanitize=${ANYGEMM_SANITIZE};-fcheck=bounds,pointer>")
endif()
