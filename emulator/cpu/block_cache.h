#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "emulator/cpu/op.h"

namespace npuemu::cpu {

/// Runs of decoded instructions, by the address and ITSTATE at which they start.
class BlockCache {
 public:
  using Block = std::span<const Op>;

  static constexpr size_t kMaxBlockOps = 64;
  static constexpr size_t kMaxOps = size_t{1} << 18;

  BlockCache() : recent_(kRecentBlocks) { ops_.reserve(kMaxOps); }

  /// Empty if there is none.
  Block find(uint32_t pc, uint8_t it) {
    const Recent& recent = recent_[slot(pc)];
    if (recent.key == key(pc, it)) [[likely]] {
      return {recent.first, recent.end};
    }
    return find_slowly(pc, it);
  }

  /// The first op of a block outside any IT block. Null if it would take a search.
  const Op* find_recent(uint32_t pc) const {
    const Recent& recent = recent_[slot(pc)];
    return recent.key == key(pc, 0) ? recent.first : nullptr;
  }

  /// Blocks are found only in the context in which they were added.
  void set_context(uint8_t context) { context_ = uint64_t{context} << 40; }

  size_t size() const { return cleared_ ? 0 : ops_.size(); }
  bool is_full() const { return size() + kMaxBlockOps > kMaxOps; }
  Block add(std::span<const Op> ops);

  /// The ops stay readable until the next `add`, so the instruction that is running may cause this.
  void clear();

 private:
  static constexpr size_t kRecentBlocks = 4096;
  static constexpr uint64_t kNoKey = UINT64_MAX;

  struct Recent {
    uint64_t key = kNoKey;
    const Op* first = nullptr;
    const Op* end = nullptr;
  };

  uint64_t key(uint32_t pc, uint8_t it) const { return context_ | uint64_t{it} << 32 | pc; }
  static size_t slot(uint32_t pc) { return pc / 2 % kRecentBlocks; }

  Block find_slowly(uint32_t pc, uint8_t it);

  std::vector<Recent> recent_;
  std::unordered_map<uint64_t, Block> blocks_;
  std::vector<Op> ops_;  ///< Never grows past what is reserved, so it never moves.
  uint64_t context_ = 0;
  bool cleared_ = false;
};

}  // namespace npuemu::cpu
