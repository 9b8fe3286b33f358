#include "emulator/cpu/system/exceptions.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace npuemu::cpu {
namespace {

template <typename Visit>
void for_each_slot(Exceptions::Set slots, Visit visit) {
  constexpr Exceptions::Set kLowWord(~uint64_t{0});
  for (unsigned base = 0; slots.any(); slots >>= 64, base += 64) {
    for (uint64_t word = (slots & kLowWord).to_ullong(); word != 0; word &= word - 1) {
      visit(base + std::countr_zero(word));
    }
  }
}

}  // namespace

Exceptions::Exceptions() {
  for (const unsigned number : {kNonMaskable, kHardFault, kSvCall, kPendSv, kSysTick}) {
    enabled.set(number).set(slot_of(number, false));
  }
}

unsigned Exceptions::slot_of(unsigned number, bool is_secure) {
  constexpr unsigned kBanked =
      1 << kHardFault | 1 << kMemManage | 1 << kUsageFault | 1 << kSvCall | 1 << kPendSv | 1 << kSysTick;
  return !is_secure && number < kFirstInterrupt && (kBanked >> number & 1) ? kCount + number : number;
}

bool Exceptions::is_secure(unsigned slot) const {
  if (slot >= kFirstInterrupt) return slot < kCount && !nonsecure_interrupts[slot];
  return !gives_faults_to_nonsecure || (slot != kNonMaskable && slot != kBusFault);
}

std::optional<unsigned> Exceptions::slot_seen(unsigned number, bool by_secure) const {
  const unsigned slot = slot_of(number, by_secure);
  return number < kCount && (by_secure || !is_secure(slot)) ? std::optional(slot) : std::nullopt;
}

int Exceptions::priority_of(unsigned slot) const {
  if (slot == kHardFault && gives_faults_to_nonsecure) return -3;
  return number_of(slot) <= kHardFault ? static_cast<int>(number_of(slot)) - 4 : priorities[slot];
}

int Exceptions::group_of(int priority, bool of_secure) const {
  if (priority < 0) return priority;
  const int group = priority & ~((2 << priority_groupings[of_secure]) - 1);
  return favours_secure && !of_secure ? 0x80 + group / 2 : group;
}

int Exceptions::execution_priority(const State& state, bool heeds_primask) const {
  int priority = kThreadPriority;
  for_each_slot(active, [&](unsigned slot) { priority = std::min(priority, group_priority_of(slot)); });
  const auto apply = [&](const auto& masks, bool of_secure) {
    const int highest = group_of(0, of_secure), base = masks.basepri & priority_bits;
    if (base != 0) priority = std::min(priority, group_of(base, of_secure));
    if (masks.primask && heeds_primask) priority = std::min(priority, highest);
    if (!masks.faultmask) return;
    priority = std::min(priority,
                        of_secure || gives_faults_to_nonsecure ? priority_of(slot_of(kHardFault, of_secure)) : highest);
  };
  apply(state, state.secure);
  apply(state.other_state, !state.secure);
  return priority;
}

unsigned Exceptions::most_urgent() const {
  const auto rank = [this](unsigned slot) {
    return std::tuple(group_priority_of(slot), priority_of(slot), number_of(slot));
  };
  unsigned first = 0;
  for_each_slot(pending & enabled, [&](unsigned slot) {
    if (first == 0 || rank(slot) < rank(first)) first = slot;
  });
  return first;
}

bool Exceptions::has_pending_interrupt() const {
  const Set interrupts = ~Set() >> (kSlots - kCount) & ~Set() << kFirstInterrupt;
  return (pending & interrupts).any();
}

bool Exceptions::is_in_fault() const {
  for (unsigned number = kHardFault; number <= kSecureFault; ++number) {
    if (active[number] || active[slot_of(number, false)]) return true;
  }
  return false;
}

}  // namespace npuemu::cpu
