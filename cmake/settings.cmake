if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Parsing SystemC, GoogleTest and the standard library once for each target, not each file, makes a clean build and the
# lint several times faster. So names in a target's unnamed namespaces must differ.
option(CMAKE_UNITY_BUILD "Compile each target as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The executable and the shared libraries are linked from the same objects. A library exports what its header marks.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Host operators must round floats as the reference kernels do, so no fused multiply-add.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-restrict)  # g++ 12 reports std::string's own code (GCC bug 105329)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)  # it takes a unity build's files for headers
endif()
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(_LIBCPP_VERSION version USES_LIBCXX)
if(USES_LIBCXX)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fexperimental-library>)  # for std::jthread, before libc++ 20
  # libc++ compares types by address, so TLM's must stay visible if sockets are to be bound across a library's edge.
  unset(CMAKE_CXX_VISIBILITY_PRESET)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fvisibility-ms-compat>)
endif()
if(NPUEMU_WERROR)
  add_compile_options(-Werror)
endif()
if(NPUEMU_SANITIZE)
  add_compile_options(-fsanitize=${NPUEMU_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${NPUEMU_SANITIZE})
  # Clang 14 cannot compile coroutines with this check.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
endif()
