#pragma once

#include <cstdint>
#include <optional>
#include <utility>

namespace npuemu::cpu {

/// Counts down on the processor's clock. Its value is worked out when it is asked for.
class SysTick {
 public:
  enum Register : uint8_t { kControl = 0, kReload = 4, kValue = 8, kCalibration = 12 };

  /// Returns whether it has raised its exception since the last call. Call it before `read` and `write`.
  bool catch_up(uint64_t now) {
    const uint64_t elapsed = now - std::exchange(updated_at_, now);
    if (!(control_ & kEnabled)) return false;
    const std::optional<uint64_t> to_zero = cycles_to_zero();
    const uint64_t period = uint64_t{reload_} + 1;
    value_ = elapsed <= value_ ? value_ - elapsed : reload_ - (elapsed - value_ - 1) % period;
    if (!to_zero || elapsed < *to_zero) return false;
    control_ |= kCounted;
    return control_ & kInterrupts;
  }

  std::optional<uint64_t> next_exception() const {
    const std::optional<uint64_t> to_zero = cycles_to_zero();
    if (!to_zero || !(control_ & kEnabled) || !(control_ & kInterrupts)) return std::nullopt;
    return updated_at_ + *to_zero;
  }

  uint32_t read(uint32_t offset) {
    constexpr uint32_t kNoReferenceClock = 0xc0000000;
    if (offset == kControl) return std::exchange(control_, control_ & ~kCounted) | kProcessorClock;
    return offset == kReload ? reload_ : offset == kValue ? value_ : kNoReferenceClock;
  }

  void write(uint32_t offset, uint32_t value) {
    if (offset == kControl) control_ = (control_ & kCounted) | (value & (kEnabled | kInterrupts));
    if (offset == kReload) reload_ = value & 0xffffff;
    if (offset == kValue) value_ = 0, control_ &= ~kCounted;
  }

 private:
  static constexpr uint32_t kEnabled = 1, kInterrupts = 2, kProcessorClock = 4, kCounted = 1 << 16;

  std::optional<uint64_t> cycles_to_zero() const {
    if (value_ != 0) return value_;
    return reload_ == 0 ? std::nullopt : std::optional<uint64_t>(reload_ + 1);
  }

  uint32_t control_ = 0, reload_ = 0, value_ = 0;
  uint64_t updated_at_ = 0;
};

/// The cycle counter of the DWT or of the PMU.
class CycleCounter {
 public:
  uint32_t value(uint64_t now) const { return static_cast<uint32_t>(runs_ ? now + offset_ : offset_); }
  void set(uint64_t now, uint32_t count) { offset_ = runs_ ? count - now : count; }
  void enable(uint64_t now, bool runs) {
    const uint32_t count = value(now);
    runs_ = runs;
    set(now, count);
  }

 private:
  bool runs_ = false;
  uint64_t offset_ = 0;
};

}  // namespace npuemu::cpu
