// What the SAU, the IDAU and the MPU leave the core of the bus.

#include "emulator/cpu/system/processor.h"

namespace npuemu::cpu {

void Processor::look_as(bool is_secure, bool is_privileged) {
  const bool is_masked = is_secure == core.secure ? core.faultmask : core.other_state.faultmask;
  views_secure_ = is_secure;
  view_ = {is_privileged, is_masked || control.exceptions.is_in_emergency()};
  const unsigned for_mpu =
      control.mpu_of(is_secure).is_enabled() ? !is_privileged + 2 * view_.has_negative_priority : 0;
  const uint8_t set = !is_secure + 2 * for_mpu;
  if (std::exchange(window_set_, set) != set) core.change_windows(set);
}

Attribution Processor::attribution_at(uint32_t address) const {
  constexpr uint32_t kPrivateBus = 0xe0000000, kPrivateBusBytes = 1 << 20;
  if (address - kPrivateBus < kPrivateBusBytes) {
    return {views_secure_ ? Security::secure : Security::nonsecure, kPrivateBus, kPrivateBus + kPrivateBusBytes - 1};
  }
  const Attribution own = control.sau.attribution_at(address);
  if (own.security == Security::secure || !idau) return {own.security, own.first, own.last};
  const Attribution chips = idau(address);
  return {std::max(own.security, chips.security), std::max(own.first, chips.first), std::min(own.last, chips.last)};
}

Processor::Verdict Processor::judge(StopReason access, uint32_t address) {
  const bool is_fetch = access == StopReason::wild_fetch;
  if (is_fetch ? is_access_secure(address) != views_secure_ : !views_secure_ && is_access_secure(address)) {
    return Verdict::denied_by_security;
  }
  const Mpu::Permissions allowed = permissions_at(address);
  const bool may = is_fetch ? allowed.executes : access == StopReason::wild_write ? allowed.writes : allowed.reads;
  return may ? Verdict::allowed : Verdict::denied_by_mpu;
}

Window Processor::window(uint32_t address) {
  const Attribution attribution = attribution_at(address);
  const bool is_secure = attribution.security != Security::nonsecure;
  const Mpu::Permissions allowed = permissions_at(address);
  if (!allowed.reads || (is_secure && !views_secure_)) return {};
  Window window = bus_.window(address);
  if (window.bytes.empty()) return {};
  const uint32_t first = std::max({window.base, allowed.first, attribution.first});
  const uint64_t last = std::min(allowed.last, attribution.last);
  window.bytes = window.bytes.subspan(first - window.base);
  window.bytes = window.bytes.first(std::min<uint64_t>(window.bytes.size(), last - first + 1));
  window.base = first;
  window.writable = window.writable && allowed.writes;
  window.executable = window.executable && allowed.executes && is_secure == views_secure_;
  if (!window.timing.waits()) return window;
  const uint32_t caches = control.of(views_secure_, ControlSpace::kCcr);
  window.timing.data_policy = data_caching(allowed.caching).policy;
  window.timing.caches_code =
      (caches & ControlSpace::kInstructionCacheOn) && allowed.caching.policy != CachePolicy::none;
  return window;
}

std::optional<uint32_t> Processor::read(uint32_t address, unsigned size) {
  if (!ControlSpace::holds(address)) {
    return judge(StopReason::wild_read, address) == Verdict::allowed ? bus_.read(address, size) : std::nullopt;
  }
  ++control_accesses_;
  const bool may = view_.is_privileged || Itm::is_port(address);
  return may ? std::optional(control.read(address, size, now())) : std::nullopt;
}

bool Processor::write(uint32_t address, unsigned size, uint32_t value) {
  if (!ControlSpace::holds(address)) {
    return judge(StopReason::wild_write, address) == Verdict::allowed && bus_.write(address, size, value);
  }
  constexpr uint32_t kUsersMayTrigger = 2;
  ++control_accesses_;
  const bool may = view_.is_privileged || Itm::is_port(address) ||
                   (address == ControlSpace::kStir && (control.of(core.secure, ControlSpace::kCcr) & kUsersMayTrigger));
  if (may) control.write(address, size, value, now());
  return may;
}

Caching Processor::data_caching(Caching of_mpu) {
  if (!(control.of(views_secure_, ControlSpace::kCcr) & ControlSpace::kDataCacheOn)) return {};
  if (of_mpu.policy == CachePolicy::write_back && (control[ControlSpace::kMscr] & ControlSpace::kForcesWriteThrough)) {
    of_mpu.policy = CachePolicy::write_through;
  }
  return of_mpu;
}

}  // namespace npuemu::cpu
