# The rollcall program. It links neither MPI nor HDF5.
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_library(LIBDW_LIBRARY dw REQUIRED)
find_library(LIBELF_LIBRARY elf REQUIRED)
find_package(Threads REQUIRED)

# From logs to a report.
file(GLOB analysis_sources CONFIGURE_DEPENDS load/*.cpp model/*.cpp wording/*.cpp rules/*.cpp render/*.cpp)
add_library(rollcall_report STATIC ${analysis_sources})
target_include_directories(rollcall_report PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(rollcall_report SYSTEM PUBLIC ${LIBDW_INCLUDE_DIR})
target_link_libraries(rollcall_report PUBLIC rollcall_common spdlog::spdlog nlohmann_json::nlohmann_json
                      ${LIBDW_LIBRARY} ${LIBELF_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

# Makes NAME.inc, which holds the files' text as a C++ string literal.
function(embed name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(file IN LISTS ARGN)
    file(READ ${file} part)
    string(APPEND text "R\"embedded(${part})embedded\"\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "@text@" @ONLY)
endfunction()
file(GLOB finding_pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/findings/*.md)
embed(findings ${finding_pages})
embed(page_style render/page.css)
embed(python_probe doctor/probe.py)
target_include_directories(rollcall_report PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp watch/*.cpp launch/*.cpp doctor/*.cpp)
add_executable(rollcall ${command_sources})
target_compile_definitions(rollcall PRIVATE ROLLCALL_VERSION="${PROJECT_VERSION}")
target_link_libraries(rollcall PRIVATE rollcall_report CLI11::CLI11 rt)
# The command line is read once, and its library is slow to optimise.
set_source_files_properties(cli/dispatch.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
install(TARGETS rollcall RUNTIME DESTINATION bin)

add_custom_command(OUTPUT rollcall.1 COMMAND rollcall man-page > rollcall.1 DEPENDS rollcall)
add_custom_target(rollcall_man_page ALL DEPENDS rollcall.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rollcall.1 DESTINATION share/man/man1)
install(FILES cli/completion.bash DESTINATION share/bash-completion/completions RENAME rollcall)
install(FILES cli/completion.zsh DESTINATION share/zsh/site-functions RENAME _rollcall)
