#pragma once

#include <cstdint>
#include <map>

namespace npuemu::neural_art {

/// The registers of the clock and interrupt controllers, the bus interfaces and the epoch controller. Offsets are from
/// the NPU's base. Clock gates are kept, but a unit works whether or not its clock is on.
class ControlUnits {
 public:
  static constexpr int kControllerDone = 28;  ///< Interrupts. Stream engine n has number n.
  static constexpr int kControllerError = 30;
  static constexpr int kLines = 4;

  uint32_t read(uint32_t offset) const;
  void write(uint32_t offset, uint32_t value);
  /// As the hardware does it, with none of a write's effects.
  void set(uint32_t offset, uint32_t value) { changed_[offset] = value; }

  void raise(int interrupt);
  /// Of the four that go to the CPU. It is high if any interrupt in its OR mask is raised, or all in its AND mask.
  bool line(int number) const;

 private:
  std::map<uint32_t, uint32_t> changed_;
};

}  // namespace npuemu::neural_art
