# What find_package(rollcall) gives: the program rollcall::rollcall, and rollcall_add_test().
if(CMAKE_VERSION VERSION_LESS 3.16)
  set(rollcall_FOUND FALSE)
  set(rollcall_NOT_FOUND_MESSAGE "rollcall_add_test() needs CMake 3.16 or later")
  return()
endif()
cmake_policy(VERSION 3.16)

if(NOT TARGET rollcall::rollcall)
  # Links first: /lib is often one to /usr/lib.
  get_filename_component(_rollcall_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_rollcall_program "${_rollcall_here}/../../../bin/rollcall" ABSOLUTE)
  add_executable(rollcall::rollcall IMPORTED)
  set_target_properties(rollcall::rollcall PROPERTIES IMPORTED_LOCATION "${_rollcall_program}")
  # The function below is seen by every folder, so its target must be too.
  set_target_properties(rollcall::rollcall PROPERTIES IMPORTED_GLOBAL TRUE)
  unset(_rollcall_here)
  unset(_rollcall_program)
endif()

# rollcall_add_test(NAME name [TIMEOUT t] [FAIL_ON error|warning|never] [IGNORE kind[:file-glob]...] COMMAND word...)
#
# As add_test(), but the test also fails on a finding, and a hung job is explained and ended.
function(rollcall_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;TIMEOUT;FAIL_ON" "IGNORE;COMMAND")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "rollcall_add_test: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "rollcall_add_test: no value after ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "rollcall_add_test: NAME and COMMAND are required")
  elseif(DEFINED arg_FAIL_ON AND NOT arg_FAIL_ON MATCHES "^(error|warning|never)$")
    message(FATAL_ERROR "rollcall_add_test: FAIL_ON is error, warning or never, not '${arg_FAIL_ON}'")
  endif()

  set(options --on-hang abort --dir "${CMAKE_CURRENT_BINARY_DIR}/rollcall-logs/${arg_NAME}")
  if(DEFINED arg_TIMEOUT)
    list(APPEND options --timeout "${arg_TIMEOUT}")
  endif()
  if(DEFINED arg_FAIL_ON)
    list(APPEND options --fail-on "${arg_FAIL_ON}")
  endif()
  foreach(rule IN LISTS arg_IGNORE)
    list(APPEND options --ignore "${rule}")
  endforeach()

  # add_test() takes a target as the first word only, and that word is now rollcall.
  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    string(REGEX REPLACE "^[^;]+(.*)$" "$<TARGET_FILE:${program}>\\1" arg_COMMAND "${arg_COMMAND}")
  endif()
  add_test(NAME "${arg_NAME}" COMMAND rollcall::rollcall run ${options} -- ${arg_COMMAND})
endfunction()
