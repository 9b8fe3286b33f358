#pragma once

#include <array>
#include <bitset>
#include <optional>

#include "emulator/cpu/state.h"

namespace npuemu::cpu {

enum ExceptionNumber : uint8_t {
  kNonMaskable = 2,
  kHardFault,
  kMemManage,
  kBusFault,
  kUsageFault,
  kSecureFault,
  kSvCall = 11,
  kPendSv = 14,
  kSysTick,
  kFirstInterrupt,
};

/// Which exceptions are enabled, pending and active, and which comes first. Each has a slot, which is its number. Those
/// that each security state has for itself have a second, kCount higher, for Non-secure state.
struct Exceptions {
  static constexpr unsigned kCount = 256, kSlots = kCount + kFirstInterrupt;
  static constexpr int kThreadPriority = 256;
  using Set = std::bitset<kSlots>;

  Exceptions();

  static unsigned slot_of(unsigned number, bool is_secure);
  static unsigned number_of(unsigned slot) { return slot % kCount; }
  /// Whether its handler is Secure.
  bool is_secure(unsigned slot) const;
  /// The slot that code of that state finds under this number. Non-secure code finds none that is Secure.
  std::optional<unsigned> slot_seen(unsigned number, bool by_secure) const;

  /// A sleeping core wakes for what only PRIMASK holds back.
  bool preempts(unsigned slot, const State& state, bool heeds_primask = true) const {
    return slot != 0 && enabled[slot] && group_priority_of(slot) < execution_priority(state, heeds_primask);
  }

  /// 0 if none is.
  unsigned most_urgent() const;
  bool has_pending_interrupt() const;
  bool is_in_fault() const;
  /// Whether a handler of a fixed, negative priority is running.
  bool is_in_emergency() const { return active[kNonMaskable] || active[kHardFault] || active[kCount + kHardFault]; }

  /// An interrupt whose line is still high when its handler is not running is pending again. The NMI takes edges.
  void sample_lines() { pending |= asserted & ~active & ~Set(1 << kNonMaskable); }

  Set enabled, pending, active, asserted;
  Set nonsecure_interrupts;  ///< ITNS
  std::array<uint8_t, kSlots> priorities{};
  uint8_t priority_bits = 0xe0;  ///< Those that the chip has.
  // From AIRCR.
  std::array<unsigned, 2> priority_groupings{};  ///< The Non-secure one, and the Secure.
  bool favours_secure = false;                   ///< PRIS
  bool gives_faults_to_nonsecure = false;        ///< BFHFNMINS: BusFault, HardFault and the NMI

 private:
  int priority_of(unsigned slot) const;
  int group_of(int priority, bool of_secure) const;
  int group_priority_of(unsigned slot) const { return group_of(priority_of(slot), is_secure(slot)); }
  int execution_priority(const State& state, bool heeds_primask) const;
};

}  // namespace npuemu::cpu
