add_stand_in(anygemm_scalapack arguments.cpp dispatch.cpp exports.cpp grid.cpp libraries.cpp own_routine.cpp)
add_dependencies(anygemm_scalapack anygemm_mpi)

# Every process of a job gets this library, so it takes only MPI's header, and the name by which to know that MPI again.
target_include_directories(anygemm_scalapack SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
set(mpi_names "")
foreach(library IN LISTS MPI_C_LIBRARIES)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
  if(headers MATCHES "SONAME +([^\n]+)")
    list(APPEND mpi_names ${CMAKE_MATCH_1})
  endif()
endforeach()
list(JOIN mpi_names ":" mpi_names)
target_compile_definitions(anygemm_scalapack PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX ANYGEMM_MPI_NAMES="${mpi_names}")
