#include "emulator/cpu/waits.h"

#include <algorithm>
#include <utility>

namespace npuemu::cpu {

bool CachedLines::holds(uint32_t line) const {
  const auto set = std::span(tags_).subspan(set_of(line), ways_);
  return std::ranges::find(set, line) != set.end();
}

bool CachedLines::move_to_front(uint32_t line) {
  uint32_t moved = line;
  for (uint32_t& tag : std::span(tags_).subspan(set_of(line), ways_)) {
    std::swap(tag, moved);
    if (moved == line) return true;
  }
  evicted_ = moved;
  return false;
}

void CachedLines::drop(uint32_t line) {
  if (!exists()) return;
  const auto set = std::span(tags_).subspan(set_of(line), ways_);
  std::fill(std::remove(set.begin(), set.end(), line), set.end(), kEmpty);
}

void CachedLines::drop_all() { std::ranges::fill(tags_, kEmpty); }

void Waits::set_cache_sizes(uint32_t instruction_bytes, uint32_t data_bytes) {
  instruction_cache = {instruction_bytes, 2};
  data_cache = {data_bytes, 4};
}

uint64_t Waits::fill(CachedLines& cache, const MemoryTiming& memory, uint32_t address, uint32_t size,
                     bool awaits_data) {
  uint64_t cycles = 0;
  for (uint32_t line = address / kCacheLineBytes; line <= (address + size - 1) / kCacheLineBytes; ++line) {
    if (cache.use(line)) continue;
    if (on_data_fill && &cache == &data_cache) {
      on_data_fill(line, cache.evicted(),
                   !instruction_() ? FilledBy::host
                   : awaits_data   ? FilledBy::read
                                   : FilledBy::write);
    }
    // The prefetcher has already asked for a line that continues a stream.
    cycles += memory.line_cycles + (awaits_data && !cache.holds(line - 1) ? uint64_t{memory.latency_cycles} : 0);
  }
  return cycles * kCacheLineBytes;
}

void Waits::read(const MemoryTiming& memory, uint32_t address, uint32_t size) {
  if (memory.data_policy != CachePolicy::none && data_cache.exists()) {
    const uint64_t wait = fill(data_cache, memory, address, size, true);
    if (wait != 0 && instruction_()) waited_ += wait;
  } else if (const std::optional<uint64_t> reader = instruction_()) {
    const bool is_first = std::exchange(last_uncached_reader_, reader) != reader;
    waited_ += uint64_t{memory.line_cycles} * size + (is_first ? uint64_t{memory.latency_cycles} * kCacheLineBytes : 0);
  }
}

// The store buffer hides the latency, but not the memory's rate.
void Waits::write(const MemoryTiming& memory, uint32_t address, uint32_t size) {
  const bool stays_in_cache = memory.data_policy == CachePolicy::write_back && data_cache.exists();
  const uint64_t wait =
      stays_in_cache ? fill(data_cache, memory, address, size, false) : uint64_t{memory.line_cycles} * size;
  if (wait != 0 && instruction_()) waited_ += wait;
}

void Waits::fetch(const MemoryTiming& memory, uint32_t address, uint32_t size) {
  if (memory.caches_code && instruction_cache.exists()) {
    waited_ += fill(instruction_cache, memory, address, size, true);
  } else {
    waited_ += uint64_t{memory.line_cycles} * size + uint64_t{memory.latency_cycles} * kCacheLineBytes;
  }
}

}  // namespace npuemu::cpu
