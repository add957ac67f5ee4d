# Tests the Python reader inside each interpreter of ROLLCALL_TEST_PYTHONS.
add_library(python_probe MODULE probe.cpp)
target_compile_features(python_probe PRIVATE cxx_std_20)
target_compile_options(python_probe PRIVATE -Wall -Wextra -Werror)
target_link_libraries(python_probe PRIVATE rollcall_common)
target_link_libraries(python_probe PRIVATE ${CMAKE_DL_LIBS})

foreach(python IN LISTS ROLLCALL_TEST_PYTHONS)
    # Named by path, because two builds can have the same version.
    string(MAKE_C_IDENTIFIER "${python}" name)
    string(REGEX REPLACE "^_+" "" name "${name}")
    add_test(NAME "python.${name}"
             COMMAND "${python}" "${CMAKE_CURRENT_SOURCE_DIR}/test_interpreter.py" "$<TARGET_FILE:python_probe>")
    set_tests_properties("python.${name}" PROPERTIES TIMEOUT 120 LABELS python)
endforeach()
