npuemu_library(runtime
  SOURCES cpu_contention.cpp cpu_time.cpp device.cpp initial_state.cpp installation.cpp memory_filler.cpp
          memory_mode.cpp other_places.cpp placement.cpp program_checks.cpp random_inputs.cpp refusals.cpp request.cpp
          runtime_bytes.cpp what_if.cpp workers.cpp
          drivers/ethos_u_cpu_time.cpp drivers/ethos_u_driver.cpp
          drivers/neural_art_cpu_time.cpp drivers/neural_art_driver.cpp drivers/neural_art_warm_cache.cpp
  PUBLIC npuemu_figures npuemu_formats npuemu_monitor npuemu_operators
  PRIVATE npuemu_cache)

add_subdirectory(relocatable)
