# The rollcall program. It links neither MPI nor HDF5.
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_library(LIBDW_LIBRARY dw REQUIRED)

file(GLOB analysis_sources CONFIGURE_DEPENDS load/*.cpp model/*.cpp rules/*.cpp render/*.cpp watch/*.cpp launch/*.cpp)
add_library(rollcall_report STATIC ${analysis_sources})
target_include_directories(rollcall_report PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(rollcall_report SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR})
target_link_libraries(rollcall_report PUBLIC rollcall_format spdlog::spdlog nlohmann_json::nlohmann_json PRIVATE ${LIBDW_LIBRARY})

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(rollcall ${command_sources})
target_compile_definitions(rollcall PRIVATE ROLLCALL_VERSION="${PROJECT_VERSION}")
target_link_libraries(rollcall PRIVATE rollcall_report CLI11::CLI11)
# The command line is read once, and its library is slow to optimise.
target_compile_options(rollcall PRIVATE -O1)
install(TARGETS rollcall RUNTIME DESTINATION bin)
