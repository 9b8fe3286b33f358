#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace npuemu::firmware {

/// The other end of a UART. Either may be empty.
struct Terminal {
  std::function<void(char)> send;
  std::function<std::optional<char>()> receive;
};

/// Arm's CMSDK UART. Bytes take no time, and none is lost: the terminal keeps them until there is room.
class Uart {
 public:
  uint32_t read(uint32_t offset);
  void write(uint32_t offset, uint32_t value);

  /// Whether a byte from the terminal would raise an interrupt.
  bool is_listening() const;
  /// Takes the terminal's next byte, if there is one and room for it.
  void poll();

  bool send_interrupt() const { return send_interrupt_; }
  bool receive_interrupt() const { return receive_interrupt_; }

  Terminal terminal;

 private:
  uint32_t control_ = 0;
  uint32_t baud_divider_ = 0;
  std::optional<char> received_;
  bool send_interrupt_ = false;
  bool receive_interrupt_ = false;
};

}  // namespace npuemu::firmware
