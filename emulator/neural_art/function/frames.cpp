#include "emulator/neural_art/function/frames.h"

#include <algorithm>
#include <utility>

namespace npuemu::neural_art {

Frame FramePool::take(size_t beats) {
  if (beats < kLeastBeats) return Frame(beats);
  // The smallest that will do, unless that is far too large.
  Frame& best = *std::ranges::min_element(
      spare_, {}, [&](const Frame& frame) { return frame.capacity() < beats ? SIZE_MAX : frame.capacity(); });
  if (best.capacity() < beats || best.capacity() > 4 * beats) return Frame(beats);
  spare_beats_ -= best.capacity();
  Frame frame = std::exchange(best, {});
  frame.resize(beats);
  return frame;
}

void FramePool::give_back(Frame frame) noexcept {
  if (frame.capacity() < kLeastBeats) return;
  Frame& smallest = *std::ranges::min_element(spare_, {}, &Frame::capacity);
  const size_t total = spare_beats_ - smallest.capacity() + frame.capacity();
  if (frame.capacity() <= smallest.capacity() || total > kMostBeats) return;
  spare_beats_ = total;
  smallest = std::move(frame);
}

}  // namespace npuemu::neural_art
