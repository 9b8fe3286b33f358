#pragma once

#include <array>
#include <vector>

#include "memory/address_space.h"
#include "memory/bank_settings.h"
#include "traces/cost.h"

namespace npuemu {

/// Says when one memory has served each burst, first come first served. It keeps fractions of a cycle, so that a rate
/// holds at any clock.
class BankTimer {
 public:
  /// Times are cycles of this clock.
  BankTimer(const BankSettings& settings, uint64_t clock_hz);

  /// When the last of the bytes, or the answer to a write, is back.
  Cycle serve(Cycle offered, Address address, uint64_t bytes, bool write);
  Cycle latency(bool write) const { return latency_[write]; }
  /// When it can begin the next burst.
  double free_at() const { return free_at_; }

 private:
  double after_refresh(double start);
  int open_rows(Address first, Address last);

  BankSettings settings_;
  double cycles_per_ns_;
  std::array<Cycle, 2> latency_{};  ///< Read, write. Likewise the next.
  std::array<double, 2> cycles_per_byte_{};
  double free_at_ = 0;
  Address next_address_ = 0;
  double next_refresh_;
  std::vector<Address> open_row_;  ///< For each bank.
};

}  // namespace npuemu
