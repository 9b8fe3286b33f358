npuemu_library(figures
  SOURCES chip_options.cpp figures_file.cpp resolve.cpp
  PUBLIC npuemu_chip
  PRIVATE nlohmann_json::nlohmann_json)
npuemu_embed_json(npuemu_figures figures)
