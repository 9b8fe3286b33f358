# npuemu_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) makes the static library npuemu_NAME.
function(npuemu_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(npuemu_${name} STATIC ${arg_SOURCES})
  target_include_directories(npuemu_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(npuemu_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# npuemu_schemas(TARGET FILE.fbs...) lets a target include FILE_generated.h.
function(npuemu_schemas target)
  find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
  find_program(FLATC flatc REQUIRED)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
  foreach(schema ${ARGN})
    get_filename_component(name ${schema} NAME_WE)
    add_custom_command(OUTPUT ${generated}/${name}_generated.h
      COMMAND ${FLATC} --cpp --scoped-enums -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}
      DEPENDS ${schema})
    target_sources(${target} PRIVATE ${generated}/${name}_generated.h)
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${generated} ${FLATBUFFERS_INCLUDE_DIR})
  # Keeps FlatBuffers header-only. Its locale serves to parse numbers from text, which we never ask for.
  target_compile_definitions(${target} PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
endfunction()

# npuemu_embed_json(TARGET FOLDER) builds the files of models/FOLDER into a target, so that it needs no files beside it.
# The target includes FOLDER.inc, which has a row {name, text} for each, or {name, text, true} for one in a subfolder.
function(npuemu_embed_json target folder)
  set(top ${PROJECT_SOURCE_DIR}/models/${folder})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${top} ${top}/*.json)
  set(rows "")
  foreach(file ${files})
    get_filename_component(name ${file} NAME_WLE)
    file(READ ${top}/${file} text)
    string(APPEND rows "{\"${name}\", R\"json(${text})json\"")
    if(file MATCHES "/")
      string(APPEND rows ", true")
    endif()
    string(APPEND rows "},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${top}/${file})
  endforeach()
  file(CONFIGURE OUTPUT ${folder}.inc CONTENT "@rows@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# npuemu_test(NAME SOURCES ... LIBRARIES ...) makes the executable NAME_test and registers its cases.
function(npuemu_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  # The main is an object, not a library: SystemC's own main would otherwise win and run no test.
  add_executable(${name}_test ${arg_SOURCES} $<TARGET_OBJECTS:test_main>)
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest)
  target_compile_definitions(${name}_test PRIVATE NPUEMU_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name}_test PRIVATE -O0)  # optimising assertions only costs build time
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()
