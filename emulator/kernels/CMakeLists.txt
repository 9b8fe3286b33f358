# Highway's headers are enough, as the kernels choose their instruction set themselves.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

npuemu_library(kernels
  SOURCES byte_convolution.cpp byte_filter.cpp flat.cpp lane_scale.cpp plain.cpp sigmoid.cpp simd.cpp tensor.cpp vector_loops.cpp
  PUBLIC npuemu_support)
target_include_directories(npuemu_kernels SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
# Only -O3 vectorises the loops that are not written with vectors.
set_source_files_properties(flat.cpp plain.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# Highway includes this file again for each instruction set.
set_source_files_properties(vector_loops.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
