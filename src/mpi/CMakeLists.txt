file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(anygemm_mpi SHARED ${sources})
add_library(anygemm::mpi ALIAS anygemm_mpi)
# Without these, mpi.h would need a library for C++ bindings that left the standard long ago.
target_compile_definitions(anygemm_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(anygemm_mpi PUBLIC anygemm MPI::MPI_C PRIVATE anygemm_plan Threads::Threads ${CMAKE_DL_LIBS})
