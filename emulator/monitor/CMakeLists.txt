find_package(pugixml REQUIRED)
npuemu_library(monitor
  SOURCES debug_database.cpp environment_files.cpp layer_names.cpp layer_plan.cpp layer_tensors.cpp live_memory.cpp
          monitor.cpp recorder.cpp recording.cpp reports.cpp
  PUBLIC npuemu_chip npuemu_report
  PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
