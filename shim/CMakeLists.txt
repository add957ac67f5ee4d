# The preloaded library. It is built without MPI, HDF5 or Python, and needs only the C library at run time.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Two things that GCC does cost more than the rest of a wrapper: packing fields into vectors, which makes loads wait
# for the stores just before them, and filling or copying a record with a string instruction.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize;-mstringop-strategy=libcall>")

find_package(Threads REQUIRED)

# From the bottom up.
rollcall_layer(format)
rollcall_layer(common USES format)
rollcall_layer(observer USES common)
rollcall_layer(loader USES common LINKS ${CMAKE_DL_LIBS} SOURCES copies.cpp dynamic_section.cpp modules.cpp symbols.cpp)
rollcall_layer(recorder USES common SOURCES
  archive.cpp biased_lock.cpp call_frame.cpp channels.cpp incidents.cpp mistakes.cpp path_table.cpp recorder.cpp
  regions.cpp scopes.cpp threads.cpp)
rollcall_layer(paths USES loader recorder LINKS Threads::Threads SOURCES
  code_map.cpp frame_rule.cpp origin.cpp path_cache.cpp path_finder.cpp python_frames.cpp stack_walk.cpp unseen.cpp)
rollcall_layer(watchdog USES loader SOURCES job.cpp message.cpp node_folder.cpp orterun.cpp spawn.cpp)
rollcall_layer(process OBJECT USES paths watchdog SOURCES
  accesses.cpp jumps.cpp process.cpp python_events.cpp threads.cpp)
rollcall_layer(mpi OBJECT USES process SOURCES
  abi.cpp access_log.cpp admission.cpp argument_checks.cpp balance.cpp buffer_check.cpp buffer_use.cpp checks.cpp
  collectives.cpp creation.cpp datatypes.cpp dlsym.cpp epochs.cpp exports.cpp file_access.cpp file_view.cpp
  footprint.cpp lapses.cpp layout.cpp lifecycle.cpp members.cpp missing.cpp object_calls.cpp objects.cpp one_sided.cpp
  opening.cpp pending_buffers.cpp planned.cpp recorded.cpp reductions.cpp request_check.cpp requests.cpp signature.cpp
  stubs.cpp symbol.cpp thread_checks.cpp windows.cpp)
rollcall_layer(hdf5 OBJECT USES mpi observer SOURCES
  describe.cpp exports.cpp failures.cpp files.cpp library.cpp links.cpp lone_opens.cpp objects.cpp observer.cpp
  operations.cpp regions.cpp start.cpp symbols.cpp transfers.cpp values.cpp)
rollcall_layer(netcdf OBJECT USES mpi SOURCES
  describe.cpp dispatch.cpp expectation.cpp exports.cpp library.cpp refusals.cpp values.cpp)
# The wrappers are quick only if what they rarely need is not inlined into them.
set_source_files_properties(mpi/exports.cpp hdf5/exports.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# A thousand functions that only pass their arguments on are not worth the time that optimising them takes.
set_source_files_properties(netcdf/exports.cpp PROPERTIES COMPILE_OPTIONS "-O0;-g1;-fno-sanitize=all"
  SKIP_UNITY_BUILD_INCLUSION ON)

target_sources(rollcall_process PRIVATE process/test_runners.cpp)
target_include_directories(rollcall_process PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
embed(test_runners process/test_runners.py)

add_library(rollcall_preload SHARED)
target_link_libraries(rollcall_preload PRIVATE rollcall_hdf5 rollcall_netcdf rollcall_mpi rollcall_process)
# A dynamic libstdc++ would displace the newer one that a program may need. Exit handlers point into the library,
# so it stays when HDF5 unloads the connector.
target_link_options(rollcall_preload PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections LINKER:-z,nodelete LINKER:-z,now)
set_target_properties(rollcall_preload PROPERTIES OUTPUT_NAME rollcall LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS rollcall_preload LIBRARY DESTINATION lib)
