find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

npuemu_library(support
  SOURCES error.cpp files.cpp forks.cpp instruction_sets.cpp intel_hex.cpp loopback.cpp text.cpp
  PUBLIC fmt::fmt)
target_include_directories(npuemu_support SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
