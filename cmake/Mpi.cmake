find_package(MPI COMPONENTS C)
find_library(ANYGEMM_SCALAPACK NAMES scalapack-openmpi scalapack DOC "A shared ScaLAPACK, for tests and benchmarks")

# For Open MPI: more ranks than cores, as root too, and nothing but shared memory and the loopback interface.
set(ANYGEMM_MPI_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_odls_base_sigkill_timeout=0 OPENBLAS_NUM_THREADS=1)

# `add_mpi_test(name ranks program argument...)`, where `program` is a path or a target.
function(add_mpi_test name ranks program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${program} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ANYGEMM_MPI_TEST_ENVIRONMENT}" SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()
