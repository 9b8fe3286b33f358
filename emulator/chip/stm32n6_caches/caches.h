// An STM32N6's two data caches as its masters meet them: with stale bytes, and a finding for whoever reads one.
#pragma once

#include <set>

#include "emulator/chip/board.h"
#include "emulator/chip/stm32n6_caches/npu_lines.h"
#include "memory/data_caches.h"

namespace npuemu::stm32n6 {

class Caches final : public DataCaches {
 public:
  Caches(Board& board, const Platform& platform);

  /// The part of `within` around the byte that the CPU may use without telling. Empty if it must tell of that byte.
  ByteView untold_around(const uint8_t* byte, ByteView within);
  /// Before the access.
  void cpu_accesses(uint32_t address, ByteView place, bool writes);
  void maintain_cpu_cache(const cpu::CacheMaintenance& operation) { cpu_lines_.maintain(operation); }

  void dma_reads(uint32_t address, ByteView place, uint8_t* to, Requester who);
  void dma_writes(uint32_t address, MutableByteView place, const uint8_t* from);

  /// For when memory is about to change past the caches.
  void settle_cpu_cache() { cpu_lines_.settle_all(); }
  /// Puts the latest value of each byte in memory, unless it is lost.
  void settle();
  void job_has_ended() { stale_.forget_unmarked_pages(); }

 private:
  bool concern(Address address, ByteView place, CacheUse use) const override;
  void npu_reads(Address address, ByteView place, uint8_t* to, CacheUse use) override;
  void npu_writes(Address address, MutableByteView place, const uint8_t* from, CacheUse use) override;
  void enable_npu_cache(bool is_enabled) override { is_npu_cache_enabled_ = is_enabled; }
  void maintain_npu_cache(Address first, Address last, bool cleans, bool invalidates) override;

  bool goes_through_npu_cache(Address address, CacheUse use) const;
  /// Null if the access goes past it. The place may only stand in for a memory that a guard bars.
  NpuLines* npu_cache_for(Address address, ByteView place, CacheUse use);
  /// For a place within one page.
  void read_memory(uint32_t address, ByteView place, uint8_t* to, Requester who);
  void report(Staleness cause, uint32_t address, Requester who);

  Board& board_;
  StaleBytes stale_;
  CpuLines cpu_lines_;
  std::optional<NpuLines> npu_lines_;
  bool is_npu_cache_enabled_ = false;
  bool has_lent_bytes_ = false;  ///< Since the CPU last had to ask anew.
  BoardMemories::View last_npu_view_;
  std::set<std::tuple<Staleness, Master, uint8_t>> reported_;
};

}  // namespace npuemu::stm32n6
