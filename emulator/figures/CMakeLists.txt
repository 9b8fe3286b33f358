# Builds models/figures into the library, so that they go by name wherever it is installed.
file(GLOB figures_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/figures/*.json)
set(figures_rows "")
foreach(figures_file ${figures_files})
  get_filename_component(figures_name ${figures_file} NAME_WE)
  file(READ ${figures_file} figures_json)
  string(APPEND figures_rows "{\"${figures_name}\", R\"json(${figures_json})json\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${figures_files})
file(CONFIGURE OUTPUT figures_files.inc CONTENT "@figures_rows@" @ONLY)

npuemu_library(figures
  SOURCES chip_options.cpp figures_file.cpp resolve.cpp
  PUBLIC npuemu_chip
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(npuemu_figures PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
