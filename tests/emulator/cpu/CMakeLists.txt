npuemu_test(cpu SOURCES core_test.cpp pipeline_test.cpp steps_test.cpp table_test.cpp LIBRARIES npuemu_cpu_cases)
