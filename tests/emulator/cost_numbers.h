#pragma once

#include <span>
#include <vector>

#include "traces/cost.h"

namespace npuemu {

/// Every number of some costs, for comparing them.
inline std::vector<uint64_t> numbers_of(std::span<const Cost> costs) {
  std::vector<uint64_t> numbers;
  for (const Cost& cost : costs) {
    numbers.insert(numbers.end(), {cost.start, cost.end, cost.padded_macs});
    numbers.insert(numbers.end(), cost.cycles.begin(), cost.cycles.end());
    for (const Activity& engine : cost.engines) numbers.insert(numbers.end(), {engine.start, engine.end, engine.busy});
    for (const Traffic& port : cost.traffic) {
      for (const Flow& flow : {port.read, port.write}) {
        numbers.insert(numbers.end(), {flow.bursts, flow.beats, flow.cache_hits, flow.cache_misses});
        for (const Moved& moved : flow.moved) numbers.insert(numbers.end(), {moved.read, moved.written});
      }
    }
  }
  return numbers;
}

}  // namespace npuemu
