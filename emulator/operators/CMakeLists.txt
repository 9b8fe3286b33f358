find_path(GEMMLOWP_INCLUDE_DIR gemmlowp/fixedpoint/fixedpoint.h REQUIRED)

# What every framework's operators are built on.
npuemu_library(operator_calls
  SOURCES call.cpp elements.cpp fixed_softmax.cpp requantize.cpp
  PUBLIC npuemu_program npuemu_kernels)
target_include_directories(npuemu_operator_calls SYSTEM PUBLIC ${GEMMLOWP_INCLUDE_DIR})

add_subdirectory(executorch)
add_subdirectory(tflite_micro)

npuemu_library(operators
  SOURCES activations.cpp convolution.cpp cost.cpp detection.cpp elementwise.cpp executorch_work.cpp host_operators.cpp
          indexing.cpp movement.cpp neural_art.cpp normalization.cpp onnx.cpp reduction.cpp resize.cpp
          unary.cpp work.cpp
  PUBLIC npuemu_executorch_kernels npuemu_formats npuemu_micro_operators npuemu_operator_calls
  PRIVATE nlohmann_json::nlohmann_json)
npuemu_embed_json(npuemu_operators operator-costs)
# Refitting the tables then rebuilds one small file.
set_source_files_properties(cost.cpp work.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
