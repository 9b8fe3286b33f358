#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "traces/cost.h"

namespace npuemu {

/// Gives the earliest item first. The order of items that are due together decides who wins a port, and
/// std::priority_queue would leave that to the standard library.
template <typename Item>
class TimeHeap {
 public:
  static constexpr Cycle kNever = UINT64_MAX;

  bool empty() const { return size_ == 0; }
  /// kNever if it is empty.
  Cycle earliest() const { return entries_[1].time; }
  const Item& front() const { return entries_[1].item; }

  [[gnu::always_inline]] void push(Cycle time, Item item) {
    size_t hole = ++size_;
    if (2 * hole + 1 >= room_) grow();
    Entry* const entries = entries_.data();
    for (; entries[hole / 2].time > time; hole /= 2) entries[hole] = entries[hole / 2];
    entries[hole] = {time, item};
  }

  [[gnu::always_inline]] Item take() {
    Entry* const entries = entries_.data();
    const Item first = entries[1].item;
    const Entry last = entries[size_];
    entries[size_].time = kNever;
    if (--size_ == 0) return first;
    for (size_t hole = 1;;) {
      const size_t child = 2 * hole + (entries[2 * hole + 1].time < entries[2 * hole].time ? 1 : 0);
      if (entries[child].time >= last.time) {
        entries[hole] = last;
        return first;
      }
      entries[std::exchange(hole, child)] = entries[child];
    }
  }

  void erase(const Item& item) {
    const auto first = entries_.begin() + 1, end = first + size_;
    if (std::ranges::find(first, end, item, &Entry::item) == end) return;
    const std::vector<Entry> all(first, end);
    *this = {};
    for (const Entry& entry : all) {
      if (entry.item != item) push(entry.time, entry.item);
    }
  }

 private:
  struct Entry {
    Cycle time = kNever;
    Item item{};
  };

  [[gnu::noinline]] void grow() { entries_.resize(room_ *= 2); }

  size_t size_ = 0;
  size_t room_ = 2;
  /// Entry n has the children 2n and 2n + 1. The first, at time 0, and those that are never due spare checks of bounds.
  std::vector<Entry> entries_{{0}, {}};
};

}  // namespace npuemu
