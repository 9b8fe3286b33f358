// Knows what could end the firmware's wait, and for how long it has done nothing but wait.
#pragma once

#include "emulator/chip/board.h"

namespace npuemu::firmware {

class WaitJudge {
 public:
  /// Interrupts that the processor would heed, but that are not coming.
  struct Silence {
    std::string text;  ///< To follow a message. Empty if there are none.
    bool has_unmodelled = false;
    bool has_awaited = false;  ///< One is of the device that was last set up, which has never interrupted.
  };

  explicit WaitJudge(Board& board) : board_(board), processor_(board.processor) {}

  /// The processor sleeps, or goes round a loop that reads these devices.
  void note_wait(std::set<const BoardDevices::Device*> polled);
  void note_host_call() { ++other_signs_; }

  // These are about the last wait. The NPU's job is left to the caller.

  bool could_input_end_it() const;
  bool could_event_end_it() const;
  Silence silence() const;

  /// It grows with the board's deeds, calls of the host, and stretches of work in Thread mode between two waits.
  uint64_t signs_of_life() const { return board_.deeds() + other_signs_; }
  /// Whether only events that cannot end the wait have come for so long.
  bool has_waited_in_vain_for(std::chrono::seconds span) const;
  /// Whether it has been woken again and again for so long, with no sign of life.
  bool has_only_ticked_for(std::chrono::seconds span) const;
  /// Whether it has waited, with no sign of life, for the last half of the run.
  bool has_mostly_waited() const;

 private:
  bool would_heed(unsigned line) const;
  bool could_end_it(const BoardDevices::Device& device) const;

  Board& board_;
  cpu::Processor& processor_;
  std::set<const BoardDevices::Device*> polled_;
  uint64_t other_signs_ = 0;
  // As they were at the last wait.
  uint64_t signs_ = 0, instructions_ = 0, thread_instructions_ = 0;
  uint64_t quiet_waits_ = 0;
  std::chrono::nanoseconds quiet_since_{};
  std::optional<std::chrono::nanoseconds> in_vain_since_;
};

}  // namespace npuemu::firmware
