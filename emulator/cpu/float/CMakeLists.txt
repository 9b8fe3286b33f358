npuemu_library(cpu_float
  SOURCES arithmetic.cpp handlers.cpp shortcuts.cpp transfers.cpp
  PUBLIC npuemu_cpu)
