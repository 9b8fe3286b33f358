#pragma once

#include <array>
#include <vector>

#include "memory/address_space.h"
#include "memory/bank_settings.h"
#include "simulation/state_visitor.h"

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
  double free_at() const {
    return static_cast<double>(whole(busy_until_)) + static_cast<double>(static_cast<uint64_t>(busy_until_)) * 0x1p-64;
  }

  void visit_state(StateVisitor& state);

 private:
  /// Cycles with 64 bits of fraction. Unlike a double, it rounds alike however late it is.
  using FineCycles = unsigned __int128;
  static FineCycles fine(Cycle cycles) { return FineCycles{cycles} << 64; }
  static Cycle whole(FineCycles cycles) { return cycles >> 64; }
  /// So many seconds over so many.
  FineCycles seconds(uint64_t numerator, uint64_t denominator) const;

  FineCycles after_refresh(FineCycles start);
  int open_rows(Address first, Address last);

  BankSettings settings_;
  uint64_t clock_hz_;
  std::array<Cycle, 2> latency_{};  ///< Read, write. Likewise the next.
  std::array<FineCycles, 2> per_byte_{};
  FineCycles command_, seek_, row_, refresh_, refresh_interval_;

  FineCycles busy_until_ = 0;
  Address next_address_ = 0;
  FineCycles next_refresh_;
  std::vector<Address> open_row_;  ///< For each bank.
};

}  // namespace npuemu
