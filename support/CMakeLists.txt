npuemu_library(support SOURCES error.cpp files.cpp forks.cpp instruction_sets.cpp intel_hex.cpp text.cpp PUBLIC fmt::fmt)
