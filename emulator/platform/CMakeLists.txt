npuemu_library(platform
  SOURCES homes.cpp ini_file.cpp json_file.cpp key_effects.cpp keys.cpp masters.cpp mpool_file.cpp platform.cpp presets.cpp vela_file.cpp
  PUBLIC npuemu_shares npuemu_traces
  PRIVATE nlohmann_json::nlohmann_json)
npuemu_embed_json(npuemu_platform platforms)
