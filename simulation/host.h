#pragma once

#include <exception>
#include <functional>

#include "traces/cost.h"

namespace npuemu {

class Clock;
class Process;
class SharedState;

/// What modules need of whoever runs the SystemC kernel.
class SimulationHost {
 public:
  virtual ~SimulationHost() = default;

  /// Runs `work`, which takes no simulated time and touches nothing of SystemC, and then wakes `process`.
  virtual void run_aside(std::function<void()> work, Process& process) = 0;

  /// A process has ended with an exception, which must not pass through the kernel.
  virtual void report(std::exception_ptr exception) = 0;

  /// Lets processes take turns that touch nothing of SystemC, up to the first cycle in which something else may happen.
  /// A host that cannot tell when that is does not call `turns`.
  virtual void run_ahead(const Clock& /*clock*/, const std::function<void(Cycle horizon)>& /*turns*/) {}

  /// The state of all memories, if nothing but the processes of one clock will happen until one of those asks for a
  /// pause; otherwise null.
  virtual SharedState* undisturbed_state() { return nullptr; }
};

}  // namespace npuemu
