# Tests that start no MPI job, and the programs that write or read logs for other tests.
find_package(Catch2 REQUIRED)
find_package(Threads REQUIRED)

add_executable(unit_tests departure_test.cpp journal_test.cpp matcher_test.cpp proof_test.cpp reader_test.cpp
               recorder_test.cpp rules_test.cpp settings_test.cpp)
target_link_libraries(unit_tests PRIVATE rollcall_report rollcall_watch rollcall_recorder Catch2::Catch2WithMain
                      Threads::Threads)
# Debian 12 has Catch2 2.
set(header $<IF:$<VERSION_LESS:${Catch2_VERSION},3>,catch.hpp,catch_test_macros.hpp>)
target_compile_definitions(unit_tests PRIVATE "CATCH_HEADER=\"catch2/${header}\"")
target_compile_options(unit_tests PRIVATE $<$<CONFIG:Release>:-O1>)
add_test(NAME unit COMMAND unit_tests)

add_library(abi_probe MODULE abi_probe.cpp ${PROJECT_SOURCE_DIR}/shim/mpi/abi.cpp)
target_include_directories(abi_probe PRIVATE ${PROJECT_SOURCE_DIR}/shim)
target_link_libraries(abi_probe PRIVATE rollcall_loader -static-libstdc++ -static-libgcc)

add_library(layout_probe MODULE layout_probe.cpp ${PROJECT_SOURCE_DIR}/shim/mpi/abi.cpp
            ${PROJECT_SOURCE_DIR}/shim/mpi/layout.cpp)
target_include_directories(layout_probe PRIVATE ${PROJECT_SOURCE_DIR}/shim)
target_link_libraries(layout_probe PRIVATE rollcall_loader rollcall_recorder -static-libstdc++ -static-libgcc)

add_executable(many_ranks ../bench/many_ranks.cpp)
target_link_libraries(many_ranks PRIVATE rollcall_report rollcall_recorder)

# scripts/sanitize builds it.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzz_reader EXCLUDE_FROM_ALL fuzz_reader.cpp)
  target_link_libraries(fuzz_reader PRIVATE rollcall_report rollcall_recorder -fsanitize=fuzzer)
endif()
