npuemu_library(traces
  SOURCES code_profile.cpp figures.cpp figures_json.cpp figures_text.cpp finding.cpp
          profile.cpp profile_json.cpp profile_text.cpp table.cpp
  PUBLIC npuemu_support
  PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(viewers)
add_subdirectory(report)
