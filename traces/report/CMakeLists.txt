# The page's parts are built into the executable. The Python package makes its own page with two of them.
set(parts "")
foreach(part page.html page.css charts.js timeline.js energy.js report.js)
  file(READ ${part} text)
  string(MAKE_C_IDENTIFIER ${part} name)
  string(APPEND parts "constexpr std::string_view ${name} = R\"part(${text})part\";\n")
  configure_file(${part} ${PROJECT_BINARY_DIR}/page/${part} COPYONLY)
endforeach()
file(CONFIGURE OUTPUT page_parts.inc CONTENT "@parts@" @ONLY)

npuemu_library(report SOURCES report.cpp PUBLIC npuemu_viewers PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(npuemu_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
