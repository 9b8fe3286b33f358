#pragma once

#include <optional>

#include "memory/master_stream.h"

namespace npuemu {

/// Shares one memory between the NPU and other masters. Their bursts are known in advance, so it works them out only
/// when the NPU comes, and passes over a long absence in closed form.
class Arbiter {
 public:
  /// The memory must have a rate, and no master a rate of 0.
  Arbiter(const BankSettings& memory, const InterconnectSettings& interconnect, std::vector<MasterSettings> masters,
          uint64_t clock_hz);

  struct Served {
    Cycle done;
    Cycle done_alone;  ///< If the NPU had offered the same bursts at the same times to a memory of its own.
    // Since it was offered, or the memory had finished the NPU's last burst:
    double cycles;
    double cycles_lost;  ///< To other masters, and to the seeks that they caused.
  };
  /// As BankTimer::serve, for a burst of the NPU. It fails if masters of higher priority starve that.
  Served serve(Cycle offered, Address address, uint64_t bytes, bool write);

  /// What each master has asked for and got since the last call. The NPU must offer no burst before `now` after this.
  std::vector<MasterTraffic> take_traffic(Cycle now);

 private:
  /// One's place in the arbitration.
  struct Seat {
    int priority;
    int weight;
    int bursts_in_turn = 0;
    uint64_t last_turn = 0;
  };

  /// Serves the other masters until the memory would choose again at or after `time`.
  void catch_up(double time);
  void skip_to(double time);
  /// When the memory next chooses, if the NPU does not come.
  double next_choice() const;
  /// The seat that wins at this time. The NPU's is the last, and takes part if it has an offer.
  size_t grant(double time, std::optional<double> npu_offer);
  [[noreturn]] void fail_starved() const;

  std::vector<MasterSettings> masters_;
  bool is_first_come_;
  std::vector<MasterShare> shares_;  ///< Without the NPU.
  int settling_bursts_ = 0;          ///< After so many, the queues have forgotten how they began.
  double settling_cycles_ = 0;       ///< The least time that those take.

  BankTimer shared_;
  BankTimer alone_;
  std::vector<MasterStream> streams_;
  std::vector<Seat> seats_;
  uint64_t turns_ = 0;
  double caught_up_to_ = 0;
  double npu_served_until_ = 0;
  int64_t npu_passed_over_ = 0;
};

}  // namespace npuemu
