#pragma once

#include <vector>

#include "memory/bank_timer.h"
#include "memory/shares.h"

namespace npuemu {

/// The bursts of one other master. It is no process: an Arbiter asks when the next one is due.
class MasterStream {
 public:
  /// Times are cycles of this clock. Its addresses go up from `base`.
  MasterStream(const MasterSettings& settings, uint64_t clock_hz, Address base);

  /// Since when its oldest burst has waited, or when it will begin to.
  double request() const { return requests_[oldest_]; }
  /// The time between its bursts while it is active; 0 if it takes all that it can get.
  double interval() const { return interval_; }

  /// Sends that burst.
  void send(BankTimer& memory);
  /// Passes over a time in which it has this share.
  void skip(double from, double to, const MasterShare& share);
  /// What it has asked for and got since the last call.
  MasterTraffic take_traffic(Cycle now);

 private:
  // A stream's own time stands still while it is not active.
  double own_time(double time) const;
  double time_at(double own) const;

  /// Nothing more can wait until this time, so what falls due before it is lost.
  void wait_for_room(double time);
  double next_request();

  int burst_bytes_;
  bool writes_;
  double clock_hz_;
  double interval_;
  double period_;
  double active_;

  Address address_;
  std::vector<double> requests_;  ///< A ring with the next `max_pending`.
  size_t oldest_ = 0;
  double due_ = 0;  ///< Of the burst that follows those, in its own time.

  Cycle counted_from_ = 0;
  double lost_time_ = 0;
  double moved_bytes_ = 0;
};

}  // namespace npuemu
