# A script: gathers the FLATRUN_OP and FLATRUN_CUSTOM_OP lines of SOURCES, less the names in OMIT,
# into OUTPUT.
cmake_minimum_required(VERSION 3.25)

set(entries "")
set(unknown ${OMIT})
foreach(source IN LISTS SOURCES)
  file(READ "${source}" text)
  string(REGEX MATCHALL "\nFLATRUN_(CUSTOM_)?OP\\([ \n]*[A-Za-z0-9_]+" registrations "${text}")
  foreach(registration IN LISTS registrations)
    string(REGEX MATCH "FLATRUN_([A-Z_]+)\\([ \n]*(.+)" _ "${registration}")
    if(CMAKE_MATCH_2 IN_LIST OMIT)
      list(REMOVE_ITEM unknown ${CMAKE_MATCH_2})
    else()
      list(APPEND entries "FLATRUN_LISTED_${CMAKE_MATCH_1}(${CMAKE_MATCH_2})\n")
    endif()
  endforeach()
endforeach()
if(unknown)
  message(FATAL_ERROR "FLATRUN_OMIT_OPS names operators that no kernel registers: ${unknown}")
endif()

list(SORT entries)
list(JOIN entries "" content)
# This leaves an unchanged file alone, so editing a kernel does not recompile the table.
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "${content}")
