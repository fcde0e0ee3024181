# The Node-API addon behind `backend: "native"`.
flatrun_glob(sources binding/*.cc native/*.cc)
flatrun_objects(addon_exports ${sources})
target_include_directories(addon_exports SYSTEM PRIVATE
  "${PROJECT_SOURCE_DIR}/node_modules/node-api-headers/include")
target_compile_definitions(addon_exports PRIVATE NAPI_VERSION=8)

add_library(addon MODULE EXCLUDE_FROM_ALL)
target_link_libraries(addon PRIVATE addon_exports flatrun_native)
set(exports "${PROJECT_SOURCE_DIR}/native/exports.map")
# Its C++ runtime is its own, and so is its `new`. It stays loaded, since Node would unload it with
# a worker whose thread has yet to run its destructors.
target_link_options(addon PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:--version-script=${exports},--gc-sections,--strip-debug,-z,nodelete")
set_target_properties(addon PROPERTIES
  OUTPUT_NAME flatrun PREFIX "" SUFFIX .node LINK_DEPENDS "${exports}")
