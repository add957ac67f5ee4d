# The preloaded library. It is built without MPI, HDF5 or Python, and needs only the C library at run time.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Two things that GCC does cost more than the rest of a wrapper: packing fields into vectors, which makes loads wait
# for the stores just before them, and filling or copying a record with a string instruction.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize;-mstringop-strategy=libcall>")

add_library(rollcall_format INTERFACE)
target_include_directories(rollcall_format INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

# What tests use without preloading anything.
add_library(rollcall_recorder STATIC
  recorder/biased_lock.cpp recorder/channels.cpp recorder/history.cpp recorder/incidents.cpp recorder/recorder.cpp
  recorder/scopes.cpp sites/modules.cpp sites/site_table.cpp mpi/abi.cpp)
target_link_libraries(rollcall_recorder PUBLIC rollcall_format ${CMAKE_DL_LIBS})

add_library(rollcall_preload SHARED
  recorder/process.cpp
  sites/python_sites.cpp sites/sites.cpp
  watchdog/job.cpp watchdog/message.cpp watchdog/node_folder.cpp watchdog/orterun.cpp watchdog/spawn.cpp
  mpi/collectives.cpp mpi/creation.cpp mpi/datatypes.cpp mpi/dispatch.cpp mpi/exports.cpp mpi/lifecycle.cpp
  mpi/local.cpp mpi/members.cpp mpi/messages.cpp mpi/missing.cpp mpi/quick.cpp mpi/requests.cpp mpi/windows.cpp
  hdf5/describe.cpp hdf5/failures.cpp hdf5/files.cpp hdf5/library.cpp hdf5/objects.cpp hdf5/observer.cpp
  hdf5/operations.cpp hdf5/start.cpp hdf5/symbols.cpp hdf5/transfers.cpp hdf5/values.cpp)
# Its functions inline everything that they can see, and must not see the bodies.
set_source_files_properties(mpi/exports.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
find_package(Threads REQUIRED)
target_link_libraries(rollcall_preload PRIVATE rollcall_recorder Threads::Threads)
# A dynamic libstdc++ would displace the newer one that a program may need. Exit handlers point into the library,
# so it stays when HDF5 unloads the connector.
target_link_options(rollcall_preload PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections LINKER:-z,nodelete LINKER:-z,now)
set_target_properties(rollcall_preload PROPERTIES OUTPUT_NAME rollcall LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS rollcall_preload LIBRARY DESTINATION lib)
