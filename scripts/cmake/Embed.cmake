# Makes embedded/NAME.inc in the current build folder, which holds the files' text as a C++ string literal.
function(embed name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(file IN LISTS ARGN)
    file(READ ${file} part)
    string(APPEND text "R\"embedded(${part})embedded\"\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "@text@" @ONLY)
endfunction()
