# docs/fuzzing.md says what each fuzzer takes.
set(parsers
  array blob c_source dataset debug_database elf figures fvp gdb intel_hex mera model network_c picture platform profile
  report shipped signed_image sound summary weight_stream workload)
set(machines command_stream cpu epoch operators relocatable stm32n6_devices stm32n6_image)

npuemu_library(fuzz_parsers
  SOURCES firmware.cpp inputs.cpp models.cpp neural_art.cpp scratch.cpp settings.cpp weight_stream.cpp workload.cpp
  PUBLIC npuemu_fvp npuemu_gdb npuemu_schedule npuemu_symbols)
npuemu_library(fuzz_machines
  SOURCES command_stream.cpp cpu.cpp epoch.cpp operators.cpp relocatable.cpp stm32n6.cpp
  PUBLIC npuemu_fuzz_parsers npuemu_neural_art_function)

set(rows "")
foreach(name ${parsers} ${machines})
  string(APPEND rows "NPUEMU_FUZZER(${name})\n")
endforeach()
file(CONFIGURE OUTPUT fuzzer_list.inc CONTENT "@rows@" @ONLY)
target_include_directories(npuemu_fuzz_parsers PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

add_executable(make_seeds make_seeds.cpp)
target_link_libraries(make_seeds PRIVATE npuemu_formats npuemu_ethos_u_decode)
add_executable(replay replay.cpp)
target_link_libraries(replay PRIVATE npuemu_fuzz_machines)

add_test(NAME fuzz.make_seeds COMMAND make_seeds ${PROJECT_SOURCE_DIR} seeds)
set_tests_properties(fuzz.make_seeds PROPERTIES FIXTURES_SETUP seeds)
foreach(name ${parsers} ${machines})
  add_test(NAME fuzz.${name} COMMAND replay ${name} seeds/${name})
  set_tests_properties(fuzz.${name} PROPERTIES FIXTURES_REQUIRED seeds TIMEOUT 300)
  if(NPUEMU_SANITIZE MATCHES fuzzer-no-link)
    add_executable(${name}_fuzzer EXCLUDE_FROM_ALL entry.cpp)
    target_compile_definitions(${name}_fuzzer PRIVATE NPUEMU_CHOSEN_FUZZER=${name})
    target_link_libraries(${name}_fuzzer PRIVATE npuemu_fuzz_machines)
    # libFuzzer goes through the counters of all linked code after each input.
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
  endif()
endforeach()
