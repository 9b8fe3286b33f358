// The time that a core spends waiting for memories, behind its two caches. Only addresses are kept, never data.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "emulator/cpu/bus.h"

namespace npuemu::cpu {

/// Which lines a cache holds. A new line replaces the least recently used of its set.
class CachedLines {
 public:
  /// The size is 0 for no cache, or a power of two that gives each way a line.
  CachedLines(uint32_t bytes, uint32_t ways)
      : tags_(bytes / kCacheLineBytes, kEmpty), ways_(ways), sets_(tags_.size() / ways) {}

  bool exists() const { return !tags_.empty(); }
  bool holds(uint32_t line) const;
  /// Brings the line in, and returns whether it was there.
  bool use(uint32_t line) { return tags_[set_of(line)] == line || move_to_front(line); }
  /// The line that the last miss pushed out. No line has the number of an empty place.
  uint32_t evicted() const { return evicted_; }
  void drop(uint32_t line);
  void drop_all();

 private:
  static constexpr uint32_t kEmpty = 1U << 31;  ///< No line has this number.

  size_t set_of(uint32_t line) const { return (line & (sets_ - 1)) * ways_; }
  bool move_to_front(uint32_t line);

  std::vector<uint32_t> tags_;
  uint32_t ways_;
  uint32_t sets_;
  uint32_t evicted_ = kEmpty;
};

class Waits {
 public:
  /// The number of the instruction that is running. Without one the host is using the memory, and never waits.
  using Instruction = std::function<std::optional<uint64_t>()>;

  explicit Waits(Instruction instruction) : instruction_(std::move(instruction)) {}

  void set_cache_sizes(uint32_t instruction_bytes, uint32_t data_bytes);

  uint64_t cycles() const { return waited_ / kCacheLineBytes; }
  /// The core stops at the end of a block once it has waited for so many more cycles.
  void allow(uint64_t cycles) { limit_ = waited_ + std::min<uint64_t>(cycles, UINT32_MAX) * kCacheLineBytes; }
  bool has_passed_limit() const { return waited_ > limit_; }

  /// An instruction waits equally long whether its bytes come in one call or in several.
  void read(const MemoryTiming& memory, uint32_t address, uint32_t size);
  void write(const MemoryTiming& memory, uint32_t address, uint32_t size);
  void fetch(const MemoryTiming& memory, uint32_t address, uint32_t size);

  CachedLines instruction_cache{0, 1};
  CachedLines data_cache{0, 1};

  enum class FilledBy : uint8_t { read, write, host };
  /// If set, it is told of each miss of the data cache, before the access uses the line.
  std::function<void(uint32_t line, uint32_t evicted, FilledBy)> on_data_fill;

 private:
  uint64_t fill(CachedLines& cache, const MemoryTiming& memory, uint32_t address, uint32_t size, bool awaits_data);

  Instruction instruction_;
  uint64_t waited_ = 0;  ///< In cycles times kCacheLineBytes, so that a byte's share of a line is whole.
  uint64_t limit_ = UINT64_MAX;
  std::optional<uint64_t> last_uncached_reader_;
};

}  // namespace npuemu::cpu
