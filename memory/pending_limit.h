#pragma once

#include <cstddef>
#include <vector>

#include "simulation/state_visitor.h"

namespace npuemu {

/// A limit on transactions in flight, which finish in the order that they began.
class PendingLimit {
 public:
  /// 0 means no limit.
  explicit PendingLimit(int limit = 0) : finish_times_(limit), oldest_(finish_times_.begin()) {}
  PendingLimit(PendingLimit&&) = default;
  PendingLimit& operator=(PendingLimit&&) = default;

  /// When the next transaction may begin.
  Cycle free_at() const { return free_at_; }

  void add(Cycle finish) {
    if (oldest_ == finish_times_.end()) return;
    *oldest_ = finish;
    oldest_ = oldest_ + 1 == finish_times_.end() ? finish_times_.begin() : oldest_ + 1;
    free_at_ = *oldest_;
  }

  void visit_state(StateVisitor& state) {
    if (finish_times_.empty()) return;
    state.times(std::span(oldest_, finish_times_.end()));
    state.times(std::span(finish_times_.begin(), oldest_));
    free_at_ = *oldest_;
  }

 private:
  Cycle free_at_ = 0;  ///< The oldest's finish. Every burst waits for it, so it is kept at hand.
  std::vector<Cycle> finish_times_;
  std::vector<Cycle>::iterator oldest_;
};

}  // namespace npuemu
