npuemu_test(memory SOURCES address_space_test.cpp bank_timer_test.cpp direct_test.cpp ordinary_memory_test.cpp port_test.cpp
  LIBRARIES npuemu_cache npuemu_dma npuemu_chip)
npuemu_test(arbiter SOURCES arbiter_test.cpp LIBRARIES npuemu_arbiter)
