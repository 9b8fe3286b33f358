# What lets the command start sooner on Linux. It works the same without.

# A sanitizer has a heap of its own.
if(NOT NPUEMU_SANITIZE)
  target_sources(npuemu PRIVATE heap.cpp)
endif()

# A wheel bundles only the libraries that are linked.
if(SKBUILD)
  return()
endif()
target_sources(npuemu PRIVATE deferred_libraries.cpp)
target_link_libraries(npuemu PRIVATE PkgConfig::LIBDW PkgConfig::LIBZIP PkgConfig::SNDFILE ${CMAKE_DL_LIBS})
target_link_options(npuemu PRIVATE LINKER:--as-needed)
foreach(library dw sndfile zip)
  string(TOUPPER ${library} name)
  find_library(${name}_FILE ${library} HINTS ${LIBDW_LIBRARY_DIRS} ${LIBZIP_LIBRARY_DIRS} ${SNDFILE_LIBRARY_DIRS} REQUIRED)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${name}_FILE} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "SONAME +([^\n]+)" found "${headers}")
  target_compile_definitions(npuemu PRIVATE NPUEMU_${name}_SONAME="${CMAKE_MATCH_1}")
endforeach()
