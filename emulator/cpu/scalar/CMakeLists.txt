npuemu_library(cpu_scalar
  SOURCES alu.cpp bits.cpp branches.cpp dsp.cpp handlers.cpp long_shifts.cpp memory.cpp pairs.cpp products.cpp system.cpp
  PUBLIC npuemu_cpu)
