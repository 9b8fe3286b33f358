find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
find_package(spdlog REQUIRED)
pkg_check_modules(STB REQUIRED IMPORTED_TARGET GLOBAL stb)

npuemu_library(cli
  SOURCES console.cpp diff.cpp exec.cpp exif.cpp image.cpp inspect.cpp layer_dump.cpp options.cpp output_files.cpp platforms.cpp relocatable.cpp results.cpp
          run.cpp session.cpp tensor_values.cpp
  PUBLIC npuemu_report npuemu_runtime
  PRIVATE npuemu_neural_art_function nlohmann_json::nlohmann_json Boost::program_options spdlog::spdlog PkgConfig::STB)
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS NPUEMU_VERSION="${PROJECT_VERSION}")

add_executable(npuemu main.cpp)
target_link_libraries(npuemu PRIVATE npuemu_cli)
set_target_properties(npuemu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
