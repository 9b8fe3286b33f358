#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace npuemu::neural_art {

/// What a link carries at once: three byte lanes, sign-extended. The first lane is the lowest.
using Beat = int32_t;

/// Leaves a vector's new elements as they are.
template <typename T>
struct Unfilled : std::allocator<T> {
  template <typename Other>
  struct rebind {
    using other = Unfilled<Other>;
  };

  void construct(T* element) { ::new (static_cast<void*>(element)) T; }
};
using Frame = std::vector<Beat, Unfilled<Beat>>;

/// Keeps the storage of a few large frames for later ones. The C library would give it back to the system, and touching
/// new pages takes longer than the arithmetic on them.
class FramePool {
 public:
  /// Its beats have no values yet.
  Frame take(size_t beats);
  void give_back(Frame frame) noexcept;

 private:
  static constexpr size_t kLeastBeats = size_t{1} << 13;
  static constexpr size_t kMostBeats = size_t{1} << 23;  ///< In all the spare frames.

  std::array<Frame, 32> spare_;
  size_t spare_beats_ = 0;
};

}  // namespace npuemu::neural_art
