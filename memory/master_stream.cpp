#include "memory/master_stream.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace npuemu {

MasterStream::MasterStream(const MasterSettings& settings, uint64_t clock_hz, Address base)
    : burst_bytes_(settings.burst_bytes),
      writes_(settings.writes()),
      clock_hz_(static_cast<double>(clock_hz)),
      interval_(settings.is_saturating() ? 0
                                         : clock_hz_ * burst_bytes_ / static_cast<double>(settings.bytes_per_second)),
      period_(static_cast<double>(settings.period_ns) * clock_hz_ / 1e9),
      active_(static_cast<double>(settings.active_ns) * clock_hz_ / 1e9),
      address_(base),
      requests_(settings.max_pending) {
  for (double& request : requests_) request = next_request();
}

double MasterStream::own_time(double time) const {
  if (period_ == 0) return time;
  const double periods = std::floor(time / period_);
  return periods * active_ + std::min(time - periods * period_, active_);
}

double MasterStream::time_at(double own) const {
  if (period_ == 0) return own;
  // The end of one frame is the start of the next, however the division rounds.
  constexpr double kSlack = 1 + 1e-14;
  return own + std::floor(own / active_ * kSlack) * (period_ - active_);
}

void MasterStream::wait_for_room(double time) {
  const double own = own_time(time);
  if (own > due_) lost_time_ += own - std::exchange(due_, own);
}

double MasterStream::next_request() { return time_at(std::exchange(due_, due_ + interval_)); }

void MasterStream::send(BankTimer& memory) {
  const Cycle done = memory.serve(static_cast<Cycle>(request()), address_, burst_bytes_, writes_);
  address_ += burst_bytes_;
  moved_bytes_ += burst_bytes_;
  wait_for_room(static_cast<double>(done));
  requests_[oldest_] = next_request();
  if (++oldest_ == requests_.size()) oldest_ = 0;
}

void MasterStream::skip(double from, double to, const MasterShare& share) {
  wait_for_room(from);
  const double own = own_time(to), length = own - own_time(from);
  const double bytes = length * share.bytes_per_second / clock_hz_;
  moved_bytes_ += bytes;
  if (interval_ == 0 || share.is_starved) {
    lost_time_ += length - bytes / burst_bytes_ * interval_;
    due_ = std::max(due_, own);
    for (double& request : requests_) request = std::max(request, time_at(own));
  } else if (request() < to) {
    // It has kept its pace, so the next burst is the first of its series that is not yet due.
    due_ += std::ceil((own - due_) / interval_) * interval_;
    oldest_ = 0;
    for (double& request : requests_) request = next_request();
  }
}

MasterTraffic MasterStream::take_traffic(Cycle now) {
  const auto end = static_cast<double>(now);
  wait_for_room(end);
  const Cycle start = std::min(now, std::exchange(counted_from_, now));
  const double moved = std::exchange(moved_bytes_, 0), lost = std::exchange(lost_time_, 0);
  if (interval_ == 0) return {now - start, 0, moved};
  // What still waits is not lost, and counts as moved.
  const double active = own_time(end) - own_time(static_cast<double>(start)), per_cycle = burst_bytes_ / interval_;
  return {now - start, active * per_cycle, std::max(0.0, active - lost) * per_cycle};
}

}  // namespace npuemu
