npuemu_library(cpu_system SOURCES control_space.cpp exception_frames.cpp mpu.cpp processor.cpp PUBLIC npuemu_cpu)
