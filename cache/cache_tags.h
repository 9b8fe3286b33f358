#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cache/cache_settings.h"
#include "memory/address_space.h"
#include "simulation/state_visitor.h"

namespace npuemu {

/// Which lines a set-associative cache holds, with tree pseudo-LRU replacement. It holds no data.
class CacheTags {
 public:
  struct Line {
    Address address = 0;
    Cycle filled_at = 0;
    bool valid = false;
    bool dirty = false;
  };

  explicit CacheTags(const CacheSettings& settings);

  /// The line that starts at `address`, marked as just used; null on a miss.
  Line* find(Address address);
  /// The place for a line that was not found, marked as just used. It still holds the line to be replaced.
  Line& victim(Address address);

  std::span<Line> lines() {
    table_ = nullptr;
    return lines_;
  }

  /// It refuses while a line is being filled.
  void visit_state(StateVisitor& state);

 private:
  size_t set_of(Address address) const { return address >> line_bits_ & (trees_.size() - 1); }
  Line& use(size_t set, size_t way);

  int line_bits_;
  size_t ways_;
  std::vector<Line> lines_;
  /// For each set. Bit n, from 1, is a node whose children are 2n and 2n + 1; it points away from the last use.
  std::vector<uint64_t> trees_;
  StateSnapshot::Table table_;  ///< The trees and then the lines; null if they may have changed since.
};

}  // namespace npuemu
