#pragma once

#include <functional>
#include <map>

#include "emulator/cpu/core.h"
#include "emulator/cpu/system/exceptions.h"
#include "emulator/cpu/system/itm.h"
#include "emulator/cpu/system/mpu.h"
#include "emulator/cpu/system/sau.h"
#include "emulator/cpu/system/timers.h"

namespace npuemu::cpu {

/// How a Cortex-M55 or M85 is built into its system.
struct Configuration {
  bool is_m85 = false;
  unsigned mpu_regions = 16;
  uint32_t instruction_cache_bytes = 32 << 10;
  uint32_t data_cache_bytes = 32 << 10;
  unsigned nonsecure_mpu_regions = 16;
  unsigned sau_regions = 8;
  uint32_t nonsecure_vector_table = 0;
  bool has_pacbti = false;
};

/// A write to one of the data cache's maintenance registers.
struct CacheMaintenance {
  bool cleans = false;
  bool invalidates = false;
  bool is_by_set = false;
  uint32_t operand = 0;  ///< An address, or a set and a way.

  /// Software goes through all sets and ways, so the first line stands for the whole cache.
  bool is_of_whole_cache() const { return is_by_set && operand == 0; }
};

/// The registers of the private peripheral bus: NVIC, SysTick, the system control block, MPU, SAU, ITM and cycle
/// counters. An access finds the bank of the core's security state, or from Secure state the other at an alias.
class ControlSpace {
 public:
  /// Those that hold what was written, or what the processor put there.
  enum Register : uint32_t {
    kVtor = 0xe000ed08,
    kScr = 0xe000ed10,
    kCcr = 0xe000ed14,
    kCfsr = 0xe000ed28,
    kHfsr = 0xe000ed2c,
    kMmfar = 0xe000ed34,
    kBfar = 0xe000ed38,
    kCpacr = 0xe000ed88,
    kNsacr = 0xe000ed8c,
    kSfsr = 0xe000ede4,
    kSfar = 0xe000ede8,
    kStir = 0xe000ef00,
    kFpccr = 0xe000ef34,
    kFpdscr = 0xe000ef3c,
    kMscr = 0xe001e000,
  };

  /// Bits of CCR.
  static constexpr uint32_t kDataCacheOn = 1 << 16, kInstructionCacheOn = 1 << 17;
  /// Of MSCR.
  static constexpr uint32_t kForcesWriteThrough = 1 << 2;

  ControlSpace(Core& core, const Configuration& configuration);

  /// As at reset.
  void clear();

  /// The gates of the TCMs lie among them, but are the board's.
  static bool holds(uint32_t address) { return address >> 20 == 0xe00 && address - 0xe001e500 >= 0x200; }

  uint32_t read(uint32_t address, unsigned size, uint64_t now);
  void write(uint32_t address, unsigned size, uint32_t value, uint64_t now);
  /// The Secure one, or the only one.
  uint32_t& operator[](Register address) { return stored_[address]; }
  /// That state's, if the register is banked.
  uint32_t& of(bool is_secure, uint32_t address);
  Mpu& mpu_of(bool is_secure) { return mpus_[is_secure]; }

  /// Makes pending what time and the interrupt lines have brought.
  void catch_up(uint64_t now);
  /// When a SysTick next makes its exception pending, if it is not so already.
  std::optional<uint64_t> next_tick() const;
  /// Gives the core what its security state's CCR says.
  void configure_core();

  Exceptions exceptions;
  Sau sau;
  std::array<SysTick, 2> sys_ticks;  ///< The Non-secure one, and the Secure.
  Itm itm;
  std::function<void()> on_reset_request;
  std::function<void(const CacheMaintenance&)> on_cache_maintenance;

 private:
  /// A word's address without the alias, and the bank that it is looked for in.
  struct Place {
    uint32_t address;
    bool is_secure;
  };

  /// Nothing if the core's state may not reach it.
  std::optional<Place> place_of(uint32_t address) const;
  uint32_t read_word(Place place, uint64_t now);
  /// `value` has zeros outside the `lanes` that are written.
  void write_word(Place place, uint32_t value, uint32_t lanes, uint64_t now);
  void write_stored(Place place, uint32_t value, uint32_t lanes);
  void write_counter(uint32_t address, uint32_t value, uint64_t now);
  void maintain_cache(uint32_t address, uint32_t value);

  // In exception_registers.cpp. The first two give nothing, or false, for any other register.
  std::optional<uint32_t> read_exception_state(Place place);
  bool write_exception_state(Place place, uint32_t value, uint32_t lanes);
  /// Null if the register is not one of the NVIC's arrays of bits.
  Exceptions::Set* bits_at(uint32_t address);
  /// The slots that such a register stands for.
  Exceptions::Set interrupts_at(Place place) const;
  uint32_t interrupt_state(bool is_secure) const;
  void write_reset_control(bool is_secure, uint32_t value);

  Core& core_;
  Configuration configuration_;
  std::array<Mpu, 2> mpus_;  ///< As the SysTicks.
  std::map<uint32_t, uint32_t> stored_;
  std::map<uint32_t, uint32_t> constants_;
  bool is_reset_only_secure_ = false;
  CycleCounter dwt_cycles_, pmu_cycles_;
};

}  // namespace npuemu::cpu
