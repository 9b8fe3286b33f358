#include "emulator/cpu/system/control_space.h"

#include <algorithm>

namespace npuemu::cpu {
namespace {

constexpr uint32_t kDwtControl = 0xe0001000, kDwtCycles = 0xe0001004;
constexpr uint32_t kPmuCycles = 0xe000307c, kPmuEnable = 0xe0003c00, kPmuDisable = 0xe0003c20, kPmuControl = 0xe0003e04;
constexpr uint32_t kSysTickRegisters = 0xe000e010, kMpuRegisters = 0xe000ed90, kSauRegisters = 0xe000edd0;
constexpr uint32_t kMaintenance = 0xe000ef50, kMaintenanceBytes = 0x28;
constexpr uint32_t kSystemControl = 0xe000e000, kToNonSecureAlias = 0x20000;
constexpr uint32_t kBusFaultBits = 0xff00;  // of CFSR

/// CCSIDR for a cache of 4 ways.
uint32_t cache_size_id(uint32_t bytes) { return 0xf0000019 | (std::max(bytes / (4 * kCacheLineBytes), 1U) - 1) << 13; }

}  // namespace

ControlSpace::ControlSpace(Core& core, const Configuration& configuration)
    : sau(0),
      core_(core),
      configuration_(configuration),
      mpus_{Mpu(0), Mpu(0)},
      constants_{{0xe000e004, 7},                                               // ICTR: up to 256 lines
                 {0xe000ed00, configuration.is_m85 ? 0x411fd230 : 0x411fd220},  // CPUID
                 {0xe000ed40, 0x20000030},                                      // ID_PFR0 and ID_PFR1
                 {0xe000ed44, 0x00000230},
                 {0xe000ed74, configuration.has_pacbti ? 0x400000 : 0},  // ID_ISAR5: a function of its own for PAC
                 {0xe000ed78, 0x09000003},                               // CLIDR: two caches
                 {0xe000ed7c, 0x8303c003},                               // CTR: lines of 32 bytes
                 {0xe000ed80, cache_size_id(configuration.data_cache_bytes)},
                 {0xe000ef40, 0x10110221},  // MVFR0 to MVFR2
                 {0xe000ef44, 0x12100211},
                 {0xe000ef48, 0x00000040}} {
  clear();
}

void ControlSpace::clear() {
  exceptions = {};
  mpus_ = {Mpu(configuration_.nonsecure_mpu_regions), Mpu(configuration_.mpu_regions)};
  sau = Sau(configuration_.sau_regions);
  sys_ticks = {};
  is_reset_only_secure_ = false;
  itm.clear();
  stored_ = {{kCcr, 0x201}, {kFpccr, 0xc0000004}, {kFpdscr, 0x40000}};
  for (const uint32_t address : {kCcr, kFpdscr}) of(false, address) = stored_[address];
  of(false, kFpccr) = 0xc0000000;
  of(false, kVtor) = configuration_.nonsecure_vector_table;
  dwt_cycles_ = pmu_cycles_ = {};
  core_.memory.waits.instruction_cache.drop_all();
  core_.memory.waits.data_cache.drop_all();
}

uint32_t& ControlSpace::of(bool is_secure, uint32_t address) {
  constexpr std::array kBanked{kVtor, kScr, kCcr, kCfsr, kMmfar, kCpacr, kFpccr, kFpdscr};
  return stored_[is_secure || std::ranges::count(kBanked, address) == 0 ? address : address + kToNonSecureAlias];
}

void ControlSpace::catch_up(uint64_t now) {
  for (const bool is_secure : {false, true}) {
    if (sys_ticks[is_secure].catch_up(now)) exceptions.pending.set(Exceptions::slot_of(kSysTick, is_secure));
  }
  exceptions.sample_lines();
}

std::optional<uint64_t> ControlSpace::next_tick() const {
  std::optional<uint64_t> first;
  for (const bool is_secure : {false, true}) {
    const std::optional<uint64_t> next = sys_ticks[is_secure].next_exception();
    if (next && !exceptions.pending[Exceptions::slot_of(kSysTick, is_secure)])
      first = std::min(*next, first.value_or(*next));
  }
  return first;
}

void ControlSpace::configure_core() {
  constexpr uint32_t kTrapsDivision = 0x10;
  core_.trap_division_by_zero = of(core_.secure, kCcr) & kTrapsDivision;
}

std::optional<ControlSpace::Place> ControlSpace::place_of(uint32_t address) const {
  const bool is_alias = address - kToNonSecureAlias - kSystemControl < 0x1000;
  if (is_alias && !core_.secure) return std::nullopt;
  const uint32_t word = (is_alias ? address - kToNonSecureAlias : address) & ~3U;
  if (core_.secure && !is_alias) return Place{word, true};
  const bool is_secures = word == kNsacr || (word >= kSauRegisters && word <= kSfar) ||
                          ((word == kHfsr || word == kBfar) && !exceptions.gives_faults_to_nonsecure);
  return is_secures ? std::nullopt : std::optional(Place{word, false});
}

uint32_t ControlSpace::read(uint32_t address, unsigned size, uint64_t now) {
  catch_up(now);
  const std::optional<Place> place = place_of(address);
  return place ? read_word(*place, now) >> address % 4 * 8 & UINT32_MAX >> (32 - 8 * size) : 0;
}

void ControlSpace::write(uint32_t address, unsigned size, uint32_t value, uint64_t now) {
  if (Itm::holds(address)) return itm.write(address, size, value);
  catch_up(now);
  const uint32_t shift = address % 4 * 8, lanes = UINT32_MAX >> (32 - 8 * size) << shift;
  if (const std::optional<Place> place = place_of(address)) write_word(*place, value << shift & lanes, lanes, now);
}

uint32_t ControlSpace::read_word(Place place, uint64_t now) {
  const auto [address, is_secure] = place;
  if (const std::optional<uint32_t> value = read_exception_state(place)) return *value;
  if (Itm::holds(address)) return itm.read(address);
  if (address - kSysTickRegisters < 16) return sys_ticks[is_secure].read(address - kSysTickRegisters);
  if (address - kMpuRegisters < Mpu::kRegisterBytes) return mpu_of(is_secure).read(address - kMpuRegisters);
  if (address - kSauRegisters < Sau::kRegisterBytes) return sau.read(address - kSauRegisters);
  switch (address) {
    case kCfsr:
      return of(is_secure, kCfsr) | (exceptions.gives_faults_to_nonsecure ? stored_[kCfsr] & kBusFaultBits : 0);
    case kDwtCycles:
      return dwt_cycles_.value(now);
    case kPmuCycles:
      return pmu_cycles_.value(now);
    case kPmuDisable:
      return stored_[kPmuEnable];
    default:
      return constants_.contains(address) ? constants_[address] : of(is_secure, address);
  }
}

void ControlSpace::write_counter(uint32_t address, uint32_t value, uint64_t now) {
  constexpr uint32_t kResetsCycles = 4;
  if (address == kDwtCycles) dwt_cycles_.set(now, value);
  if (address == kPmuCycles) pmu_cycles_.set(now, value);
  if (address == kPmuControl && (value & kResetsCycles)) pmu_cycles_.set(now, 0);
  if (address == kPmuDisable) stored_[kPmuEnable] &= ~value;
  stored_[address] = address == kPmuEnable ? stored_[address] | value : address == kPmuControl ? value & ~6U : value;
  dwt_cycles_.enable(now, stored_[kDwtControl] & 1);
  pmu_cycles_.enable(now, (stored_[kPmuControl] & 1) && stored_[kPmuEnable] >> 31);
}

void ControlSpace::maintain_cache(uint32_t address, uint32_t value) {
  // From ICIALLU to DCCISW. Decoded code needs nothing, since stores to it are seen.
  constexpr std::array<CacheMaintenance, kMaintenanceBytes / 4> kOperations{{{},
                                                                             {},
                                                                             {},
                                                                             {false, true},
                                                                             {false, true, true},
                                                                             {true},
                                                                             {true},
                                                                             {true, false, true},
                                                                             {true, true},
                                                                             {true, true, true}}};
  CacheMaintenance operation = kOperations[(address - kMaintenance) / 4];
  operation.operand = value;
  if (address == kMaintenance) core_.forget_windows();  // the NPU's stores are not
  Waits& waits = core_.memory.waits;
  if (address == kMaintenance) waits.instruction_cache.drop_all();
  if (operation.invalidates && !operation.is_by_set) waits.data_cache.drop(value / kCacheLineBytes);
  if (operation.invalidates && operation.is_of_whole_cache()) waits.data_cache.drop_all();
  if (on_cache_maintenance && (operation.cleans || operation.invalidates)) on_cache_maintenance(operation);
}

void ControlSpace::write_word(Place place, uint32_t value, uint32_t lanes, uint64_t now) {
  const auto [address, is_secure] = place;
  if (address - kMaintenance < kMaintenanceBytes) return maintain_cache(address, value);
  core_.request_stop();
  if (write_exception_state(place, value, lanes)) return;
  if (address - kSysTickRegisters < 16) return sys_ticks[is_secure].write(address - kSysTickRegisters, value);
  if (address - kDwtControl < 0x3000) return write_counter(address, value, now);
  if (address - kMpuRegisters < Mpu::kRegisterBytes) {
    Mpu& mpu = mpu_of(is_secure);
    const bool was_enabled = mpu.is_enabled();
    mpu.write(address - kMpuRegisters, value);
    if (was_enabled || mpu.is_enabled()) core_.forget_windows();
  } else if (address - kSauRegisters < Sau::kRegisterBytes) {
    sau.write(address - kSauRegisters, value);
    core_.forget_windows();
  } else {
    write_stored(place, value, lanes);
  }
}

void ControlSpace::write_stored(Place place, uint32_t value, uint32_t lanes) {
  const auto [address, is_secure] = place;
  uint32_t& stored = of(is_secure, address);
  if (address == kCcr && ((stored ^ value) & lanes & (kDataCacheOn | kInstructionCacheOn))) core_.forget_windows();
  if (address == kMscr && ((stored ^ value) & lanes & kForcesWriteThrough)) core_.forget_windows();
  const bool is_status = address == kCfsr || address == kHfsr || address == kSfsr;
  stored = is_status ? stored & ~value : (stored & ~lanes) | value;
  if (address == kCfsr && exceptions.gives_faults_to_nonsecure) stored_[kCfsr] &= ~(value & kBusFaultBits);
  if (address == kVtor) stored &= ~0x7fU;
  if (address == kCcr) configure_core();
}

}  // namespace npuemu::cpu
