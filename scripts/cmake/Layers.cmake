# A layer is one folder, and a target that sees only its own headers and those of the layers that it uses. An include
# that goes the other way does not compile.
#
#   rollcall_layer(<folder> [OBJECT] [USES <layer>...] [LINKS <library>...] [SOURCES <file>...])
#
# The target is rollcall_<folder>. OBJECT keeps every source in the link, for a layer that has exports.
# `cmake --build . --target rollcall_headers` compiles each header by itself.
add_custom_target(rollcall_headers)

function(rollcall_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer OBJECT "" "USES;LINKS;SOURCES")
  set(target rollcall_${folder})
  set(view ${CMAKE_CURRENT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
  list(TRANSFORM layer_USES PREPEND rollcall_)
  list(TRANSFORM layer_SOURCES PREPEND ${folder}/)

  set(reach PUBLIC)
  if(NOT layer_SOURCES)
    add_library(${target} INTERFACE)
    set(reach INTERFACE)
  elseif(layer_OBJECT)
    add_library(${target} OBJECT ${layer_SOURCES})
  else()
    add_library(${target} STATIC ${layer_SOURCES})
  endif()
  target_include_directories(${target} ${reach} ${view})
  target_link_libraries(${target} ${reach} ${layer_USES} ${layer_LINKS})
  if(layer_SOURCES)
    # Most of the time to compile or lint a file goes into library headers, so a layer is one translation unit.
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${ROLLCALL_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  endif()

  file(GLOB_RECURSE headers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${folder}/*.h)
  set(checks)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include \"${header}\"\n")
    list(APPEND checks ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
  endforeach()
  add_library(${target}_headers OBJECT EXCLUDE_FROM_ALL ${checks})
  target_link_libraries(${target}_headers PRIVATE ${target})
  target_compile_options(${target}_headers PRIVATE -O0)
  set_target_properties(${target}_headers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(rollcall_headers ${target}_headers)
endfunction()
