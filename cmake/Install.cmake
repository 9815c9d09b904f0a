# An installed tree has the bin/ and lib/ of the build tree, since programs and libraries find each other by that layout.

function(keep_built list)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      list(APPEND built ${target})
    endif()
  endforeach()
  set(${list} ${built} PARENT_SCOPE)
endfunction()

keep_built(programs anygemm_cli anygemm_cli_mpi)
keep_built(interfaces anygemm anygemm_mpi anygemm_fortran anygemm_fortran_mpi)
# These are loaded or preloaded by name, and have no version: they belong to the files beside them.
keep_built(companions
  anygemm_bookmark anygemm_cuda anygemm_hip anygemm_dropin anygemm_blas anygemm_cublas anygemm_scalapack
  anygemm_fortran_caller)

# One path for both trees. Otherwise CMake pads the build tree's with empty entries, which mean the current directory.
set_target_properties(${programs} ${interfaces} ${companions} PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET ${programs} APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib)
set_property(TARGET ${interfaces} ${companions} APPEND PROPERTY INSTALL_RPATH $ORIGIN)

# Before 1.0, each minor version may break programs. A wheel cannot hold the symbolic links that versions need.
if(NOT SKBUILD)
  set_target_properties(${interfaces} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

install(TARGETS ${programs} DESTINATION bin COMPONENT runtime)
install(TARGETS ${interfaces} EXPORT anygemm-targets DESTINATION lib COMPONENT runtime)
install(TARGETS ${companions} DESTINATION lib COMPONENT runtime)
install(DIRECTORY include/ DESTINATION include COMPONENT development)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/anygemm COMPONENT manual)
install(DIRECTORY docs examples DESTINATION share/doc/anygemm COMPONENT manual)
if(TARGET anygemm_fortran)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ DESTINATION include/anygemm/fortran COMPONENT development
          FILES_MATCHING PATTERN anygemm*.mod)
endif()

# Each interface is a CMake target and a pkg-config module: anygemm_fortran_mpi gives anygemm::fortran_mpi and
# anygemm-fortran-mpi.
set(pc_flags_anygemm "-I\${prefix}/include")
set(pc_flags_mpi "-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX")
set(pc_flags_fortran "-I\${prefix}/include/anygemm/fortran")
set(pc_requires_mpi anygemm)
set(pc_requires_fortran_mpi anygemm-fortran)
foreach(target IN LISTS interfaces)
  string(REPLACE anygemm_ "" part ${target})
  string(REPLACE _ - module ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${part})
  set(pc_flags "${pc_flags_${part}}")
  set(pc_requires "${pc_requires_${part}}")
  configure_file(${CMAKE_CURRENT_LIST_DIR}/anygemm.pc.in package/${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${module}.pc DESTINATION lib/pkgconfig COMPONENT development)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(package/anygemm-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT anygemm-targets NAMESPACE anygemm:: DESTINATION lib/cmake/anygemm COMPONENT development)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/anygemm-config.cmake ${PROJECT_BINARY_DIR}/package/anygemm-config-version.cmake
        DESTINATION lib/cmake/anygemm COMPONENT development)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
