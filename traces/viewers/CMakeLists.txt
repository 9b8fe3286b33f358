find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_package(ZLIB REQUIRED)

npuemu_library(viewers
  SOURCES chrome.cpp csv.cpp etdump.cpp formats.cpp node_data.cpp perfetto.cpp pmu_trace.cpp rates.cpp timeline.cpp
          vcd.cpp vcd_changes.cpp
  PUBLIC npuemu_traces
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_include_directories(npuemu_viewers SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
npuemu_schemas(npuemu_viewers etdump.fbs)
