#include "emulator/firmware/uart.h"

#include <utility>

namespace npuemu::firmware {
namespace {

enum UartRegister : uint8_t { kData = 0, kState = 4, kControl = 8, kInterrupts = 12, kBaudDivider = 16 };

/// Bits of kState and kInterrupts. kControl's enables for the interrupts are two higher.
constexpr uint32_t kSending = 1, kReceiving = 2;
constexpr int kEnableShift = 2;

}  // namespace

bool Uart::is_listening() const { return terminal.receive && !received_ && (control_ >> kEnableShift & kReceiving); }

void Uart::poll() {
  if (received_ || !terminal.receive) return;
  received_ = terminal.receive();
  if (received_ && (control_ >> kEnableShift & kReceiving)) receive_interrupt_ = true;
}

uint32_t Uart::read(uint32_t offset) {
  switch (offset) {
    case kData:
      return static_cast<uint8_t>(std::exchange(received_, std::nullopt).value_or(0));
    case kState:
      poll();
      return received_ ? kReceiving : 0;
    case kControl:
      return control_;
    case kInterrupts:
      return (send_interrupt_ ? kSending : 0) | (receive_interrupt_ ? kReceiving : 0);
    case kBaudDivider:
      return baud_divider_;
    default:
      return 0;
  }
}

void Uart::write(uint32_t offset, uint32_t value) {
  switch (offset) {
    case kData:
      if (terminal.send) terminal.send(static_cast<char>(value));
      if (control_ >> kEnableShift & kSending) send_interrupt_ = true;
      break;
    case kControl:
      control_ = value & 0x7f;
      break;
    case kInterrupts:
      if (value & kSending) send_interrupt_ = false;
      if (value & kReceiving) receive_interrupt_ = false;
      break;
    case kBaudDivider:
      baud_divider_ = value & 0xfffff;
      break;
    default:
      break;
  }
}

}  // namespace npuemu::firmware
