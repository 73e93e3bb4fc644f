# The targets pixgraph::pixgraph, which is shared, and pixgraph::static.
if(TARGET pixgraph::pixgraph)
  return()
endif()
get_filename_component(_pixgraph "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(pixgraph::pixgraph SHARED IMPORTED)
add_library(pixgraph::static STATIC IMPORTED)
set_target_properties(pixgraph::pixgraph pixgraph::static PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_pixgraph}/include")
if(WIN32)
  set_target_properties(pixgraph::pixgraph PROPERTIES
    IMPORTED_LOCATION "${_pixgraph}/bin/pixgraph.dll" IMPORTED_IMPLIB "${_pixgraph}/lib/pixgraph.dll.lib")
  set_target_properties(pixgraph::static PROPERTIES
    IMPORTED_LOCATION "${_pixgraph}/lib/pixgraph.lib" INTERFACE_LINK_LIBRARIES "ntdll;userenv;ws2_32;dbghelp")
else()
  set_target_properties(pixgraph::pixgraph PROPERTIES
    IMPORTED_LOCATION "${_pixgraph}/lib/libpixgraph${CMAKE_SHARED_LIBRARY_SUFFIX}")
  set_target_properties(pixgraph::static PROPERTIES
    IMPORTED_LOCATION "${_pixgraph}/lib/libpixgraph.a" INTERFACE_LINK_LIBRARIES "pthread;${CMAKE_DL_LIBS};m")
endif()
unset(_pixgraph)
