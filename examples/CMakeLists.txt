# Builds on its own against an installed npuemu. Each program takes the folder of the digits network.
cmake_minimum_required(VERSION 3.22)
project(npuemu_examples LANGUAGES C CXX)

if(NOT TARGET npuemu::npuemu)
  find_package(npuemu REQUIRED COMPONENTS tlm)
endif()

add_executable(run_model run_model.c)
target_link_libraries(run_model PRIVATE npuemu::npuemu)

add_executable(drop_in drop_in.c)
target_link_libraries(drop_in PRIVATE npuemu::ethos-u)

add_executable(tlm_platform tlm_platform.cpp)
target_link_libraries(tlm_platform PRIVATE npuemu::tlm)
target_compile_options(tlm_platform PRIVATE -fvisibility=default)  # the kernel calls sc_main
