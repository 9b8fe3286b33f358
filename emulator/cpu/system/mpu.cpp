#include "emulator/cpu/system/mpu.h"

#include <algorithm>

namespace npuemu::cpu {
namespace {

constexpr uint32_t kSystemSpace = 0xe0000000, kGranule = 31;

Mpu::Permissions default_map(uint32_t address) {
  using enum CachePolicy;
  constexpr std::array kPolicies{write_through, write_back, none, write_back, write_through, none, none, none};
  const CachePolicy policy = kPolicies[address >> 29];
  return {address & kSystemSpace, address | ~kSystemSpace, true, true, policy != none, {policy}};
}

}  // namespace

Caching Mpu::caching_of(const Region& region) const {
  constexpr uint32_t kShareable = 0x10, kNonCacheable = 4;
  const uint32_t index = region.limit >> 1 & 7;
  const uint32_t attribute = attributes_[index / 4] >> index % 4 * 8 & 0xff, inner = attribute & 15;
  // These cores keep nothing shareable in their caches.
  if (attribute < 16 || inner == kNonCacheable || (region.base & kShareable)) return {};
  return {inner & 4 ? CachePolicy::write_back : CachePolicy::write_through, (inner & 2) != 0, (inner & 1) != 0};
}

Mpu::Permissions Mpu::permissions_at(uint32_t address, View view) const {
  constexpr uint32_t kNeverExecute = 1, kAnyPrivilege = 2, kReadOnly = 4, kPrivilegedNeverExecute = 0x10;
  Permissions found = default_map(address);
  if (!is_enabled() || address >= kSystemSpace || (view.has_negative_priority && !(control_ & kEnabledInFaults))) {
    return found;
  }
  unsigned matches = 0;
  for (uint32_t number = 0; number < regions_.size(); ++number) {
    const Region& region = regions_[number];
    const uint32_t first = region.base & ~kGranule, last = region.limit | kGranule;
    if (!(region.limit & 1) || last < first) continue;
    if (address < first) {
      found.last = std::min(found.last, first - 1);
    } else if (address > last) {
      found.first = std::max(found.first, last + 1);
    } else {
      const bool reads = view.is_privileged || (region.base & kAnyPrivilege);
      const bool is_barred =
          (region.base & kNeverExecute) || (view.is_privileged && (region.limit & kPrivilegedNeverExecute));
      found = {std::max(found.first, first), std::min(found.last, last), reads, reads && !(region.base & kReadOnly),
               reads && !is_barred,          caching_of(region),         number};
      ++matches;
    }
  }
  const bool uses_default_map = matches == 0 && view.is_privileged && (control_ & kDefaultMapBehind);
  return matches == 1 || uses_default_map ? found : Permissions{found.first, found.last};
}

uint32_t* Mpu::register_at(uint32_t offset) {
  constexpr uint32_t kControl = 4, kSelect = 8, kFirstPair = 12, kPairsEnd = 0x2c, kAttributes = 0x30;
  if (offset == kControl) return &control_;
  if (offset == kSelect) return &selected_;
  if (offset >= kAttributes) return &attributes_[(offset - kAttributes) / 4];
  if (offset < kFirstPair || offset >= kPairsEnd) return nullptr;
  const uint32_t alias = (offset - kFirstPair) / 8, number = alias == 0 ? selected_ : (selected_ & ~3U) + alias;
  if (number >= regions_.size()) return nullptr;
  return offset % 8 == 4 ? &regions_[number].base : &regions_[number].limit;
}

uint32_t Mpu::read(uint32_t offset) {
  if (offset == 0) return regions_.size() << 8;
  const uint32_t* value = register_at(offset);
  return value ? *value : 0;
}

void Mpu::write(uint32_t offset, uint32_t value) {
  if (uint32_t* target = register_at(offset)) *target = value;
}

}  // namespace npuemu::cpu
