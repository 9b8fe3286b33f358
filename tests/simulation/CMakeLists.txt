npuemu_test(simulation SOURCES clock_test.cpp timing_memo_test.cpp LIBRARIES npuemu_chip)
