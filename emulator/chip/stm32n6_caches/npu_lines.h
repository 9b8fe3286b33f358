// The bytes that CACHEAXI holds.
#pragma once

#include "cache/cache_tags.h"
#include "emulator/chip/stm32n6_caches/cpu_lines.h"

namespace npuemu::stm32n6 {

/// It has tags of its own, which follow the order of the arithmetic, since results must not depend on timing.
class NpuLines {
 public:
  struct Read {
    const uint8_t* first_older = nullptr;  ///< The first byte of which memory has a newer value.
    bool is_own = false;                   ///< The NPU wrote some of the bytes.
  };

  NpuLines(const CacheSettings& settings, CpuLines& memory, StaleBytes& stale);

  size_t line_bytes() const { return line_bytes_; }
  /// A place lies within one line, which lies within one memory. These two give nothing, or false, for a miss that does
  /// not allocate.
  std::optional<Read> read(uint32_t address, ByteView place, uint8_t* to, bool allocates);
  bool write(uint32_t address, MutableByteView place, const uint8_t* from, bool allocates);
  void maintain(Address first, Address last, bool cleans, bool invalidates);

 private:
  struct Contents {
    uint8_t* home = nullptr;  ///< The line's place in memory.
    Bytes bytes;
    Bytes in_memory;  ///< What memory held when each byte was last filled, written or cleaned.
    Bytes is_written;
  };

  CacheTags::Line* look_up(uint32_t address, const uint8_t* byte, bool allocates);
  Contents& contents_of(const CacheTags::Line& tag) { return contents_[&tag - tags_.lines().data()]; }
  void write_back(CacheTags::Line& tag);

  size_t line_bytes_;
  bool writes_back_;
  CacheTags tags_;
  std::vector<Contents> contents_;
  Bytes scratch_;  ///< For what memory holds now of one line.
  CpuLines& memory_;
  StaleBytes& stale_;
};

}  // namespace npuemu::stm32n6
