# What is installed, and the packages that are made of it.

if(SKBUILD)
  # A wheel holds no links, so the library goes in under the name that programs load it by.
  install(TARGETS npuemu DESTINATION npuemu/native)
  install(FILES $<TARGET_FILE:npuemu_c> DESTINATION npuemu/native/lib RENAME $<TARGET_SONAME_FILE_NAME:npuemu_c>)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(cmake_files ${CMAKE_INSTALL_LIBDIR}/cmake/npuemu)

install(TARGETS npuemu)
install(TARGETS npuemu_c npuemu_ethos-u npuemu_neural-art EXPORT npuemu)
install(TARGETS npuemu_tlm EXPORT npuemu-tlm)
install(DIRECTORY emulator/api/include/ TYPE INCLUDE)
install(DIRECTORY examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/npuemu/examples)
install(DIRECTORY models/examples/digits DESTINATION ${CMAKE_INSTALL_DATADIR}/npuemu REGEX "\\.py$|__pycache__" EXCLUDE)
install(DIRECTORY docs/ TYPE DOC)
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
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libsystemc-dev)
include(CPack)
