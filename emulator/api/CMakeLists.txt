find_package(Threads REQUIRED)
set(headers ${CMAKE_CURRENT_SOURCE_DIR}/include)

# npuemu_shared(TARGET FILE_NAME SOURCES...) makes an installed library.
function(npuemu_shared target file_name)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${headers}> $<INSTALL_INTERFACE:include>)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file_name} VERSION ${PROJECT_VERSION} SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()

# npuemu_exports(TARGET PATTERN...) hides a library's other symbols. Each linker has its own way.
function(npuemu_exports target)
  if(APPLE)
    list(TRANSFORM ARGN PREPEND "LINKER:-exported_symbol,_")
    target_link_options(${target} PRIVATE ${ARGN})
  else()
    set(map ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${map} CONTENT "{ global: @ARGN@; local: *; };\n" @ONLY)
    target_link_options(${target} PRIVATE LINKER:--version-script=${map})
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${map})
  endif()
endfunction()

# The drop-in calls are in the same library, so that they share its lock on the SystemC kernel.
npuemu_shared(npuemu_c npuemu
  batch.cpp boundary.cpp inference.cpp machines.cpp models.cpp operators.cpp task_profile.cpp task_queue.cpp views.cpp
  workloads.cpp
  drop_in/common.cpp drop_in/ethosu_driver.cpp drop_in/ethosu_hooks.cpp drop_in/ethosu_pmu.cpp
  drop_in/host_ethos_u.cpp drop_in/host_neural_art.cpp drop_in/ll_aton.cpp drop_in/ll_aton_reloc.cpp
  drop_in/buffer_table.cpp drop_in/driver_pool.cpp)
# The SystemC library does not load without an sc_main.
npuemu_exports(npuemu_c npuemu_* ethosu_* ETHOSU_PMU_* ll_aton_* LL_ATON_RT_* sc_main)
target_include_directories(npuemu_c PRIVATE ${headers}/npuemu/ethos-u ${headers}/npuemu/neural-art)
target_compile_definitions(npuemu_c PRIVATE NPUEMU_VERSION="${PROJECT_VERSION}")
target_link_libraries(npuemu_c PRIVATE npuemu_runtime npuemu_workload Threads::Threads)
set_target_properties(npuemu_c PROPERTIES EXPORT_NAME npuemu)
add_library(npuemu::npuemu ALIAS npuemu_c)

foreach(family ethos-u neural-art)
  add_library(npuemu_${family} INTERFACE)
  target_include_directories(npuemu_${family} INTERFACE
    $<BUILD_INTERFACE:${headers}/npuemu/${family}> $<INSTALL_INTERFACE:include/npuemu/${family}>)
  target_link_libraries(npuemu_${family} INTERFACE npuemu_c)
  set_target_properties(npuemu_${family} PROPERTIES EXPORT_NAME ${family})
  add_library(npuemu::${family} ALIAS npuemu_${family})
endforeach()

npuemu_shared(npuemu_tlm npuemu-tlm tlm/host_link.cpp tlm/inside.cpp tlm/modules.cpp)
# Sockets are bound across the library's edge, so SystemC's and TLM's type information stays shared.
npuemu_exports(npuemu_tlm *npuemu_tlm* *sc_core* *3tlm*)
target_link_libraries(npuemu_tlm
  PUBLIC PkgConfig::SYSTEMC PRIVATE npuemu_monitor)
set_target_properties(npuemu_tlm PROPERTIES EXPORT_NAME tlm)
add_library(npuemu::tlm ALIAS npuemu_tlm)
