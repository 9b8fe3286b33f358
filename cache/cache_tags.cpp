#include "cache/cache_tags.h"

#include <algorithm>
#include <bit>

namespace npuemu {

CacheTags::CacheTags(const CacheSettings& settings)
    : line_bits_(std::countr_zero(static_cast<unsigned>(settings.line_bytes))),
      ways_(settings.ways),
      lines_(settings.size_bytes / settings.line_bytes),
      trees_(lines_.size() / ways_) {}

CacheTags::Line& CacheTags::use(size_t set, size_t way) {
  if (table_) table_ = nullptr;
  for (size_t node = ways_ + way; node > 1; node /= 2) {
    const uint64_t parent = uint64_t{1} << node / 2;
    trees_[set] = node % 2 == 0 ? trees_[set] | parent : trees_[set] & ~parent;
  }
  return lines_[set * ways_ + way];
}

CacheTags::Line* CacheTags::find(Address address) {
  const size_t set = set_of(address);
  for (size_t way = 0; way < ways_; ++way) {
    const Line& line = lines_[set * ways_ + way];
    if (line.valid && line.address == address) return &use(set, way);
  }
  return nullptr;
}

CacheTags::Line& CacheTags::victim(Address address) {
  const size_t set = set_of(address);
  for (size_t way = 0; way < ways_; ++way) {
    if (!lines_[set * ways_ + way].valid) return use(set, way);
  }
  size_t node = 1;
  while (node < ways_) node = 2 * node + (trees_[set] >> node & 1);
  return use(set, node - ways_);
}

void CacheTags::visit_state(StateVisitor& state) {
  // A line's address leaves its lowest bits free.
  constexpr uint64_t kValid = 1, kDirty = 2;
  if (!table_ && state.saves()) {
    if (std::ranges::any_of(lines_, [&](const Line& line) { return line.filled_at > state.now(); }))
      return state.refuse();
    std::vector<uint64_t> words = trees_;
    words.reserve(trees_.size() + lines_.size());
    for (const Line& line : lines_) words.push_back(line.valid ? line.address | kValid | (line.dirty ? kDirty : 0) : 0);
    table_ = std::make_shared<const std::vector<uint64_t>>(std::move(words));
  }
  const StateSnapshot::Table present = table_;
  state.table(table_);
  if (table_ == present) return;
  std::copy_n(table_->begin(), trees_.size(), trees_.begin());
  std::transform(table_->begin() + std::ssize(trees_), table_->end(), lines_.begin(), [](uint64_t word) {
    return Line{.address = word & ~(kValid | kDirty), .valid = (word & kValid) != 0, .dirty = (word & kDirty) != 0};
  });
}

}  // namespace npuemu
