#pragma once

#include <sysc/kernel/sc_time.h>

#include <cstdint>
#include <memory>

#include "traces/cost.h"

namespace npuemu {

class Agenda;

/// Converts between SystemC time and the cycles of one clock domain. It causes no events. The period is a fraction of
/// the kernel's ticks, so no error adds up: each cycle starts within the tick that holds its exact time.
class Clock {
 public:
  explicit Clock(uint64_t hertz);

  /// From time 0 to the start of a cycle.
  sc_core::sc_time duration(Cycle cycles) const { return sc_core::sc_time::from_value(ticks(cycles)); }
  uint64_t ticks(Cycle cycles) const { return cycles_ == 1 ? cycles * ticks_ : Wide{cycles} * ticks_ / cycles_; }
  /// Rounded up.
  Cycle cycles(const sc_core::sc_time& time) const {
    return cycles_ == 1 ? (time.value() + ticks_ - 1) / ticks_ : (Wide{time.value()} * cycles_ + ticks_ - 1) / ticks_;
  }
  /// The kernel's time, or that of the processes if they are ahead of it.
  Cycle now() const;
  /// SystemC counts ticks in 64 bits. Picoseconds last for 213 days.
  Cycle last_cycle() const { return last_cycle_; }
  /// Copies of a clock share it.
  Agenda& agenda() const { return *agenda_; }

 private:
  using Wide = unsigned __int128;

  uint64_t ticks_;  ///< So many ticks last exactly as long as so many cycles.
  uint64_t cycles_;
  Cycle last_cycle_;
  std::shared_ptr<Agenda> agenda_;
};

}  // namespace npuemu
