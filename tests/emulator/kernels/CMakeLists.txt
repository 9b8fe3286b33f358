find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

npuemu_test(kernels SOURCES plain_test.cpp properties.cpp rounding_test.cpp simd_test.cpp
  LIBRARIES npuemu_kernels ${RAPIDCHECK_LIBRARY})
target_include_directories(kernels_test SYSTEM PRIVATE ${GEMMLOWP_INCLUDE_DIR})
