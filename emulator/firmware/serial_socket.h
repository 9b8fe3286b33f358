// Lets a program on the host talk to a UART through a TCP port.
#pragma once

#include <chrono>
#include <string>

#include "emulator/peripherals/terminal.h"

namespace npuemu::firmware {

/// Listens on the loopback address for one client at a time. What is sent while there is none waits for the next.
class SerialSocket final : public TerminalInput {
 public:
  /// It takes the first free port from this one on, as Arm's FVPs do. Telnet's commands are dropped, unless it is raw.
  /// If it `serves_protocols`, a new client that at once sends a control byte is spared what has waited. It speaks a
  /// binary protocol, and would take a banner for the reply.
  SerialSocket(uint16_t first_port, bool is_raw, bool serves_protocols = false);
  SerialSocket(const SerialSocket&) = delete;
  ~SerialSocket() override;

  uint16_t port() const { return port_; }
  void send(char byte);
  /// Lets a client in, and sends it what has waited.
  void flush();

  bool has_byte() override;
  std::optional<char> take() override;
  bool has_ended() const override { return false; }

 private:
  enum class Telnet : uint8_t { text, after_return, command, option, details, end_of_details };

  /// Whether the byte is text.
  bool follow_telnet(uint8_t byte);
  void hang_up();
  /// Whether a new client has yet to show what it is.
  bool is_greeting();

  bool is_raw_;
  bool serves_protocols_;
  uint16_t port_;
  int listener_ = -1;
  int client_ = -1;
  Telnet telnet_ = Telnet::text;
  std::optional<char> received_;
  std::string waiting_;
  size_t bytes_before_client_ = 0;  ///< Of those, while it is being greeted.
  std::chrono::steady_clock::time_point connected_at_;
};

}  // namespace npuemu::firmware
