# A platform needs this too, and has no SystemC.
npuemu_library(shares SOURCES shares.cpp PUBLIC npuemu_support)
npuemu_library(memory SOURCES address_space.cpp pending_writes.cpp bank_timer.cpp banks.cpp sockets.cpp targets.cpp PUBLIC npuemu_shares npuemu_simulation)
