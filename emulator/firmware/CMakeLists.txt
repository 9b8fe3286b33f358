pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET GLOBAL libelf)

npuemu_library(firmware
  SOURCES board_choice.cpp console_log.cpp consoles.cpp elf_image.cpp image.cpp semihosting.cpp
          pseudo_terminal.cpp serial_socket.cpp system.cpp unused_models.cpp wait_judge.cpp
  PUBLIC npuemu_board npuemu_debug npuemu_monitor npuemu_symbols
  PRIVATE npuemu_runtime PkgConfig::LIBELF)

add_subdirectory(debug)
add_subdirectory(gdb)
add_subdirectory(stm32n6)
add_subdirectory(symbols)
