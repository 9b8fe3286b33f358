#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace npuemu {

/// First in, first out. Every burst passes through several, and std::deque would allocate as they do.
template <typename Item>
class Queue {
 public:
  bool empty() const { return taken_ == added_; }
  size_t size() const { return added_ - taken_; }
  Item& front() { return ring_[taken_ & mask_]; }
  void pop() { ++taken_; }
  Item take() { return ring_[taken_++ & mask_]; }

  /// A new last item, for the caller to fill.
  Item& append() {
    if (added_ - taken_ > mask_) grow();
    return ring_[added_++ & mask_];
  }
  void push(const Item& item) { append() = item; }
  void push_front(const Item& item) {
    if (added_ - taken_ > mask_) grow();
    ring_[--taken_ & mask_] = item;
  }

 private:
  [[gnu::noinline]] void grow() {
    // With the ring laid out twice, every item is where the wider mask looks for it.
    ring_.resize(2 * (mask_ + 1));
    std::copy_n(ring_.begin(), mask_ + 1, ring_.begin() + mask_ + 1);
    mask_ = ring_.size() - 1;
  }

  std::vector<Item> ring_ = std::vector<Item>(1);
  size_t mask_ = 0;
  size_t taken_ = 0;
  size_t added_ = 0;
};

}  // namespace npuemu
