# The HDF5 connector. It needs HDF5's headers and links no HDF5, so one binary serves 1.14 and 2.x with any MPI or none.
find_path(HDF5_INCLUDE_DIR H5VLconnector.h HINTS ${HDF5_ROOT} ENV HDF5_ROOT ENV HDF5_DIR
          PATH_SUFFIXES include hdf5/serial hdf5/openmpi hdf5/mpich)
if(HDF5_INCLUDE_DIR)
  file(STRINGS ${HDF5_INCLUDE_DIR}/H5public.h numbers REGEX "^#define H5_VERS_(MAJOR|MINOR) ")
  string(REGEX REPLACE ".*MAJOR +([0-9]+).*MINOR +([0-9]+).*" "\\1.\\2" hdf5_version "${numbers}")
endif()
if(NOT hdf5_version VERSION_GREATER_EQUAL 1.14)
  message(STATUS "The HDF5 connector is not built: no headers of HDF5 1.14 or later were found (set HDF5_ROOT)")
  return()
endif()

# A parallel HDF5's headers include mpi.h, of which those for connectors use nothing.
file(CONFIGURE OUTPUT no_mpi/mpi.h CONTENT "#define MPI_FILE_NULL\n")

add_library(rollcall_vol MODULE below.cpp connector.cpp describe.cpp host.cpp wrapper.cpp)
target_include_directories(rollcall_vol SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/no_mpi ${HDF5_INCLUDE_DIR})
target_link_libraries(rollcall_vol PRIVATE rollcall_observer ${CMAKE_DL_LIBS})
# HDF5 unloads its plugins before it has finished calling them.
target_link_options(rollcall_vol PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:-z,nodelete LINKER:-z,now)
set_target_properties(rollcall_vol PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rollcall)
add_dependencies(rollcall_vol rollcall_preload)
install(TARGETS rollcall_vol LIBRARY DESTINATION lib/rollcall)
