# Builds models/platforms into the library, so that the executable needs no files beside it.
file(GLOB_RECURSE preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/platforms/*.json)
set(preset_rows "")
foreach(preset_file ${preset_files})
  get_filename_component(preset_name ${preset_file} NAME_WE)
  set(is_board false)
  if(preset_file MATCHES "/boards/[^/]*$")
    set(is_board true)
  endif()
  file(READ ${preset_file} preset_json)
  string(APPEND preset_rows "{\"${preset_name}\", ${is_board}, R\"json(${preset_json})json\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
file(CONFIGURE OUTPUT preset_files.inc CONTENT "@preset_rows@" @ONLY)

npuemu_library(platform
  SOURCES homes.cpp ini_file.cpp json_file.cpp key_effects.cpp keys.cpp masters.cpp mpool_file.cpp platform.cpp presets.cpp vela_file.cpp
  PUBLIC npuemu_shares npuemu_traces
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(npuemu_platform PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
