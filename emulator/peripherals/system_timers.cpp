// The system counter of Arm's SSE-3xx subsystems, and the timers and watchdogs that compare with it.

#include "emulator/peripherals/scaling.h"
#include "emulator/peripherals/system_control.h"
#include "emulator/peripherals/types.h"
#include "support/error.h"

namespace npuemu {
namespace {

/// The word of a 64-bit register that an offset names.
uint32_t half_of(uint64_t value, uint32_t offset) { return value >> (offset & 4 ? 32 : 0); }
uint64_t with_half(uint64_t value, uint32_t offset, uint32_t half) {
  return offset & 4 ? uint64_t{half} << 32 | static_cast<uint32_t>(value) : value >> 32 << 32 | half;
}

/// Its control frame. It counts on the CPU's clock, and stands still until it is enabled.
class SystemCounter final : public Peripheral {
 public:
  explicit SystemCounter(PeripheralHost& host) : host_(host) {}

  uint64_t count() const {
    return count_ + (control_ & kEnabled ? scale_down(host_.cpu_cycles() - since_, step(), kOne) : 0);
  }
  /// The CPU's cycle at which it has that count, if it ever does.
  std::optional<uint64_t> cycle_of(uint64_t wanted) const {
    constexpr uint64_t kNever = uint64_t{1} << 62;
    if (!(control_ & kEnabled) || step() == 0) return std::nullopt;
    const uint64_t cycles = scale_up(wanted - std::min(wanted, count_), kOne, step());
    return cycles < kNever ? std::optional(since_ + cycles) : std::nullopt;
  }

 private:
  enum Register : uint8_t { kControl = 0, kCount = 8, kScale = 0x10, kId = 0x1c, kScale0 = 0xd0, kScale1 = 0xd4 };
  static constexpr uint32_t kEnabled = 1, kScales = 4, kOne = 1 << 24;

  uint32_t step() const { return control_ & kScales ? scale_ : kOne; }

  uint32_t read(uint32_t offset) override {
    constexpr uint32_t kScalesOnItsFirstClock = 1 << 17 | 1;
    if ((offset & ~4U) == kCount) return half_of(count(), offset);
    if (offset == kScale || offset == kScale0) return scale_;
    return offset == kControl ? control_ : offset == kId ? kScalesOnItsFirstClock : 0;
  }
  void write(uint32_t offset, uint32_t value) override {
    count_ = count();
    since_ = host_.cpu_cycles();
    if (offset == kControl) control_ = value & 0x1f;
    if ((offset & ~4U) == kCount) count_ = with_half(count_, offset, value);
    if (offset == kScale || offset == kScale0) scale_ = value;
    host_.devices_changed();
  }

  PeripheralHost& host_;
  uint32_t control_ = 0;
  uint32_t scale_ = kOne;
  uint64_t count_ = 0;  ///< At the CPU's cycle `since_`.
  uint64_t since_ = 0;
};

class CounterUser : public Peripheral {
 public:
  CounterUser(PeripheralHost& host, const PeripheralSettings& settings) : host_(host), settings_(settings) {}

 protected:
  void connect() override {
    counter_ = host_.find<SystemCounter>();
    if (!counter_) fail(Status::bad_input, "{} needs a peripheral of the type system_counter", settings_.name);
  }

  PeripheralHost& host_;
  const PeripheralSettings& settings_;
  const SystemCounter* counter_ = nullptr;
};

class CounterReadFrame final : public CounterUser {
 public:
  using CounterUser::CounterUser;

 private:
  uint32_t read(uint32_t offset) override { return offset < 8 ? half_of(counter_->count(), offset) : 0; }
  void write(uint32_t /*offset*/, uint32_t /*value*/) override {}
};

/// It interrupts from when the count reaches a value, or else each time that it has grown by a period.
class SystemTimer final : public CounterUser {
 public:
  using CounterUser::CounterUser;

 private:
  enum Register : uint8_t {
    kCount = 0,
    kFrequency = 0x10,
    kCompare = 0x20,
    kTimeLeft = 0x28,
    kControl = 0x2c,
    kPeriodEnd = 0x40,
    kPeriod = 0x48,
    kPeriodControl = 0x4c,
    kFeatures = 0x50,
  };
  static constexpr uint32_t kEnabled = 1, kMasked = 2, kMet = 4, kPeriodPassed = 2;

  bool is_met() const {
    return (control_ & kEnabled) && (is_periodic_ ? has_period_passed_ : counter_->count() >= compare_);
  }

  void catch_up() override {
    const uint64_t count = counter_->count();
    if (!(control_ & kEnabled) || !is_periodic_ || count < period_end_) return;
    has_period_passed_ = true;
    period_end_ = period_ == 0 ? count : count + period_ - (count - period_end_) % period_;
  }
  std::optional<uint64_t> next_event() const override {
    if (!(control_ & kEnabled) || is_met()) return std::nullopt;
    return counter_->cycle_of(is_periodic_ ? period_end_ : compare_);
  }
  uint32_t interrupts() const override { return is_met() && !(control_ & kMasked); }
  ChangedBy changed_by(uint32_t offset) const override {
    return offset == kControl || offset == kPeriodControl ? ChangedBy::events : ChangedBy::anything;
  }

  uint32_t read(uint32_t offset) override {
    switch (offset) {
      case kCount:
      case kCount + 4:
        return half_of(counter_->count(), offset);
      case kFrequency:
        return frequency_;
      case kCompare:
      case kCompare + 4:
        return half_of(compare_, offset);
      case kTimeLeft:
        return compare_ - counter_->count();
      case kControl:
        return control_ | (is_met() ? kMet : 0);
      case kPeriodEnd:
      case kPeriodEnd + 4:
        return half_of(period_end_, offset);
      case kPeriod:
        return period_;
      case kPeriodControl:
        return uint32_t{is_periodic_} | (has_period_passed_ ? kPeriodPassed : 0);
      default:
        return offset == kFeatures;
    }
  }

  void write(uint32_t offset, uint32_t value) override {
    const bool was_repeating = (control_ & kEnabled) && is_periodic_;
    if (offset == kFrequency) frequency_ = value;
    if ((offset & ~4U) == kCompare) compare_ = with_half(compare_, offset, value);
    if (offset == kTimeLeft) compare_ = counter_->count() + static_cast<int32_t>(value);
    if (offset == kControl) control_ = value & (kEnabled | kMasked);
    if (offset == kPeriod) period_ = value;
    if (offset == kPeriodControl) is_periodic_ = value & kEnabled;
    if (offset == kPeriodControl && !(value & kPeriodPassed)) has_period_passed_ = false;
    if (!was_repeating && (control_ & kEnabled) && is_periodic_) period_end_ = counter_->count() + period_;
  }

  uint32_t control_ = 0;
  uint32_t frequency_ = 0;
  uint32_t period_ = 0;
  uint64_t compare_ = 0;
  uint64_t period_end_ = 0;
  bool is_periodic_ = false;
  bool has_period_passed_ = false;
};

/// A control frame and a refresh frame. Its lines are its first timeout and its second, which resets the system.
class SystemWatchdog final : public CounterUser {
 public:
  using CounterUser::CounterUser;

 private:
  enum Register : uint16_t { kStatus = 0, kPeriod = 8, kCompare = 0x10, kRefresh = 0x1000 };
  static constexpr uint32_t kBothTimeouts = 0b11;

  void catch_up() override {
    while (is_enabled_ && timeouts_ != kBothTimeouts && counter_->count() > compare_) {
      timeouts_ = timeouts_ << 1 | 1;
      if (timeouts_ != kBothTimeouts) compare_ += period_;
      if (timeouts_ == kBothTimeouts) ask_for_reset();
    }
  }
  void ask_for_reset() {
    if (settings_.number("secure", 0) != 0) return host_.request_reset(ResetCause::secure_watchdog);
    const auto* control = host_.find<SystemControl>();
    if (control && control->lets_watchdog_reset()) host_.request_reset(ResetCause::watchdog);
  }
  std::optional<uint64_t> next_event() const override {
    if (!is_enabled_ || timeouts_ == kBothTimeouts || compare_ == UINT64_MAX) return std::nullopt;
    return counter_->cycle_of(compare_ + 1);
  }
  bool acts_beyond_itself() const override { return true; }
  uint32_t interrupts() const override { return timeouts_; }
  ChangedBy changed_by(uint32_t /*offset*/) const override { return ChangedBy::events; }

  uint32_t read(uint32_t offset) override {
    if ((offset & ~4U) == kCompare) return half_of(compare_, offset);
    return offset == kStatus ? uint32_t{is_enabled_} | timeouts_ << 1 : offset == kPeriod ? period_ : 0;
  }
  void write(uint32_t offset, uint32_t value) override {
    if ((offset & ~4U) == kCompare) compare_ = with_half(compare_, offset, value);
    if (offset == kStatus) is_enabled_ = value & 1;
    if (offset == kPeriod) period_ = value;
    if (offset != kStatus && offset != kPeriod && offset != kRefresh) return;
    timeouts_ = 0;
    compare_ = counter_->count() + period_;
  }

  bool is_enabled_ = false;
  uint32_t timeouts_ = 0;
  uint32_t period_ = 0;
  uint64_t compare_ = 0;
};

}  // namespace

PeripheralTypes system_timer_types() {
  return {{"system_counter", 0x1000, make_device<SystemCounter>},
          {"system_counter_reader", 0x1000, make_device<CounterReadFrame>},
          {"system_timer", 0x1000, make_device<SystemTimer>},
          {"system_watchdog", 0x2000, make_device<SystemWatchdog>, "secure"}};
}

}  // namespace npuemu
