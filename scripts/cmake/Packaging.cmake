# What an installation holds beside rollcall's own binaries, and the packages made of it.
include(CMakePackageConfigHelpers)

write_basic_package_version_file(rollcallConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/rollcallConfig.cmake ${PROJECT_BINARY_DIR}/rollcallConfigVersion.cmake
        DESTINATION lib/cmake/rollcall)
install(DIRECTORY docs DESTINATION share/doc/rollcall)
install(FILES README.md DESTINATION share/doc/rollcall OPTIONAL)

if(ROLLCALL_BUNDLE_LIBRARIES)
  # Not lib, where a job's LD_LIBRARY_PATH may point, nor lib/rollcall, where HDF5 opens every library as a plugin.
  set(runtime lib/rollcall-runtime)
  set(glibc "^(ld-linux-x86-64|libc|libm|libdl|libpthread|librt)\\.so")
  install(CODE "if(POLICY CMP0207)\n cmake_policy(SET CMP0207 NEW)\n endif()")
  install(TARGETS rollcall RUNTIME_DEPENDENCY_SET needed RUNTIME DESTINATION bin)
  install(RUNTIME_DEPENDENCY_SET needed PRE_EXCLUDE_REGEXES ${glibc} LIBRARY DESTINATION ${runtime})
  set_target_properties(rollcall PROPERTIES INSTALL_RPATH $ORIGIN/../${runtime})
  # Unlike RUNPATH, RPATH also serves the libraries' own needs, and comes before a job's LD_LIBRARY_PATH.
  target_link_options(rollcall PRIVATE LINKER:--disable-new-dtags)

  # Conda's compiler adds a path into its environment to all that it links. CMake removes that only from a file whose
  # path it has to rewrite anyway.
  foreach(target IN ITEMS rollcall rollcall_preload rollcall_vol)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
      set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH $ORIGIN)
    endif()
  endforeach()

  execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include features.h -x c /dev/null
                  OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "__GLIBC_MINOR__ ([0-9]+)" minor "${macros}")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.${CMAKE_MATCH_1})")
else()
  # A cluster's modules are outside the loader's own search path.
  set_target_properties(rollcall PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_FILE_NAME rollcall-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_VENDOR "The rollcall project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION "A preloaded library records the MPI and HDF5 calls of each rank.
The rollcall command compares the records and reports the cause.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
include(CPack)
