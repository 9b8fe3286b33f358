# A library for each container, since each is compiled as one file.
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)

npuemu_library(program
  SOURCES axis_map.cpp dynamic_shape.cpp ethos_u_payload.cpp npy.cpp program_builder.cpp
  PUBLIC npuemu_ethos_u_decode npuemu_isa)

add_subdirectory(tflite)
npuemu_library(executorch
  SOURCES executorch/bundle.cpp executorch/delegate.cpp executorch/file.cpp executorch/loader.cpp executorch/scales.cpp
          executorch/values.cpp
  PUBLIC npuemu_program)
npuemu_schemas(npuemu_executorch executorch/executorch.fbs)
add_subdirectory(c_source)
add_subdirectory(st_runtime)
add_subdirectory(neural_art)
add_subdirectory(relocatable)
add_subdirectory(mera)
add_subdirectory(shipped)

npuemu_library(formats
  SOURCES load.cpp raw_quantization.cpp stream_types.cpp vela_raw.cpp vela_summary.cpp zip_archive.cpp
  PUBLIC npuemu_executorch npuemu_network_c npuemu_relocatable npuemu_shipped npuemu_tflite
  PRIVATE PkgConfig::LIBZIP)
