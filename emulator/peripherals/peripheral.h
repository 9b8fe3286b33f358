// A device on the CPU's bus. The platform says where it lies and which interrupt lines it drives.
#pragma once

#include "emulator/peripherals/peripheral_host.h"

namespace npuemu {

/// A device throws this to answer an access with a bus error. To stop the run it calls `fail`, and the board puts its
/// name and the register's in front.
struct BusError {
  std::string cause;
};

/// What could change a register that a loop does nothing but read.
enum class ChangedBy : uint8_t {
  anything,  ///< Such as time itself, or the read.
  events,    ///< Only a write, or a device's event. The loop is skipped up to the next.
  input,     ///< Those, and a terminal.
};

class Peripheral {
 public:
  virtual ~Peripheral() = default;

  /// Called once all devices have been made, so that it can find others.
  virtual void connect() {}

  /// A word, at an offset from its base that is a multiple of 4.
  virtual uint32_t read(uint32_t offset) = 0;
  virtual void write(uint32_t offset, uint32_t value) = 0;
  /// A byte or a halfword, in the low bits. As on an APB it is by default an access of the word, with zeros around it.
  virtual uint32_t read_part(uint32_t offset, unsigned /*bytes*/) { return read(offset & ~3U) >> offset % 4 * 8; }
  virtual void write_part(uint32_t offset, unsigned /*bytes*/, uint32_t value) {
    write(offset & ~3U, value << offset % 4 * 8);
  }
  virtual ChangedBy changed_by(uint32_t /*offset*/) const { return ChangedBy::anything; }
  /// For messages. Empty leaves them with the offset.
  virtual std::string register_name(uint32_t /*offset*/) const { return {}; }

  // The next two are asked after each access, event and poll.

  /// Bit n drives the nth of its lines.
  virtual uint32_t interrupts() const { return 0; }
  /// The CPU's cycle at which it next does something by itself that firmware could be waiting for. Sleep and idle loops
  /// skip up to it, and firmware that waits when no device has one is stuck.
  virtual std::optional<uint64_t> next_event() const { return std::nullopt; }
  /// Whether its events or its input can reset the system, or write wherever firmware has told it to.
  virtual bool acts_beyond_itself() const { return false; }
  /// Brings it up to the CPU's time. It is called before each access, and at or just after each event.
  virtual void catch_up() {}

  /// Whether something from outside could make it interrupt. While it says so, it is polled.
  virtual bool is_listening() const { return false; }
  virtual void poll() {}

  /// Itself, if it is also a guard.
  virtual BusGuard* as_guard() { return nullptr; }
};

/// A kind of device that a platform file may name. chip/peripheral_types.cpp gathers the tables of them.
struct PeripheralType {
  using Make = std::unique_ptr<Peripheral> (*)(PeripheralHost&, const PeripheralSettings&);

  std::string_view name;
  uint32_t bytes;  ///< Of addresses that it takes, unless the platform says otherwise.
  Make make;
  std::string_view options;  ///< The names of those that it reads, on itself or on others, with spaces between them.
};

/// A PeripheralType::Make for a class whose constructor takes both arguments, the host alone, or nothing.
template <typename Device>
std::unique_ptr<Peripheral> make_device(PeripheralHost& host, const PeripheralSettings& settings) {
  if constexpr (std::is_constructible_v<Device, PeripheralHost&, const PeripheralSettings&>) {
    return std::make_unique<Device>(host, settings);
  } else if constexpr (std::is_constructible_v<Device, PeripheralHost&>) {
    return std::make_unique<Device>(host);
  } else {
    return std::make_unique<Device>();
  }
}

}  // namespace npuemu
