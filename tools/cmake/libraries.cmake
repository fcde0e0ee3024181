# The libraries for C and C++ programs, and the package that `cmake --install` makes of them.
include(GNUInstallDirs)

# Defines `flatrun`, the C API, as a library of the given kind, and `flatrun_cpp`, a static one
# that also has the C++ interface.
function(flatrun_libraries variant kind)
  get_target_property(objects flatrun_${variant} INTERFACE_LINK_LIBRARIES)
  add_library(flatrun ${kind} ${objects} $<TARGET_OBJECTS:flatrun_embedding>)
  add_library(flatrun_cpp STATIC ${objects} $<TARGET_OBJECTS:flatrun_embedding>)
  set_target_properties(flatrun flatrun_cpp PROPERTIES LINKER_LANGUAGE CXX)
  set_target_properties(flatrun_cpp PROPERTIES EXPORT_NAME cpp)

  set(headers "${CMAKE_INSTALL_INCLUDEDIR}/flatrun")
  target_include_directories(flatrun_cpp INTERFACE "$<INSTALL_INTERFACE:${headers}>")
  target_compile_features(flatrun_cpp INTERFACE cxx_std_20)
  if(EMSCRIPTEN)
    foreach(library flatrun flatrun_cpp)
      target_compile_options(${library} INTERFACE -pthread)
      # Nested subgraphs need more than Emscripten's 64 KB.
      target_link_options(${library} INTERFACE -pthread -sSTACK_SIZE=512KB)
    endforeach()
  else()
    set(exports "${PROJECT_SOURCE_DIR}/core/capi/exports.map")
    # The C++ runtime goes inside, since the compiler's may be newer than the host program's.
    target_link_options(flatrun PRIVATE -static-libstdc++ -static-libgcc
      "LINKER:--version-script=${exports},--gc-sections,--no-undefined")
    set_target_properties(flatrun PROPERTIES LINK_DEPENDS "${exports}")
    target_link_options(flatrun_cpp INTERFACE -pthread)
  endif()

  install(TARGETS flatrun flatrun_cpp EXPORT flatrun-config
    INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT flatrun-config NAMESPACE flatrun::
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/flatrun")
  install(DIRECTORY core/capi/ DESTINATION "${headers}" FILES_MATCHING PATTERN "c_api*.h")
  install(DIRECTORY core "${FLATRUN_GENERATED_DIR}/schema" "${FLATBUFFERS_INCLUDE_DIR}/flatbuffers"
    DESTINATION "${headers}" FILES_MATCHING PATTERN "*.h" PATTERN capi EXCLUDE)
  install(FILES LICENSE THIRD_PARTY_NOTICES.md TYPE DOC)
endfunction()
