# Each shared library delays the start of the command, so Boost and spdlog are built into it.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
find_package(spdlog REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET GLOBAL sndfile)

npuemu_library(cli
  SOURCES console.cpp diff.cpp exec.cpp exif.cpp firmware.cpp image.cpp inspect.cpp layer_dump.cpp options.cpp
          output_files.cpp platforms.cpp relocatable.cpp report_files.cpp results.cpp run.cpp session.cpp tensor_values.cpp
          image_scaling.cpp picture.cpp picture_bmp.cpp picture_jpeg.cpp picture_png.cpp real_range.cpp
          camera.cpp firmware_insight.cpp input_file.cpp progress_bar.cpp saved_profile.cpp sound.cpp stm32n6_bench.cpp
          dataset/archive_roles.cpp dataset/classes.cpp dataset/classifier.cpp dataset/column.cpp dataset/dataset.cpp
          dataset/folder.cpp dataset/run_dataset.cpp dataset/sample.cpp dataset/sample_writer.cpp dataset/tally.cpp
          workload.cpp
  PUBLIC npuemu_firmware npuemu_stm32n6_boot npuemu_report npuemu_runtime npuemu_workload
  PRIVATE npuemu_neural_art_function nlohmann_json::nlohmann_json Boost::program_options spdlog::spdlog_header_only
          JPEG::JPEG PNG::PNG PkgConfig::SNDFILE)
target_compile_definitions(npuemu_cli PRIVATE NPUEMU_VERSION="${PROJECT_VERSION}")

add_executable(npuemu main.cpp)
target_link_libraries(npuemu PRIVATE npuemu_cli)
set_target_properties(npuemu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(fvp)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_subdirectory(startup)
endif()
