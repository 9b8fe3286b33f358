npuemu_library(simulation SOURCES agenda.cpp clock.cpp process.cpp shared_state.cpp PUBLIC npuemu_support PkgConfig::SYSTEMC)
