set(ROLLCALL_TEST_STACKS "" CACHE STRING
    "Conda prefixes, debian-openmpi or debian-mpich. The first runs every job test, the rest those marked every_stack")
set(ROLLCALL_TEST_NETCDF "" CACHE STRING "A conda prefix with netCDF's Fortran and Python interfaces, for their tests")
set(ROLLCALL_TEST_PYTHONS "" CACHE STRING "Interpreters whose frames the recorder must be able to read")
find_program(PYTEST NAMES pytest pytest-3 REQUIRED)

add_subdirectory(python)
add_subdirectory(unit)

file(GLOB job_tests CONFIGURE_DEPENDS jobs/test_*.py)
set(selection "")
foreach(stack IN LISTS ROLLCALL_TEST_STACKS)
  cmake_path(GET stack FILENAME stack_name)
  foreach(file IN LISTS job_tests)
    file(STRINGS ${file} marked REGEX "every_stack")
    if(selection AND NOT marked)
      continue()
    endif()
    cmake_path(GET file STEM name)
    add_test(NAME ${stack_name}/${name}
             COMMAND ${PYTEST} -q -p no:cacheprovider ${file} ${selection} --rollcall=$<TARGET_FILE:rollcall> --stack=${stack})
    set_tests_properties(${stack_name}/${name} PROPERTIES LABELS jobs TIMEOUT 900 ENVIRONMENT PYTHONDONTWRITEBYTECODE=1)
    if(name STREQUAL "test_scale")
      # Ranks that yield make next to no headway beside a busy process.
      set_tests_properties(${stack_name}/${name} PROPERTIES RUN_SERIAL ON)
    endif()
  endforeach()
  set(selection -m every_stack)
endforeach()

if(ROLLCALL_TEST_NETCDF)
  add_test(NAME netcdf/test_netcdf
           COMMAND ${PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/jobs/test_netcdf.py -k "faults.f90 or faults.py"
                   --rollcall=$<TARGET_FILE:rollcall> --stack=${ROLLCALL_TEST_NETCDF})
  set_tests_properties(netcdf/test_netcdf PROPERTIES LABELS jobs TIMEOUT 900 ENVIRONMENT PYTHONDONTWRITEBYTECODE=1)
endif()
