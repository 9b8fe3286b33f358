# A platform needs this too, and has no SystemC.
npuemu_library(shares SOURCES shares.cpp PUBLIC npuemu_support)
npuemu_library(arbiter SOURCES arbiter.cpp master_stream.cpp wait_log.cpp PUBLIC npuemu_memory npuemu_shares)
npuemu_library(memory SOURCES address_gate.cpp address_space.cpp pending_writes.cpp bank_timer.cpp banks.cpp sockets.cpp targets.cpp PUBLIC npuemu_simulation)
