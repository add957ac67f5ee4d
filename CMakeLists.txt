cmake_minimum_required(VERSION 3.21)
project(rollcall VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Says why an MPI or parallel HDF5 job hangs, and at which of your lines")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "rollcall runs on x86-64 Linux only")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(ROLLCALL_TESTS "Build the tests" OFF)
option(ROLLCALL_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(ROLLCALL_BUNDLE_LIBRARIES "Install a copy of each library that the program needs, except glibc" OFF)
option(ROLLCALL_UNITY_BUILD "Build from nothing in a third of the time, and rebuild more after a change" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${ROLLCALL_WARNINGS_AS_ERRORS}>:-Werror>)
# GCC 12 sees overlapping copies in std::string that are not there.
add_compile_options($<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,13>>:-Wno-restrict>)

# The build tree has the layout of an installation, since each part finds the others relative to itself.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_subdirectory(shim)
add_subdirectory(hdf5_vol)
add_subdirectory(report)
if(ROLLCALL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(ROLLCALL_UNITY_BUILD)
  include(scripts/cmake/Unity.cmake)
endif()
include(scripts/cmake/Packaging.cmake)
