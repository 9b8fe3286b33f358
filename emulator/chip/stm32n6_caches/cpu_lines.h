// What lies in memory beneath the lines of the CPU's data cache.
#pragma once

#include "emulator/chip/board_memories.h"
#include "emulator/chip/stm32n6_caches/stale_bytes.h"
#include "emulator/cpu/system/processor.h"

namespace npuemu::stm32n6 {

/// The board's bytes are always what the CPU sees, so its hits cost nothing. At a miss the line's bytes are copied, and
/// while the core's tags hold the line, other masters use that copy. A line without one acts as if it were uncached.
class CpuLines {
 public:
  CpuLines(cpu::Processor& processor, const BoardMemories& memories, uint32_t cache_bytes, StaleBytes& stale);

  void fill(uint32_t number, uint32_t evicted, cpu::Waits::FilledBy filler);
  void maintain(const cpu::CacheMaintenance& operation);
  /// Ends all differences between the cache and memory, in favour of what was written last.
  void settle_all();

  /// For the CPU's accesses to bytes that are marked. The first comes before either kind.
  void check_policy(uint32_t address, ByteView place);
  void cpu_writes(uint32_t address, ByteView place);

  // For other masters. A place lies within one page.

  bool may_hold_any(ByteView place) const;
  /// Returns the first byte of which the CPU has a newer value, or null. That value is given in place of memory's
  /// unless a write is known to have brought the line in before `written_before`, if there is such a cycle.
  const uint8_t* read_beneath(uint32_t address, ByteView place, uint8_t* to,
                              std::optional<uint64_t> written_before = {});
  void write_beneath(uint32_t address, MutableByteView place, const uint8_t* from);

 private:
  static constexpr uint32_t kLineBytes = cpu::kCacheLineBytes, kWays = 4;
  static constexpr uint64_t kNotWritten = UINT64_MAX;

  struct Line {
    uint8_t* bytes = nullptr;  ///< Null for a free place.
    uint32_t address = 0;
    bool is_filled_by_write = false;
    bool is_outdated = false;                 ///< Another master has written beneath it.
    uint32_t rewritten = 0;                   ///< A bit for each marked byte that the CPU has written.
    uint64_t written_at = kNotWritten;        ///< When a write brought it in, unless it has been cleaned since.
    std::array<uint8_t, kLineBytes> clean{};  ///< What the CPU saw when it was last clean.
    std::array<uint8_t, kLineBytes> memory{};

    bool has_changed(size_t n) const { return bytes[n] != clean[n] || (rewritten >> n & 1); }
    bool is_dirty() const;
  };

  std::span<Line> set_of(uint32_t address) {
    return std::span(lines_).subspan(address / kLineBytes % sets_ * kWays, kWays);
  }
  uint16_t& count_near(const uint8_t* byte) {
    return lines_in_page_[StaleBytes::page_of(byte) % lines_in_page_.size()];
  }
  /// Null where the CPU cannot write.
  uint8_t* bytes_of_line(uint32_t address);
  Line* find(uint32_t address, const uint8_t* byte);
  /// Calls `visit(line, offset in it, offset in the place, count)` for each line that is held.
  template <typename Visit>
  void for_each_line(uint32_t address, ByteView place, Visit visit);
  /// Applies what the MPU says of it now. Returns false if it has been given up.
  bool follow_policy(Line& line);
  void apply(Line& line, bool cleans, bool invalidates);
  void write_back(Line& line);
  void drop(Line& line);
  void settle(Line& line);
  void release(Line& line);

  cpu::Processor& processor_;
  const BoardMemories& memories_;
  StaleBytes& stale_;
  uint32_t sets_;
  std::vector<Line> lines_;
  std::array<uint16_t, 1 << 14> lines_in_page_{};  ///< Pages that are far apart share a count.
  BoardMemories::View last_view_;
};

}  // namespace npuemu::stm32n6
