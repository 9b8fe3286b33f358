set(units activation.cpp arithmetic.cpp convolution.cpp pooling.cpp stream_engine.cpp)
npuemu_library(neural_art_function
  SOURCES ${units} fabric.cpp frames.cpp graph.cpp outline.cpp register_bank.cpp
  PUBLIC npuemu_isa npuemu_memory
  PRIVATE npuemu_kernels)
# Only -O3 vectorises the loops over a frame.
set_source_files_properties(${units} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
