// The registers through which software sees and changes the state of exceptions.

#include "emulator/cpu/system/control_space.h"

namespace npuemu::cpu {
namespace {

constexpr uint32_t kSetEnable = 0xe000e100, kSetPending = 0xe000e200, kActive = 0xe000e300, kTargets = 0xe000e380;
constexpr uint32_t kClears = 0x80;
constexpr uint32_t kIcsr = 0xe000ed04, kAircr = 0xe000ed0c, kShcsr = 0xe000ed24;
// Bits of AIRCR.
constexpr uint32_t kRequestsReset = 4, kResetIsSecure = 8, kFaultsAreNonSecure = 1 << 13, kFavoursSecure = 1 << 14;

struct StateBit {
  uint8_t bit;
  ExceptionNumber number;
  Exceptions::Set Exceptions::*set;
};

constexpr auto kIsActive = &Exceptions::active, kIsPending = &Exceptions::pending, kIsEnabled = &Exceptions::enabled;
constexpr std::array<StateBit, 19> kHandlerBits{{
    {0, kMemManage, kIsActive},    {1, kBusFault, kIsActive},      {2, kHardFault, kIsActive},
    {3, kUsageFault, kIsActive},   {4, kSecureFault, kIsActive},   {5, kNonMaskable, kIsActive},
    {7, kSvCall, kIsActive},       {10, kPendSv, kIsActive},       {11, kSysTick, kIsActive},
    {12, kUsageFault, kIsPending}, {13, kMemManage, kIsPending},   {14, kBusFault, kIsPending},
    {15, kSvCall, kIsPending},     {16, kMemManage, kIsEnabled},   {17, kBusFault, kIsEnabled},
    {18, kUsageFault, kIsEnabled}, {19, kSecureFault, kIsEnabled}, {20, kSecureFault, kIsPending},
    {21, kHardFault, kIsPending},
}};
/// In ICSR the bit below each of these clears it.
constexpr std::array<std::pair<int, ExceptionNumber>, 3> kPendBits{{{26, kSysTick}, {28, kPendSv}, {31, kNonMaskable}}};

/// The exception whose priority is the register's first byte.
std::optional<unsigned> first_priority_at(uint32_t address) {
  constexpr uint32_t kOfInterrupts = 0xe000e400, kOfHandlers = 0xe000ed18;
  if (address - kOfHandlers < kFirstInterrupt - kMemManage) return kMemManage + address - kOfHandlers;
  if (address - kOfInterrupts < Exceptions::kCount - kFirstInterrupt) return kFirstInterrupt + address - kOfInterrupts;
  return std::nullopt;
}

unsigned first_interrupt_at(uint32_t address) { return kFirstInterrupt + address % kClears * 8; }

}  // namespace

Exceptions::Set* ControlSpace::bits_at(uint32_t address) {
  if (address - kSetEnable < 2 * kClears) return &exceptions.enabled;
  if (address - kSetPending < 2 * kClears) return &exceptions.pending;
  if (address - kTargets < kClears) return &exceptions.nonsecure_interrupts;
  return address - kActive < kClears ? &exceptions.active : nullptr;
}

Exceptions::Set ControlSpace::interrupts_at(Place place) const {
  const Exceptions::Set word = Exceptions::Set(UINT32_MAX) << first_interrupt_at(place.address);
  if (place.is_secure) return word & ~Exceptions::Set() >> (Exceptions::kSlots - Exceptions::kCount);
  return place.address >= kTargets ? Exceptions::Set() : word & exceptions.nonsecure_interrupts;
}

uint32_t ControlSpace::interrupt_state(bool is_secure) const {
  const unsigned next = exceptions.most_urgent();
  // Non-secure code learns only that some Secure exception is pending.
  const bool is_hidden = next != 0 && !is_secure && exceptions.is_secure(next);
  uint32_t value = core_.exception_number | (is_hidden ? 1 : Exceptions::number_of(next)) << 12;
  if (exceptions.active.count() <= 1) value |= 1 << 11;
  if (exceptions.has_pending_interrupt()) value |= 1 << 22;
  for (const auto& [bit, number] : kPendBits) {
    if (const auto slot = exceptions.slot_seen(number, is_secure)) value |= uint32_t{exceptions.pending[*slot]} << bit;
  }
  return value;
}

std::optional<uint32_t> ControlSpace::read_exception_state(Place place) {
  const auto [address, is_secure] = place;
  uint32_t value = 0;
  if (const Exceptions::Set* bits = bits_at(address)) {
    value = ((*bits & interrupts_at(place)) >> first_interrupt_at(address)).to_ulong();
  } else if (const auto first = first_priority_at(address)) {
    for (unsigned n = 0; n < 4; ++n) {
      if (const auto slot = exceptions.slot_seen(*first + n, is_secure))
        value |= uint32_t{exceptions.priorities[*slot]} << 8 * n;
    }
  } else if (address == kIcsr) {
    value = interrupt_state(is_secure);
  } else if (address == kShcsr) {
    for (const auto& [bit, number, set] : kHandlerBits) {
      if (const auto slot = exceptions.slot_seen(number, is_secure))
        value |= uint32_t{(exceptions.*set).test(*slot)} << bit;
    }
  } else if (address == kAircr) {
    value = 0xfa050000 | exceptions.priority_groupings[is_secure] << 8;
    if (exceptions.gives_faults_to_nonsecure) value |= kFaultsAreNonSecure;
    if (is_secure)
      value |= (exceptions.favours_secure ? kFavoursSecure : 0) | (is_reset_only_secure_ ? kResetIsSecure : 0);
  } else {
    return std::nullopt;
  }
  return value;
}

void ControlSpace::write_reset_control(bool is_secure, uint32_t value) {
  if (value >> 16 != 0x05fa) return;
  if ((value & kRequestsReset) && (is_secure || !is_reset_only_secure_) && on_reset_request) on_reset_request();
  exceptions.priority_groupings[is_secure] = value >> 8 & 7;
  if (!is_secure) return;
  exceptions.favours_secure = value & kFavoursSecure;
  exceptions.gives_faults_to_nonsecure = value & kFaultsAreNonSecure;
  is_reset_only_secure_ = value & kResetIsSecure;
}

bool ControlSpace::write_exception_state(Place place, uint32_t value, uint32_t lanes) {
  const uint32_t address = place.address;
  const auto slot_of = [&](unsigned number) { return exceptions.slot_seen(number, place.is_secure); };
  if (Exceptions::Set* bits = bits_at(address)) {
    const auto in_set = [&](uint32_t word) {
      return Exceptions::Set(word) << first_interrupt_at(address) & interrupts_at(place);
    };
    if (bits == &exceptions.nonsecure_interrupts) {
      *bits = (*bits & ~in_set(lanes)) | in_set(value);
    } else if (bits != &exceptions.active) {
      *bits = address & kClears ? *bits & ~in_set(value) : *bits | in_set(value);
    }
  } else if (const auto first = first_priority_at(address)) {
    for (unsigned n = 0; n < 4; ++n) {
      const auto slot = slot_of(*first + n);
      if (slot && (lanes >> 8 * n & 1)) exceptions.priorities[*slot] = value >> 8 * n & exceptions.priority_bits;
    }
  } else if (address == kIcsr) {
    for (const auto& [bit, number] : kPendBits) {
      if (const auto slot = slot_of(number); slot && (value >> (bit - 1) & 3))
        exceptions.pending[*slot] = value >> bit & 1;
    }
  } else if (address == kShcsr) {
    for (const auto& [bit, number, set] : kHandlerBits) {
      const bool is_fixed = number <= kHardFault && set == kIsActive;
      if (const auto slot = slot_of(number); slot && (lanes >> bit & 1) && !is_fixed)
        (exceptions.*set)[*slot] = value >> bit & 1;
    }
  } else if (address == kStir) {
    if (const auto slot = slot_of(kFirstInterrupt + (value & 0x1ff))) exceptions.pending.set(*slot);
  } else if (address == kAircr) {
    write_reset_control(place.is_secure, value);
  } else {
    return false;
  }
  return true;
}

}  // namespace npuemu::cpu
