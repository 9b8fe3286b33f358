npuemu_test(diagnostics SOURCES diagnostics_test.cpp LIBRARIES npuemu_checks)
