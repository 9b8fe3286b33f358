#pragma once

#include <array>
#include <cstdint>

#include "memory/port_settings.h"
#include "simulation/state_visitor.h"

namespace npuemu {

/// A timing adapter's pulse and bandwidth cap. The cap is checked for each burst, so the last one of a period may
/// overshoot it, and nothing is carried into the next period.
class AddressGate {
 public:
  explicit AddressGate(const PortSettings& settings)
      : open_(settings.pulse_on_cycles),
        period_(open_ == 0 ? 0 : open_ + settings.pulse_off_cycles),
        cap_(settings.bandwidth_cap == 0 ? UINT64_MAX : settings.bandwidth_cap) {}

  /// When a burst that is offered at `time` gets through.
  Cycle pass(Cycle time, int beats) {
    if (period_ == 0) return time;
    Period& latest = recent_[latest_ % recent_.size()];
    if (time - latest_start_ >= open_ || latest.number != latest_ || latest.beats >= cap_) return hold(time, beats);
    latest.beats += beats;
    return time;
  }

  void visit_state(StateVisitor& state);

 private:
  struct Period {
    uint64_t number = 0;
    uint64_t beats = 0;
  };

  /// For a burst that may not get through in the period of the last.
  Cycle hold(Cycle time, int beats);

  Cycle open_;
  Cycle period_;
  uint64_t cap_;
  Cycle start_ = 0;      ///< Of the first period.
  uint64_t latest_ = 0;  ///< The period of the last offer.
  Cycle latest_start_ = 0;
  /// Reads and writes queue apart, so their bursts do not come in the order of time.
  std::array<Period, 16> recent_{};
};

}  // namespace npuemu
