// Lets each chip have a SystemC kernel state of its own, in a process that may have many.
#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>

#include "simulation/host.h"
#include "simulation/shared_state.h"
#include "support/forks.h"
#include "traces/cost.h"

namespace sc_core {
class sc_simcontext;
class sc_time;
}  // namespace sc_core

namespace npuemu {

/// A SystemC simulation of its own. The kernel keeps its current context in a global, so every use of a module,
/// from its construction to its destruction, must be within a Scope.
class SimulationContext : public SimulationHost {
 public:
  /// Takes the process-wide lock and makes the context current.
  class Scope {
   public:
    explicit Scope(const SimulationContext& context);
    Scope(const Scope&) = delete;
    ~Scope();

    /// Lets other threads have the kernel for a while.
    void step_out(const std::function<void()>& work);

   private:
    std::unique_lock<BriefMutex> lock_;
    sc_core::sc_simcontext* outer_;
  };

  SimulationContext();
  SimulationContext(const SimulationContext&) = delete;
  ~SimulationContext() override;

  /// Once, when all modules are bound.
  void elaborate();

  /// Simulates until `done`, which is asked at every pause, or until nothing is left to happen; returns which. Call it
  /// outside any Scope: it lets go of the lock for the work that modules set aside.
  /// With an `end`, time passes up to that even if nothing happens.
  bool run_until(const std::function<bool()>& done, const sc_core::sc_time* end = nullptr);
  /// The same, for at most so many cycles from now.
  void advance(const Clock& clock, std::optional<Cycle> cycles, const std::function<bool()>& done);

  /// Once a stop is requested, both fail with Status::cancelled between two slices of simulation.
  std::stop_token cancellation;
  void fail_if_cancelled() const;

  /// From within the simulation.
  void pause();

  /// Once it is elaborated. Null if bursts reach a memory that is not one of ours.
  SharedState* shared_state() { return shared_state_ ? &*shared_state_ : nullptr; }

 private:
  void run_aside(std::function<void()> work, Process& process) override;
  void report(std::exception_ptr exception) override;
  void run_ahead(const Clock& clock, const std::function<void(Cycle horizon)>& turns) override;
  SharedState* undisturbed_state() override;

  sc_core::sc_simcontext* context_ = nullptr;
  std::optional<SharedState> shared_state_;
  // Of the slice of simulation under way.
  Scope* scope_ = nullptr;
  const sc_core::sc_time* end_ = nullptr;
  bool is_pausing_ = false;

  std::function<void()> work_;
  Process* waiting_for_work_ = nullptr;
  std::exception_ptr exception_;
};

}  // namespace npuemu
