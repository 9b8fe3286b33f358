npuemu_library(chip
  SOURCES chip.cpp families.cpp interconnect.cpp simulation_context.cpp
          ethos_u/block.cpp ethos_u/checks.cpp ethos_u/family.cpp ethos_u/hazards.cpp ethos_u/host_memory.cpp
          ethos_u/outline.cpp ethos_u/reach.cpp
          neural_art/beside_cpu.cpp neural_art/block.cpp neural_art/family.cpp neural_art/host_memory.cpp
  PUBLIC npuemu_checks npuemu_ethos_u_decode npuemu_ethos_u_parameters npuemu_memory npuemu_platform
  PRIVATE npuemu_arbiter npuemu_cache npuemu_ethos_u npuemu_neural_art)

# Apart, since only firmware needs the CPU's side of a chip.
npuemu_library(board
  SOURCES board.cpp board_bus.cpp board_devices.cpp board_memories.cpp board_npu.cpp peripheral_types.cpp
          stm32n6_caches/caches.cpp stm32n6_caches/cpu_lines.cpp stm32n6_caches/npu_lines.cpp
          stm32n6_caches/stale_bytes.cpp
  PUBLIC npuemu_chip npuemu_cpu_system npuemu_peripherals
  PRIVATE npuemu_cache npuemu_stm32n6_devices)
