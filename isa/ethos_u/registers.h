#pragma once

#include <cstdint>

/// The registers that a driver sees, as byte offsets, and their bits.
namespace npuemu::ethos_u::reg {

inline constexpr uint32_t kId = 0x00;
inline constexpr uint32_t kStatus = 0x04;
inline constexpr uint32_t kCmd = 0x08;
inline constexpr uint32_t kReset = 0x0c;
inline constexpr uint32_t kQueueBase = 0x10;  ///< Low word, then high word.
inline constexpr uint32_t kQueueRead = 0x18;
inline constexpr uint32_t kQueueConfig = 0x1c;
inline constexpr uint32_t kQueueSize = 0x20;
inline constexpr uint32_t kProt = 0x24;
inline constexpr uint32_t kConfig = 0x28;
inline constexpr uint32_t kConditionStatus = 0x30;  ///< U85.
inline constexpr uint32_t kRegionConfig = 0x3c;     ///< Two bits a region choose one of the next four registers.
inline constexpr uint32_t kAxiLimit = 0x40;         ///< U55, U65: 0 and 1 are on the SRAM port, 2 and 3 on the other.
inline constexpr uint32_t kMemoryAttribute = 0x40;  ///< U85.
inline constexpr uint32_t kAxiSram = 0x50;          ///< U85.
inline constexpr uint32_t kAxiExt = 0x54;           ///< U85.
inline constexpr uint32_t kBasePointer = 0x80;      ///< Eight of them, each a low and a high word.
inline constexpr int kRegions = 8;
inline constexpr uint32_t kBaseAlignment = 16;  ///< Of the commands and of each region.

inline constexpr uint32_t kStatusRunning = 1U << 0;
inline constexpr uint32_t kStatusIrq = 1U << 1;
inline constexpr uint32_t kStatusBusError = 1U << 2;
inline constexpr uint32_t kStatusResetting = 1U << 3;
inline constexpr uint32_t kStatusParseError = 1U << 4;
inline constexpr uint32_t kStatusEndReached = 1U << 5;
inline constexpr uint32_t kStatusPmuIrq = 1U << 6;
inline constexpr uint32_t kStatusWeightFault = 1U << 7;  ///< U55, U65.
inline constexpr uint32_t kStatusBranchFault = 1U << 9;  ///< U85.
inline constexpr uint32_t kStatusExtPort = 1U << 11;     ///< Of a bus error, like the channel.
inline constexpr int kStatusChannelShift = 12;
inline constexpr uint32_t kStatusFaults = kStatusBusError | kStatusParseError | kStatusWeightFault | kStatusBranchFault;
inline constexpr uint32_t kIrqHistory = 0xffff0000;  ///< In STATUS; the same bits of CMD clear it.

inline constexpr uint32_t kCmdStart = 1U << 0;
inline constexpr uint32_t kCmdClearIrq = 1U << 1;
inline constexpr uint32_t kCmdClockAndPower = 3U << 2;

inline constexpr uint32_t kAttributeExtPort = 1U << 2;

/// What an AXI_LIMIT, AXI_SRAM or AXI_EXT register holds.
struct AxiLimits {
  int burst_bytes;  ///< 64, 128 or 256.
  int reads;
  int writes;

  constexpr uint32_t encode(bool u85) const {
    const uint32_t burst = burst_bytes / 128;
    return u85 ? (reads - 1) | (writes - 1) << 8 | burst << 16 : burst | (reads - 1) << 16 | (writes - 1) << 24;
  }

  static constexpr AxiLimits decode(uint32_t word, bool u85) {
    const auto at = [&](int lsb, uint32_t mask) { return static_cast<int>(word >> lsb & mask); };
    return {.burst_bytes = at(u85 ? 16 : 0, 3) == 0   ? 64
                           : at(u85 ? 16 : 0, 3) == 1 ? 128
                                                      : 256,
            .reads = at(u85 ? 0 : 16, 0x3f) + 1,
            .writes = at(u85 ? 8 : 24, 0x1f) + 1};
  }
};

/// The performance monitor's registers. U85 adds kPmuOffset85 to each.
inline constexpr uint32_t kPmuOffset85 = 0x1000;
inline constexpr uint32_t kPmuControl = 0x180;
inline constexpr uint32_t kPmuEnableSet = 0x184;
inline constexpr uint32_t kPmuEnableClear = 0x188;
inline constexpr uint32_t kPmuOverflowSet = 0x18c;
inline constexpr uint32_t kPmuOverflowClear = 0x190;
inline constexpr uint32_t kPmuInterruptSet = 0x194;
inline constexpr uint32_t kPmuInterruptClear = 0x198;
inline constexpr uint32_t kPmuCycles = 0x1a0;  ///< 48 bits: low word, then high word.
inline constexpr uint32_t kPmuCyclesConfig = 0x1a8;
inline constexpr uint32_t kPmuAxiChannel = 0x1ac;
inline constexpr uint32_t kPmuEventCount = 0x300;
inline constexpr uint32_t kPmuEventType = 0x380;

}  // namespace npuemu::ethos_u::reg
