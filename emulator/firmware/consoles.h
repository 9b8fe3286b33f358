// Joins a board's UARTs and the guest's other consoles to the host's streams, files and sockets.
#pragma once

#include <list>
#include <span>

#include "emulator/firmware/console_log.h"
#include "emulator/firmware/pseudo_terminal.h"
#include "emulator/firmware/serial_socket.h"

namespace npuemu::firmware {

struct UartSetup {
  std::string output;  ///< A file. "-" is the standard stream and empty is none, here and in the next.
  std::string input;
  bool stops_on_eot = false;
  std::string stop_text;
  uint16_t port = 0;  ///< Of a socket, if it has one.
  bool is_raw = false;
  bool serves_protocols = false;  ///< As for a SerialSocket.
  bool needs_socket = false;      ///< If not, it does without where the host allows none.
  /// If set, it is told which port the socket got.
  std::function<void(uint16_t)> on_listening;
  /// If set, it has a pseudo-terminal, and this is told its name.
  std::function<void(const std::string&)> on_pseudo_terminal;
};

class Consoles {
 public:
  /// `stop` ends the run with a status. No log may replace one of `inputs`, the files that the run reads.
  void connect(Terminal& terminal, const UartSetup& uart, std::span<const std::string> inputs,
               const std::function<void(int)>& stop);

  /// To standard output.
  void print(std::string_view text) { logs_.front().write(text); }
  /// Passes on what has no line's end yet, such as a prompt.
  void flush();
  /// Nothing may be sent after it.
  void close();

 private:
  ConsoleLog* open_log(const std::string& name, std::span<const std::string> inputs);
  std::shared_ptr<SerialSocket> open_socket(const UartSetup& uart);

  std::list<ConsoleLog> logs_{1};  ///< The first is standard output.
  std::vector<std::shared_ptr<SerialSocket>> sockets_;
  std::vector<std::shared_ptr<PseudoTerminal>> pseudo_terminals_;
};

}  // namespace npuemu::firmware
