pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(FLATC flatc REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
foreach(schema tflite/tflite executorch/executorch)
  get_filename_component(name ${schema} NAME)
  add_custom_command(OUTPUT ${generated}/${name}_generated.h
    COMMAND ${FLATC} --cpp --scoped-enums -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}.fbs
    DEPENDS ${schema}.fbs)
  list(APPEND schema_headers ${generated}/${name}_generated.h)
endforeach()

npuemu_library(formats
  SOURCES axis_map.cpp ethos_u_payload.cpp load.cpp npy.cpp program_builder.cpp vela_raw.cpp
          neural_art/bare_blob.cpp executorch/delegate.cpp executorch/loader.cpp tflite/loader.cpp tflite/operators.cpp ${schema_headers}
  PUBLIC npuemu_ethos_u_decode npuemu_isa
  PRIVATE PkgConfig::LIBZIP)
target_include_directories(npuemu_formats SYSTEM PRIVATE ${generated} ${FLATBUFFERS_INCLUDE_DIR})
# Keeps FlatBuffers header-only. Its locale serves to parse numbers from text, which the loaders never ask for.
target_compile_definitions(npuemu_formats PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)

add_subdirectory(neural_art)
add_subdirectory(st_runtime)
add_subdirectory(relocatable)
