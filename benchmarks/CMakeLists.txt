find_package(benchmark REQUIRED)

add_executable(kernels_benchmark kernels_benchmark.cpp)
target_link_libraries(kernels_benchmark PRIVATE npuemu_isa npuemu_kernels benchmark::benchmark)

add_executable(threads_benchmark threads_benchmark.cpp)
target_link_libraries(threads_benchmark PRIVATE npuemu::npuemu benchmark::benchmark)
