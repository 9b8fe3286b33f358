// Boots an image, and runs the board's CPU until the firmware ends.
#pragma once

#include <chrono>

#include "emulator/chip/board.h"
#include "emulator/cpu/cpu_loop.h"
#include "emulator/firmware/image.h"
#include "emulator/firmware/semihosting.h"
#include "emulator/firmware/wait_judge.h"

namespace npuemu::firmware {

class Debugger;

struct Limits {
  double host_seconds = 0;  ///< 0 is no limit, here and in the next.
  Cycle cycles = 0;
  /// If so, that many cycles are a run's proper end, and firmware that waits for ever skips to it.
  bool ends_at_cycles = false;
};

/// Of two limits, the one that is reached first.
template <typename Limit>
Limit earlier_limit(Limit one, Limit other) {
  return one == 0 || other == 0 ? std::max(one, other) : std::min(one, other);
}

/// Runs an image on a board from reset to its end, and says why if it never gets there.
class System final : private cpu::CpuLoop {
 public:
  /// The images give the symbols and the entry point. Both must outlive the system.
  System(Board& board, const Images& images, HostAccess access);

  /// Returns the firmware's exit status. A hang, a lockup or an end within a fault handler is a guest fault.
  /// The debugger may be null.
  int run(const Limits& limits, Debugger* debugger);
  /// From a terminal: the run ends with this status.
  void stop(int status);
  /// The run ends with status 0 as soon as `lack` gives nothing. If that takes too long the firmware is stuck, and
  /// what it gives is how the message says so.
  void wind_up(std::function<std::string_view()> lack);
  uint64_t signs_of_life() const { return waits_.signs_of_life(); }
  /// Whether it waits, or may be, with interrupts unmasked and for nothing that is not modelled.
  bool could_be_at_rest() const;
  bool has_used_all_cycles() const { return processor_.now() > last_cycle_; }

  /// If set, it is called some tens of times in each of the host's seconds.
  std::function<void()> now_and_then;
  /// While this is so, firmware that is at rest for good has not hung: its devices do the work.
  bool may_rest = false;

 private:
  bool advance(uint64_t instructions) override;
  bool step() override;
  uint64_t work() const override { return processor_.core.instructions(); }
  uint64_t fingerprint() override { return changes_ + board_.watch().changes() + processor_.control_accesses(); }
  bool wait(int earlier_waits) override;

  /// Until the firmware ends, or fails and no debugger mends that.
  void run_loop();
  void attend_to_debugger();
  void run_slice(uint64_t instructions);
  /// Runs a slice, and returns whether the firmware has ended.
  bool run_within_limits(uint64_t instructions);
  /// Lets time pass up to whatever could end a wait. `what` is for the error if nothing can.
  void sleep(std::string_view what, Board::Watch watch);
  /// For a wait during which events keep coming.
  void check_long_wait(std::string_view what) const;
  void check_winding_up();
  void check_interrupts();
  /// Why the processor does not take the NPU's interrupt; empty if there is none that waits.
  std::string held_interrupt() const;
  std::string place_of(uint32_t pc) const;
  [[noreturn]] void fail_as_stuck(std::string_view what) const;

  Board& board_;
  cpu::Processor& processor_;
  const CodeMap& code_;
  uint32_t entry_;
  Debugger* debugger_ = nullptr;
  bool serves_host_calls_;
  Semihosting semihosting_;
  WaitJudge waits_;
  std::function<std::string_view()> lack_;  ///< Empty unless the run is being wound up.
  std::chrono::nanoseconds wound_up_at_{};
  cpu::Processor::Activity activity_ = cpu::Processor::Activity::running;
  Cycle last_cycle_ = UINT64_MAX - 1;  ///< That the limit allows.
  uint64_t changes_ = 0;               ///< Single steps during which more than the CPU was at work.
  bool ends_at_cycles_ = false;
  std::optional<Cycle> held_since_;
  double host_seconds_ = 0;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point next_call_;  ///< Of now_and_then.
  std::optional<int> status_;
};

}  // namespace npuemu::firmware
