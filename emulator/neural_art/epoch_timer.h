#pragma once

#include <memory>
#include <vector>

#include "dma/stream_engine.h"
#include "emulator/neural_art/function/fabric.h"
#include "emulator/neural_art/parameters.h"
#include "simulation/timing_memo.h"

namespace npuemu::neural_art {

/// How long something takes, and what makes it so.
struct Pace {
  Cycle cycles = 0;
  Cause cause = Cause::input;

  void at_least(Cycle needed, Cause by) {
    if (needed > cycles) *this = {needed, by};
  }
};

/// Lets the time of an epoch pass. The datapath goes at the pace of its slowest unit or link, and waits whenever a
/// stream engine's bursts fall behind.
class EpochTimer {
 public:
  static constexpr int kBusInterfaces = 2;

  EpochTimer(const Domain& domain, const TimingParameters& parameters);

  /// Its Port::sram socket takes what is on the chip, and its Port::ext socket the rest.
  AxiMaster& bus_interface(int number) { return *buses_[number]; }
  static int bus_of(int engine) { return engine / kEnginesPerBus; }
  /// Of an engine of the latest epoch.
  const StreamEngine::BurstCounts& bursts(int engine) const { return timing_.streams[engine].bursts; }

  /// Returns when the last result is in memory.
  Task run(Process& process, const EpochWork& work, Cost& cost);
  void stop();

 private:
  static constexpr int kEnginesPerBus = 5;

  /// Its times count from the start of the epoch.
  struct Timing {
    struct Stream {
      Cycle end = 0;
      StreamEngine::BurstCounts bursts{};
    };

    Cost cost;  ///< Only its cycles and its traffic.
    Cycle datapath_end = 0;
    std::array<Stream, kBusInterfaces * kEnginesPerBus> streams{};  ///< By engine.

    static size_t bytes() { return 0; }
  };

  void forget_pending_bursts();
  /// Finds `timing_` by sending every burst.
  Task stream(Process& process, const EpochWork& work, Pace pace);

  TimingParameters parameters_;
  TimingMemo<Timing> memo_;
  Timing timing_;
  std::vector<std::unique_ptr<AxiMaster>> buses_;
  std::vector<std::unique_ptr<StreamEngine>> engines_;
  std::vector<std::unique_ptr<Process>> processes_;  ///< Last, so that the coroutines go before what they refer to.
};

/// How long a unit takes when nothing holds it up.
Cycle unit_cycles(const UnitWork& unit, const TimingParameters& parameters);

}  // namespace npuemu::neural_art
