// The devices of a board: where they lie, the interrupt lines that they share, and when each next does something.
#pragma once

#include <algorithm>
#include <deque>

#include "emulator/chip/board_memories.h"
#include "emulator/peripherals/peripheral.h"

namespace npuemu {

class BoardDevices {
 public:
  static constexpr uint64_t kNever = UINT64_MAX;

  struct Device {
    PeripheralSettings settings;
    PeripheralType::Make make;
    std::vector<unsigned> lines;
    bool is_modelled = false;
    std::unique_ptr<Peripheral> model;
    uint32_t raised = 0;  ///< What the model last said of its interrupts and its next event.
    uint64_t event = kNever;
    bool has_interrupted = false;  ///< Since the last reset, like the next.
    bool is_written = false;

    bool drives(unsigned line) const { return std::ranges::count(lines, line) != 0; }
    /// Such as "register 0x10 of uart0".
    std::string name_register(uint32_t offset) const;
  };

  /// Checks the platform's peripherals, of which the NPU is the first, but makes none yet.
  BoardDevices(const Platform& platform, const BoardMemories& memories, PeripheralHost& host,
               PeripheralType::Make make_npu);

  /// As after a reset.
  void make_all();

  /// Null if the address is not for a device. One that the platform does not list is ignored.
  Device* at(uint32_t address);
  uint32_t offset_in(const Device& device, uint32_t address) const {
    return (address & ~alias_mask_) - (device.settings.base & ~alias_mask_);
  }
  Device& npu() { return devices_.front(); }
  const Device& npu() const { return devices_.front(); }
  std::span<Peripheral* const> models() const { return models_; }
  std::span<BusGuard* const> guards() const { return guards_; }
  const std::deque<Device>& listed() const { return devices_; }
  /// A device that drives the line, or null.
  const Device* source_of(unsigned line) const;

  /// Asks a device for its interrupts and its next event. Returns whether the CPU must attend to either.
  bool update(Device& device);
  void update_all();
  uint64_t next_event() const { return next_event_; }
  /// Runs the events that are due, and polls the devices that listen.
  void attend(uint64_t now);
  std::span<Device* const> listeners() const { return listeners_; }

  /// A line is high while any of its devices raises it.
  std::function<void(unsigned line, bool level)> drive_line;

 private:
  void add(const PeripheralDescription& description, const PeripheralType& type, const BoardMemories& memories);
  Device* listed_at(uint32_t address);

  PeripheralHost& host_;
  uint32_t alias_mask_;
  std::deque<Device> devices_;
  std::map<uint32_t, Device*> by_address_;
  std::map<uint32_t, Device> unlisted_;  ///< By page.
  std::vector<Peripheral*> models_;
  std::vector<BusGuard*> guards_;
  std::vector<Device*> listeners_;
  std::array<int, PeripheralDescription::kNmiLine + 1> raisers_{};
  uint64_t next_event_ = kNever;
};

}  // namespace npuemu
