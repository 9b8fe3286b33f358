#pragma once

#include <cstddef>
#include <vector>

#include "simulation/state_visitor.h"

namespace npuemu {

/// A limit on transactions in flight, which finish in the order that they began.
class PendingLimit {
 public:
  /// 0 means no limit.
  explicit PendingLimit(int limit = 0) : limit_(limit), finish_times_(limit) {}

  /// When the next transaction may begin.
  Cycle free_at() const { return free_at_; }

  void add(Cycle finish) {
    if (limit_ == 0) return;
    finish_times_[oldest_] = finish;
    oldest_ = oldest_ + 1 == limit_ ? 0 : oldest_ + 1;
    free_at_ = finish_times_[oldest_];
  }

  void visit_state(StateVisitor& state) {
    if (limit_ == 0) return;
    state.times(std::span(finish_times_).subspan(oldest_));
    state.times(std::span(finish_times_).first(oldest_));
    free_at_ = finish_times_[oldest_];
  }

 private:
  Cycle free_at_ = 0;  ///< The oldest's finish. Every burst waits for it, so it is kept at hand.
  uint32_t limit_;
  uint32_t oldest_ = 0;
  std::vector<Cycle> finish_times_;
};

}  // namespace npuemu
