# What is installed, and the packages that are made of it.

include(GNUInstallDirs)

# Every package has these in the same place relative to its command, so that the manual can find them.
function(install_shared_files share)
  file(RELATIVE_PATH to_command ${CMAKE_INSTALL_FULL_DATADIR}/npuemu/fvp ${CMAKE_INSTALL_FULL_BINDIR})
  npuemu_launchers(${PROJECT_BINARY_DIR}/installed/fvp ${to_command})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/installed/fvp DESTINATION ${share}/npuemu USE_SOURCE_PERMISSIONS)
  install(DIRECTORY examples models/examples/ DESTINATION ${share}/npuemu
          REGEX "models/examples/.*\\.py$|__pycache__|\\.elf$" EXCLUDE)
  install(FILES tests/fixtures/relocatable/short_header.bin DESTINATION ${share}/npuemu/examples RENAME network_rel.bin)
  install(FILES scripts/completion.bash DESTINATION ${share}/bash-completion/completions RENAME npuemu)
  install(FILES docs/npuemu.1 DESTINATION ${share}/man/man1)
  install(DIRECTORY docs/ DESTINATION ${share}/doc/npuemu PATTERN npuemu.1 EXCLUDE)
endfunction()

if(SKBUILD)
  # A wheel holds no links, so the library goes in under the name that programs load it by.
  install(TARGETS npuemu DESTINATION npuemu/native)
  install(FILES $<TARGET_FILE:npuemu_c> DESTINATION npuemu/native/lib RENAME $<TARGET_SONAME_FILE_NAME:npuemu_c>)
  install(DIRECTORY emulator/api/include ${PROJECT_BINARY_DIR}/page ${PROJECT_BINARY_DIR}/fvp
          DESTINATION npuemu/native USE_SOURCE_PERMISSIONS PATTERN tlm.h EXCLUDE)
  install_shared_files(${SKBUILD_DATA_DIR}/share)
  return()
endif()

include(CMakePackageConfigHelpers)
set(cmake_files ${CMAKE_INSTALL_LIBDIR}/cmake/npuemu)

install(TARGETS npuemu)
install_shared_files(${CMAKE_INSTALL_DATADIR})
install(TARGETS npuemu_c npuemu_ethos-u npuemu_neural-art EXPORT npuemu)
install(TARGETS npuemu_tlm EXPORT npuemu-tlm)
install(DIRECTORY emulator/api/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT npuemu NAMESPACE npuemu:: FILE targets.cmake DESTINATION ${cmake_files})
install(EXPORT npuemu-tlm NAMESPACE npuemu:: FILE tlm-targets.cmake DESTINATION ${cmake_files})
configure_package_config_file(cmake/npuemuConfig.cmake.in npuemuConfig.cmake INSTALL_DESTINATION ${cmake_files})
write_basic_package_version_file(npuemuConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/npuemuConfig.cmake ${PROJECT_BINARY_DIR}/npuemuConfigVersion.cmake
        DESTINATION ${cmake_files})

function(install_pkg_config name description library include_folder requires)
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  configure_file(cmake/npuemu.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(npuemu "Emulated microcontroller NPUs" npuemu "" "")
install_pkg_config(npuemu-ethos-u "The Ethos-U core driver's calls, on an emulated NPU" npuemu /npuemu/ethos-u npuemu)
install_pkg_config(npuemu-neural-art "The Neural-ART runtime's calls, on an emulated NPU" npuemu /npuemu/neural-art npuemu)
install_pkg_config(npuemu-tlm "Microcontroller NPUs as TLM-2.0 modules" npuemu-tlm "" systemc)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The npuemu developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Emulator of Arm Ethos-U and ST Neural-ART NPUs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The command, the C library with its drop-in headers, and the TLM-2.0 modules.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The command loads these when it needs them, so no tool sees that. It shares libzip with the library.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdw1, libsndfile1")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libsystemc-dev)
include(CPack)
