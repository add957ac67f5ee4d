# The rollcall program. It links neither MPI nor HDF5.
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_library(LIBDW_LIBRARY dw REQUIRED)
find_library(LIBELF_LIBRARY elf REQUIRED)
find_package(Threads REQUIRED)

add_library(rollcall_libraries INTERFACE)
target_include_directories(rollcall_libraries SYSTEM INTERFACE ${LIBDW_INCLUDE_DIR})
target_include_directories(rollcall_libraries INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(rollcall_libraries INTERFACE spdlog::spdlog nlohmann_json::nlohmann_json
                      ${LIBDW_LIBRARY} ${LIBELF_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} rt)

function(report_layer folder)
  file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} CONFIGURE_DEPENDS ${folder}/*.cpp)
  rollcall_layer(${folder} ${ARGN} SOURCES ${sources})
endfunction()

# From the bottom up. Of the shim, they see only `common` and `format`.
report_layer(model USES common libraries)
report_layer(load USES model)
report_layer(wording USES model)
report_layer(rules USES wording)
report_layer(render USES model)
report_layer(watch USES load rules render)
report_layer(launch USES watch)
report_layer(doctor USES launch)
report_layer(attach USES watch)
report_layer(cli OBJECT USES attach doctor LINKS CLI11::CLI11)

# From logs to a report, for tests.
add_library(rollcall_report INTERFACE)
target_link_libraries(rollcall_report INTERFACE rollcall_load rollcall_rules rollcall_render)

file(GLOB finding_pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/findings/*.md)
embed(findings ${finding_pages})
embed(page_style render/page.css)
embed(python_probe doctor/probe.py)

add_executable(rollcall)
target_compile_definitions(rollcall_cli PRIVATE ROLLCALL_VERSION="${PROJECT_VERSION}")
target_link_libraries(rollcall PRIVATE rollcall_cli)
# The command line is read once, and its library is slow to optimise.
set_source_files_properties(cli/dispatch.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
install(TARGETS rollcall RUNTIME DESTINATION bin)

add_custom_command(OUTPUT rollcall.1 COMMAND rollcall man-page > rollcall.1 DEPENDS rollcall)
add_custom_target(rollcall_man_page ALL DEPENDS rollcall.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rollcall.1 DESTINATION share/man/man1)
install(FILES cli/completion.bash DESTINATION share/bash-completion/completions RENAME rollcall)
install(FILES cli/completion.zsh DESTINATION share/zsh/site-functions RENAME _rollcall)
