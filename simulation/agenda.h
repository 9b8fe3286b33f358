#pragma once

#include <vector>

#include "simulation/queue.h"
#include "simulation/time_heap.h"

namespace npuemu {

class Process;

/// The turns of the processes that share a clock, in the order of the kernel's own scheduler. The kernel is told only
/// of the first. While nothing else can happen, processes that may run ahead take their turns without a trip through
/// the kernel, which catches up afterwards. It also orders the cycles of a clock that is faster than the kernel's tick.
class Agenda {
 public:
  /// The time of the latest turn.
  Cycle now() const { return now_; }
  /// Then the kernel's time is behind, and the kernel must not be touched.
  bool is_ahead() const { return horizon_ != 0; }
  bool empty() const { return ready_.empty() && next_round_.empty() && timed_.empty(); }

  /// These three are for a process that is taking its turn.
  void add_first(Process& process) { ready_.push_front(&process); }
  void add_ready(Process& process) { ready_.push(&process); }
  [[gnu::always_inline]] void add_timed(Process& process, Cycle time) { timed_.push(time, &process); }

  /// After a delta cycle.
  void add_next_round(Process& process);
  void remove(Process& process);

  /// From the SC_METHOD of any of the processes.
  void run(Process& caller);

 private:
  /// Others that are due then become ready.
  Process& take_earliest();
  void run_ahead(Cycle horizon);
  /// `any` is called if the kernel has only to catch up.
  void call_kernel(Process* any);

  Queue<Process*> ready_;
  std::vector<Process*> next_round_;
  TimeHeap<Process*> timed_;
  Cycle now_ = 0;
  Cycle horizon_ = 0;  ///< While it is ahead: the first cycle in which something else may happen.
  bool is_running_ = false;
  Process* called_ = nullptr;  ///< Whose event the kernel holds.
};

}  // namespace npuemu
