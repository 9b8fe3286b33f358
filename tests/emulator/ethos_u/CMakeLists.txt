npuemu_test(ethos_u
  SOURCES bench.cpp hazards_test.cpp npu_test.cpp pmu_test.cpp rules_test.cpp
          timing/block_walk_test.cpp timing/reuse_test.cpp timing/scheduler_test.cpp
  LIBRARIES npuemu_ethos_u npuemu_chip)
