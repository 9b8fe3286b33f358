#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "dma/axi_master.h"
#include "emulator/ethos_u/inspector.h"
#include "emulator/ethos_u/observer.h"
#include "emulator/ethos_u/register_file.h"
#include "emulator/ethos_u/sequencer.h"
#include "emulator/ethos_u/timing/job_timing.h"
#include "emulator/ethos_u/timing/scheduler.h"

namespace npuemu::ethos_u {

/// An Ethos-U. Its target socket is the register file, and its command processor drives the engines, whose bursts
/// leave through the AXI master.
class Npu : public BlockingTarget {
 public:
  struct Settings {
    const NpuConfig& config;
    TimingParameters timing;
    bool timed;
  };

  Npu(const sc_core::sc_module_name& name, const Domain& domain, const Settings& settings, const AddressSpace& memory,
      Observer* observer);

  AxiMaster& axi() { return axi_; }
  bool interrupt() const { return registers_.interrupt(); }
  /// Called from within the simulation whenever the interrupt may have been raised.
  std::function<void()> on_interrupt;

  const std::optional<Error>& fault() const { return fault_; }
  /// Of the region that met a bus error, or else of the commands.
  Address faulty_base() const { return faulty_base_; }

  /// It must outlive the NPU's use. Inspectors are called in the order in which they were added.
  void add_inspector(Inspector& inspector);

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  void reset();
  RegionRoute route(Address base, const RegisterFile::Attribute& attribute);
  void begin_job();
  Hardware route_job();
  Task begin_timing();
  Task run_job();
  Executed take_executed();
  void begin_arithmetic();
  void execute_ahead();
  void inspect(const Executed& command);
  uint32_t status_of(const Fault& fault) const;
  void retire(const Executed& command, const Cost& cost_in_job);

  Clock clock_;
  Settings settings_;
  const AddressSpace& memory_;
  Observer* observer_;
  std::vector<Inspector*> inspectors_;
  RegisterFile registers_;
  JobSetup job_;
  Cycle job_start_ = 0;
  enum class Arithmetic : uint8_t { not_begun, under_way, interrupted };
  Arithmetic arithmetic_ = Arithmetic::not_begun;
  Sequencer sequencer_;
  std::vector<Executed> executed_;  ///< Emptied when the last has been taken.
  size_t taken_ = 0;
  std::optional<Error> fault_;
  Address faulty_base_ = 0;
  AxiMaster axi_;
  std::unique_ptr<Scheduler> scheduler_;  ///< Null unless the job is being timed.
  TimingMemo<JobTiming> memo_;
  JobTiming timing_;
  // Last, so that the coroutines are destroyed before what they refer to.
  EngineProcesses engines_;
  Process command_processor_;
};

}  // namespace npuemu::ethos_u
