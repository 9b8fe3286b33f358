#include "memory/wait_log.h"

#include <utility>

namespace npuemu {

void WaitLog::add(Cycle time, const Waits& waits) {
  while (entries_.size() >= kMostEntries) {
    grain_ *= 2;
    for (const Entry& entry : std::exchange(entries_, {})) add(entry.time, entry.waits);
  }
  if (entries_.empty() || time >= entries_.back().time + grain_) entries_.push_back({time});
  entries_.back().waits.cycles += waits.cycles;
  entries_.back().waits.lost += waits.lost;
}

WaitLog::Waits WaitLog::take(Cycle until) {
  Waits sum;
  for (; !entries_.empty() && entries_.front().time <= until; entries_.pop_front()) {
    sum.cycles += entries_.front().waits.cycles;
    sum.lost += entries_.front().waits.lost;
  }
  if (entries_.size() < kMostEntries / 4) grain_ = kFinestGrain;
  return sum;
}

}  // namespace npuemu
