# The page's script is built into the executable.
file(READ workload.js script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS workload.js)
file(CONFIGURE OUTPUT workload_js.inc CONTENT "constexpr std::string_view kWorkloadScript = R\"js(@script@)js\";\n" @ONLY)

# The schedule is the part that runs for long. The rest reads and writes.
npuemu_library(schedule
  SOURCES duration.cpp inferences.cpp linking.cpp overlay.cpp phases.cpp product.cpp scheduler.cpp timings.cpp
  PUBLIC npuemu_runtime
  PRIVATE npuemu_cache)
npuemu_library(workload
  SOURCES document.cpp reader.cpp result.cpp schedule_views.cpp summary.cpp workload.cpp
  PRIVATE npuemu_schedule npuemu_report nlohmann_json::nlohmann_json)
target_include_directories(npuemu_workload PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
