npuemu_library(cpu
  SOURCES block_cache.cpp core.cpp cpu_loop.cpp guest_memory.cpp handlers.cpp
          pipeline.cpp pipeline_models.cpp steps.cpp stop.cpp waits.cpp
  PUBLIC npuemu_arm_isa
  PRIVATE npuemu_cpu_scalar npuemu_cpu_float npuemu_cpu_helium)

add_subdirectory(scalar)
add_subdirectory(float)
add_subdirectory(helium)
add_subdirectory(system)
