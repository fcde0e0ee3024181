# A script: gathers the lines of SOURCES that register an operator, less the names in OMIT, into
# OUTPUT. The names that a line of the file RARE matches are marked.
cmake_minimum_required(VERSION 3.25)

file(STRINGS "${RARE}" rare_patterns REGEX "^[^#]")

set(entries "")
set(unknown ${OMIT})
foreach(source IN LISTS SOURCES)
  file(READ "${source}" text)
  string(REPLACE "\nFLATRUN_FLEX_ALIAS(" "\nFLATRUN_CUSTOM_OP(Flex" text "${text}")
  string(REGEX MATCHALL "\nFLATRUN_(CUSTOM_)?OP\\([ \n]*[A-Za-z0-9_]+" registrations "${text}")
  foreach(registration IN LISTS registrations)
    string(REGEX MATCH "FLATRUN_([A-Z_]+)\\([ \n]*(.+)" _ "${registration}")
    set(kind ${CMAKE_MATCH_1})
    set(name ${CMAKE_MATCH_2})
    if(name IN_LIST OMIT)
      list(REMOVE_ITEM unknown ${name})
      continue()
    endif()
    set(rarity COMMON)
    foreach(pattern IN LISTS rare_patterns)
      if(name MATCHES "^(${pattern})$")
        set(rarity RARE)
      endif()
    endforeach()
    # A custom operator's name may hold a dot, which an identifier cannot.
    string(REPLACE "_DOT_" "." spelled ${name})
    list(APPEND entries "FLATRUN_LISTED_${kind}(${name}, \"${spelled}\", ${rarity})\n")
  endforeach()
endforeach()
if(unknown)
  message(FATAL_ERROR "FLATRUN_OMIT_OPS names operators that no kernel registers: ${unknown}")
endif()

list(SORT entries)
list(JOIN entries "" content)
# This leaves an unchanged file alone, so editing a kernel does not recompile the table.
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "${content}")
