find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
npuemu_library(traces
  SOURCES finding.cpp perfetto.cpp profile.cpp profile_json.cpp profile_text.cpp table.cpp
  PUBLIC npuemu_support
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(npuemu_traces SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
