#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "dma/burst.h"
#include "memory/sockets.h"

namespace npuemu {

/// Gives a burst's bytes to the memory that holds its address, and to the cache. It goes by the address and not by the
/// way that the burst takes, so it also serves where memories take no time and have no module.
struct MemoryMeter {
  struct Window {
    Address base = 0;
    uint64_t size = 0;
    size_t memory = 0;
  };

  size_t memories = 0;
  int beat_bytes = 0;
  std::vector<Window> windows;  ///< The first that holds an address counts.
  EnumArray<Port, std::optional<size_t>, kPortNames.size()> elsewhere{};
  CacheWork cache;  ///< For the burst under way.

  /// The write-back of a line is counted as it becomes dirty, so it goes to the command that caused it.
  void count(Port port, Address address, int beats, bool write, std::vector<Moved>& moved) {
    const auto [served, filled, dirtied] = std::exchange(cache, {});
    const auto window = std::ranges::find_if(windows, [&](const Window& one) { return address - one.base < one.size; });
    const std::optional<size_t> index = window == windows.end() ? elsewhere[port] : window->memory;
    if (!index) return;
    moved.resize(memories + 1);
    Moved &memory = moved[*index], &in_cache = moved.back();
    const auto bytes = [&](int count) { return static_cast<uint64_t>(count) * beat_bytes; };
    (write ? memory.written : memory.read) += bytes(beats - served);
    (write ? in_cache.written : in_cache.read) += bytes(served);
    memory.read += bytes(filled);
    in_cache.written += bytes(filled);
    in_cache.read += bytes(dirtied);
    memory.written += bytes(dirtied);
  }
};

}  // namespace npuemu
