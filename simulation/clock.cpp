#include "simulation/clock.h"

#include <sysc/kernel/sc_simcontext.h>

#include <algorithm>
#include <numeric>

#include "simulation/agenda.h"

namespace npuemu {

Clock::Clock(uint64_t hertz) : agenda_(std::make_shared<Agenda>()) {
  const uint64_t ticks_per_second = std::max<uint64_t>(sc_core::sc_time(1, sc_core::SC_SEC).value(), 1);
  const uint64_t common = std::gcd(ticks_per_second, hertz);
  ticks_ = ticks_per_second / common;
  cycles_ = hertz / common;
  last_cycle_ = std::min<Wide>(Wide{UINT64_MAX} * cycles_ / ticks_, UINT64_MAX) - 1;
}

Cycle Clock::now() const {
  return agenda_->is_ahead() ? agenda_->now() : std::max(cycles(sc_core::sc_time_stamp()), agenda_->now());
}

}  // namespace npuemu
