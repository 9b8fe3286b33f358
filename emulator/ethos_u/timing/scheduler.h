#pragma once

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "emulator/ethos_u/timing/command_reader.h"
#include "emulator/ethos_u/timing/copy_engine.h"
#include "emulator/ethos_u/timing/input_stage.h"
#include "emulator/ethos_u/timing/ledger.h"

namespace npuemu::ethos_u {

/// The SystemC processes behind an NPU's engines. Each job has a new Scheduler, which they outlive.
struct EngineProcesses {
  explicit EngineProcesses(const Domain& domain);
  void stop();

  Process input_dma, weight_dma, scale_dma, mac, output_unit, output_dma, copy_reader, copy_writer;
};

/// The command processor's side of timing: it takes the commands of one job that have been executed, in program order,
/// lets their time pass in the engines, and retires them with their costs, whose times count from the job's start.
class Scheduler {
 public:
  using Retire = std::function<void(const Executed&, const Cost&)>;

  Scheduler(Process& process, EngineProcesses& engines, const Hardware& hardware, Retire retire);

  /// Returns when the command processor is free for the next command.
  Task schedule(Executed command);
  /// Returns when every engine is idle.
  Task end_job();
  /// Of the job that has ended: see Observer::job_done.
  const Cost& rest() const { return rest_; }

 private:
  struct Entry {
    Executed command;
    Cost cost;
    std::optional<KernelWork> kernel;  ///< On the first operation of a chain.
    std::optional<TransferWork> transfer;
  };

  Task issue_kernel();
  Task issue_transfer(Entry& entry);
  Task await_kernels(size_t may_be_unfinished);
  Task await_transfers(size_t may_be_unfinished);
  void retire_finished(bool job_ended);

  Process& process_;
  Hardware hardware_;
  Retire retire_;
  Signal progress_;
  Cost rest_;
  CommandReader commands_;
  CopyEngine copy_;
  Signal blocks_written_;
  OutputStage output_;
  ComputeStage compute_;
  InputStage input_;

  std::deque<Entry> entries_;
  KernelWork* open_chain_ = nullptr;
  KernelWork* last_kernel_ = nullptr;
  std::deque<const KernelWork*> kernels_in_flight_;
  std::deque<TransferWork*> transfers_in_flight_;
  int64_t kernels_issued_ = 0;
  Cycle time_ = 0;
  Cycle waited_for_dma_until_ = 0;
  Ledger ledger_;
  std::deque<Cost> chain_costs_;  ///< Of the later operations of the chain that was settled last.
};

}  // namespace npuemu::ethos_u
