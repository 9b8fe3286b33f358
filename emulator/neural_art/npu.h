#pragma once

#include <functional>
#include <optional>

#include "emulator/neural_art/control_units.h"
#include "emulator/neural_art/debug_counters.h"
#include "emulator/neural_art/epoch_timer.h"
#include "emulator/neural_art/inspector.h"
#include "emulator/neural_art/observer.h"
#include "support/error.h"

namespace npuemu::neural_art {

/// A Neural-ART. Its target socket takes register accesses, at offsets from its base. An epoch that a driver sets up
/// starts when the simulation next runs, or beside a CPU when all its units are enabled; one in a blob, when the epoch
/// controller waits for it.
class Npu : public BlockingTarget {
 public:
  struct Settings {
    TimingParameters timing;
    bool timed;
  };

  Npu(const sc_core::sc_module_name& name, const Domain& domain, const Settings& settings, const AddressSpace& memory,
      Observer* observer);

  AxiMaster& bus_interface(int number) { return timer_.bus_interface(number); }
  bool interrupt(int line) const { return control_.line(line); }
  /// Called from within the simulation when a blob or a driver's epoch has ended.
  std::function<void()> on_done;

  /// Why the last blob or epoch ended early.
  const std::optional<Error>& fault() const { return fault_; }
  bool is_running() const { return state_ != State::idle; }
  void reset();
  /// It must outlive the NPU's use.
  void add_inspector(Inspector& inspector) { inspectors_.push_back(&inspector); }
  void reach_memory_through(DataCaches* caches) { fabric_.reach_memory_through(caches_ = caches); }
  std::vector<StreamWork> planned_streams() const { return fabric_.planned_streams(); }
  /// What a driver has started does not begin before this time, which is when a CPU that runs ahead has set it up.
  void hold_until(Cycle time) { held_until_ = time; }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  uint32_t read(uint32_t offset);
  void write(uint32_t offset, uint32_t value);
  void start(bool controller);

  /// Turns an Error into the fault.
  Task run_job(bool controller);
  /// Runs work that takes no time outside the kernel, and throws what it throws.
  Task compute(std::function<void()> work);
  Task run_blob();
  Task poll(Access access);
  Task run_graph();
  void observe_end(const EpochWork& work, Cycle cycles);
  void end_epoch();

  Clock clock_;
  Settings settings_;
  const AddressSpace& memory_;
  DataCaches* caches_ = nullptr;
  Observer* observer_;
  std::vector<Inspector*> inspectors_;
  Fabric fabric_;
  ControlUnits control_;
  DebugCounters counters_;
  std::optional<Error> fault_;

  enum class State : uint8_t { idle, epoch, blob };
  State state_ = State::idle;
  bool streaming_ = false;  ///< The arithmetic of an epoch is done, but its time has not passed.
  bool awaits_units_ = false;
  Cycle held_until_ = 0;
  uint32_t epoch_place_ = 0;
  uint64_t products_ = 0;
  Cost cost_;

  // Last, so that the coroutines are destroyed before what they refer to.
  EpochTimer timer_;
  Process sequencer_;
};

}  // namespace npuemu::neural_art
