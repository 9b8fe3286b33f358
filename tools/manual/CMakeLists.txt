add_executable(describe-tables describe.cpp)
target_link_libraries(describe-tables PRIVATE npuemu_isa)
set_target_properties(describe-tables PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
