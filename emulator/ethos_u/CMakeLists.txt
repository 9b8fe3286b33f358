add_subdirectory(decode)
add_subdirectory(function)
add_subdirectory(rules)

npuemu_library(ethos_u_parameters SOURCES timing/parameters.cpp PUBLIC npuemu_isa)

npuemu_library(ethos_u
  SOURCES
    npu.cpp pmu.cpp register_file.cpp sequencer.cpp
    timing/block_walk.cpp timing/box.cpp timing/command_reader.cpp timing/compute_stage.cpp
    timing/constant_reader.cpp timing/copy_engine.cpp timing/input_stage.cpp timing/job_timing.cpp
    timing/ledger.cpp timing/output_stage.cpp timing/scheduler.cpp timing/unit_rates.cpp
  PUBLIC npuemu_dma npuemu_ethos_u_decode npuemu_ethos_u_function npuemu_ethos_u_parameters npuemu_ethos_u_rules)
