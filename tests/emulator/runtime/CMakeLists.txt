npuemu_test(runtime SOURCES device_test.cpp layers_test.cpp timing_reuse_test.cpp ../platform/presets_test.cpp LIBRARIES npuemu_runtime)
