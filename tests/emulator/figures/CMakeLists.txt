npuemu_test(figures SOURCES figures_test.cpp LIBRARIES npuemu_figures)
