#include "memory/address_gate.h"

#include <algorithm>

namespace npuemu {

Cycle AddressGate::hold(Cycle time, int beats) {
  if (time - latest_start_ >= period_) {
    latest_ = (time - start_) / period_;
    latest_start_ = start_ + latest_ * period_;
  }
  for (uint64_t number = latest_, into = time - latest_start_;; ++number, into = 0) {
    Period& period = recent_[number % recent_.size()];
    if (period.number < number) period = {number, 0};
    if (into < open_ && period.number == number && period.beats < cap_) {
      period.beats += beats;
      return start_ + number * period_ + into;
    }
  }
}

void AddressGate::visit_state(StateVisitor& state) {
  if (period_ == 0) return;
  state.repeats_every(period_);
  // The present period becomes the first.
  const uint64_t present = (state.now() - start_) / period_;
  uint64_t phase = (state.now() - start_) % period_;
  state.value(phase);
  latest_ = 0;
  latest_start_ = start_ = state.now() - phase;
  std::rotate(recent_.begin(), recent_.begin() + present % recent_.size(), recent_.end());
  for (uint64_t n = 0; n < recent_.size(); ++n) {
    Period& period = recent_[n];
    period = period.number < present + n ? Period{n, 0} : Period{period.number - present, period.beats};
    state.value(period.number, n);
    state.value(period.beats);
  }
}

}  // namespace npuemu
