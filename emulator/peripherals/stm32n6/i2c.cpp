// An I2C controller, as a master. Bytes take no time, and the camera's sensor is all that answers.

#include "emulator/peripherals/stm32n6/imx335.h"
#include "emulator/peripherals/stm32n6/types.h"

namespace npuemu::stm32n6 {
namespace {

class I2c final : public Device {
 public:
  I2c(PeripheralHost& host, const PeripheralSettings& settings) : Device(host, settings, kRegisters) {}

 private:
  static constexpr uint32_t kCr1 = 0, kCr2 = 4, kIsr = 0x18, kIcr = 0x1c, kRxdr = 0x24, kTxdr = 0x28;
  /// Bits of ISR. Up to kComplete, their enables are at the same places in CR1.
  enum Flag : uint8_t { kWantsByte = 1, kHasByte, kRefused = 4, kStopped, kComplete, kWantsCount, kBusy = 15 };
  static constexpr unsigned kReads = 10, kStart = 13, kStop = 14, kReloads = 24, kEndsItself = 25;
  static constexpr auto kRegisters = std::to_array<Register>({{"CR1", kCr1},
                                                              {"CR2", kCr2},
                                                              {"ISR", kIsr, 1, Register::read_only},
                                                              {"ICR", kIcr, 0, Register::strobe},
                                                              {"RXDR", kRxdr, 0, Register::read_only},
                                                              {"TXDR", kTxdr}});

  uint32_t read(uint32_t offset) override {
    if (offset == kRxdr && bit(at(kIsr), kHasByte)) {
      word(kRxdr) = target_->send();
      go_on(bytes_left_ - 1);
    }
    return at(offset);
  }

  void written(uint32_t offset, uint32_t value, uint32_t /*before*/) override {
    if (offset == kCr1 && !bit(value, 0)) word(kIsr) = 1;
    if (offset == kIcr) word(kIsr) &= ~(value & (1 << kRefused | 1 << kStopped));
    if (offset == kTxdr && bit(at(kIsr), kWantsByte)) {
      target_->receive(value);
      ++bytes_written_;
      go_on(bytes_left_ - 1);
    } else if (offset == kTxdr && !bit(at(kIsr), kBusy)) {
      early_byte_ = value;
    }
    if (offset == kIcr || offset == kCr1) early_byte_.reset();
    if (offset != kCr2 || !bit(at(kCr1), 0)) return;
    word(kCr2) &= ~(1 << kStart | 1 << kStop);
    if (bit(value, kStart)) {
      start(field(value, 1, 7));
    } else if (bit(value, kStop) && bit(at(kIsr), kBusy)) {
      stop();
    } else if (bit(at(kIsr), kWantsCount) && field(value, 16, 8) != 0) {
      go_on(field(value, 16, 8));
    }
  }

  void start(uint32_t address) {
    target_ = address == settings_.number("sensor", UINT32_MAX) ? host_.find<Imx335>() : nullptr;
    if (target_ == nullptr) {
      host_.warn_once(
          fmt::format("nothing is modelled at address {:#04x} of {}, so nothing answers", address, title()));
      set_bit(kIsr, kRefused, true);
      return stop();
    }
    is_reading_ = bit(at(kCr2), kReads);
    // The Discovery kit's audio codec shares the sensor's address, but numbers its registers with one byte, not two.
    if (std::exchange(bytes_written_, 0) == 1 && is_reading_) {
      host_.warn_once(
          fmt::format("the firmware expects another chip at address {:#04x} of {}, such as an audio codec, "
                      "but only a camera's sensor is modelled there",
                      address, title()));
    }
    if (!is_reading_) target_->begin_write();
    go_on(field(at(kCr2), 16, 8));
    // A driver may give the first byte before it starts.
    const std::optional<uint8_t> first = std::exchange(early_byte_, std::nullopt);
    if (first && !is_reading_) write(kTxdr, *first);
  }

  void show(uint32_t flags) { word(kIsr) = (at(kIsr) & (1 | 1 << kRefused | 1 << kStopped)) | flags; }
  void stop() { show(1 << kStopped); }

  void go_on(uint32_t bytes) {
    bytes_left_ = bytes;
    const bool reloads = bit(at(kCr2), kReloads);
    if (bytes == 0 && !reloads && bit(at(kCr2), kEndsItself)) return stop();
    show(1 << kBusy | 1 << (bytes == 0 ? (reloads ? kWantsCount : kComplete) : is_reading_ ? kHasByte : kWantsByte));
  }

  ChangedBy changed_by(uint32_t offset) const override {
    return offset == kRxdr ? ChangedBy::anything : ChangedBy::events;
  }
  uint32_t interrupts() const override {
    const uint32_t flags = at(kIsr) | uint32_t{bit(at(kIsr), kWantsCount)} << kComplete;
    return (flags & at(kCr1) & 0x76) != 0 ? 1 : 0;
  }

  Imx335* target_ = nullptr;
  bool is_reading_ = false;
  uint32_t bytes_left_ = 0;
  uint32_t bytes_written_ = 0;  ///< Since the last start.
  std::optional<uint8_t> early_byte_;
};

}  // namespace

PeripheralTypes i2c_types() { return {{"stm32n6_i2c", 0x400, make_device<I2c>, "sensor"}}; }

}  // namespace npuemu::stm32n6
