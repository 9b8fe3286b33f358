// Arm's CMSDK timer and watchdog, which count down. Their values are worked out when they are asked for.

#include <utility>

#include "emulator/peripherals/scaling.h"
#include "emulator/peripherals/types.h"
#include "support/error.h"

namespace npuemu {
namespace {

/// A device's own clock, which is the CPU's unless the option `clock_hz` gives another.
class DeviceClock {
 public:
  DeviceClock(const PeripheralHost& host, const PeripheralSettings& settings)
      : host_(host), hz_(settings.number("clock_hz", 0)), ticks_(now()) {}

  /// Since this was last asked.
  uint64_t take_elapsed() {
    const uint64_t before = std::exchange(ticks_, now());
    return ticks_ - before;
  }
  /// The CPU's cycle by which so many more will have passed.
  uint64_t cycle_after(uint64_t ticks) const { return scale_up(ticks_ + ticks, host_.cpu_clock_hz(), hz()); }

 private:
  uint64_t hz() const { return hz_ != 0 ? hz_ : host_.cpu_clock_hz(); }
  uint64_t now() const { return scale_down(host_.cpu_cycles(), hz(), host_.cpu_clock_hz()); }

  const PeripheralHost& host_;
  uint64_t hz_;
  uint64_t ticks_;
};

/// Counts down to 0, and reloads on the tick after.
struct DownCounter {
  uint64_t ticks_to_zero() const { return value != 0 ? value : uint64_t{reload} + 1; }
  /// Returns how often it has reached 0.
  uint64_t count(uint64_t ticks) {
    const uint64_t period = uint64_t{reload} + 1, first = ticks_to_zero();
    value = ticks <= value ? value - ticks : reload - (ticks - value - 1) % period;
    return ticks < first ? 0 : 1 + (ticks - first) / period;
  }

  uint32_t reload = 0;
  uint32_t value = 0;
};

class CmsdkTimer final : public Peripheral {
 public:
  CmsdkTimer(PeripheralHost& host, const PeripheralSettings& settings) : clock_(host, settings) {}

 private:
  enum Register : uint8_t { kControl = 0, kValue = 4, kReload = 8, kInterrupt = 12 };
  static constexpr uint32_t kEnabled = 1, kUsesExternalInput = 6, kInterrupts = 8;

  bool is_counting() const { return (control_ & kEnabled) && (counter_.value != 0 || counter_.reload != 0); }

  void catch_up() override {
    const uint64_t ticks = clock_.take_elapsed();
    if (is_counting() && counter_.count(ticks) != 0 && (control_ & kInterrupts)) is_raised_ = true;
  }
  std::optional<uint64_t> next_event() const override {
    if (!is_counting() || !(control_ & kInterrupts) || is_raised_) return std::nullopt;
    return clock_.cycle_after(counter_.ticks_to_zero());
  }
  uint32_t interrupts() const override { return is_raised_; }
  ChangedBy changed_by(uint32_t offset) const override {
    return offset == kValue ? ChangedBy::anything : ChangedBy::events;
  }

  uint32_t read(uint32_t offset) override {
    if (offset == kValue || offset == kReload) return offset == kValue ? counter_.value : counter_.reload;
    return offset == kControl ? control_ : offset == kInterrupt && is_raised_;
  }
  void write(uint32_t offset, uint32_t value) override {
    if (offset == kControl && (value & kUsesExternalInput)) fail(Status::not_modelled, "its input is not modelled");
    if (offset == kControl) control_ = value & 15;
    if (offset == kReload) counter_.reload = value;
    if (offset == kReload || offset == kValue) counter_.value = value;
    if (offset == kInterrupt && (value & 1)) is_raised_ = false;
  }

  DeviceClock clock_;
  DownCounter counter_;
  uint32_t control_ = 0;
  bool is_raised_ = false;
};

/// It interrupts when it runs out, and resets the system if it does so again before that is cleared.
class CmsdkWatchdog final : public Peripheral {
 public:
  CmsdkWatchdog(PeripheralHost& host, const PeripheralSettings& settings) : host_(host), clock_(host, settings) {}

 private:
  enum Register : uint16_t { kLoad = 0, kValue = 4, kControl = 8, kClear = 12, kRaw = 16, kMasked = 20, kLock = 0xc00 };
  static constexpr uint32_t kEnabled = 1, kResets = 2, kKey = 0x1acce551;

  void catch_up() override {
    const uint64_t ticks = clock_.take_elapsed();
    const uint64_t timeouts = control_ & kEnabled ? counter_.count(ticks) : 0;
    if (timeouts > (is_raised_ ? 0 : 1) && (control_ & kResets)) host_.request_reset(ResetCause::slow_watchdog);
    is_raised_ = is_raised_ || timeouts != 0;
  }
  std::optional<uint64_t> next_event() const override {
    if (!(control_ & kEnabled) || (is_raised_ && !(control_ & kResets))) return std::nullopt;
    return clock_.cycle_after(counter_.ticks_to_zero());
  }
  bool acts_beyond_itself() const override { return true; }
  uint32_t interrupts() const override { return is_raised_ && (control_ & kEnabled); }

  uint32_t read(uint32_t offset) override {
    switch (offset) {
      case kLoad:
        return counter_.reload;
      case kValue:
        return counter_.value;
      case kControl:
        return control_;
      case kRaw:
        return is_raised_;
      case kMasked:
        return interrupts();
      default:
        return offset == kLock && is_locked_;
    }
  }
  void write(uint32_t offset, uint32_t value) override {
    if (offset == kLock) is_locked_ = value != kKey;
    if (is_locked_) return;
    const bool starts = offset == kControl && (value & ~control_ & kEnabled);
    if (offset == kControl) control_ = value & (kEnabled | kResets);
    if (offset == kLoad) counter_.reload = value;
    if (offset == kClear) is_raised_ = false;
    if (offset == kLoad || offset == kClear || starts) counter_.value = counter_.reload;
  }

  PeripheralHost& host_;
  DeviceClock clock_;
  DownCounter counter_{UINT32_MAX, UINT32_MAX};
  uint32_t control_ = 0;
  bool is_raised_ = false;
  bool is_locked_ = false;
};

}  // namespace

PeripheralTypes cmsdk_timer_types() {
  return {{"cmsdk_timer", 0x1000, make_device<CmsdkTimer>, "clock_hz"},
          {"cmsdk_watchdog", 0x1000, make_device<CmsdkWatchdog>, "clock_hz"}};
}

}  // namespace npuemu
