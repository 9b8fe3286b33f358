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
  [[gnu::always_inline]] Cycle serve(Cycle offered, Address address, uint64_t bytes, bool write) {
    if (((address | bytes) & uneven_bits_) != 0) return serve_unevenly(offered, address, bytes, write);
    next_address_ = address + bytes;
    return occupy(earliest_start(offered), bytes, write);
  }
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

  FineCycles earliest_start(Cycle offered) const { return whole(busy_until_) < offered ? fine(offered) : busy_until_; }
  Cycle occupy(FineCycles start, uint64_t bytes, bool write) {
    busy_until_ = start + command_ + bytes * per_byte_[write];
    // The sum of many fractions may fall just short of the whole number that it stands for.
    return whole(busy_until_ + UINT64_MAX / 1'000'000) + latency_[write];
  }
  Cycle serve_unevenly(Cycle offered, Address address, uint64_t bytes, bool write);
  FineCycles after_refresh(FineCycles start);
  int open_rows(Address first, Address last);

  BankSettings settings_;
  uint64_t clock_hz_;
  /// A burst whose address and size have none of these takes the same time wherever and whenever it comes.
  uint64_t uneven_bits_;
  std::array<Cycle, 2> latency_{};  ///< Read, write. Likewise the next.
  std::array<FineCycles, 2> per_byte_{};
  FineCycles command_, seek_, row_, refresh_, refresh_interval_;

  FineCycles busy_until_ = 0;
  Address next_address_ = 0;
  FineCycles next_refresh_;
  std::vector<Address> open_row_;  ///< For each bank.
};

}  // namespace npuemu
