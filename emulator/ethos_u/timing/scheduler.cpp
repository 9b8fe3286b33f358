#include "emulator/ethos_u/timing/scheduler.h"

#include <algorithm>

namespace npuemu::ethos_u {

EngineProcesses::EngineProcesses(const Domain& domain)
    : input_dma("input_dma", domain, Process::Pace::ahead),
      weight_dma("weight_dma", domain, Process::Pace::ahead),
      scale_dma("scale_dma", domain, Process::Pace::ahead),
      mac("mac", domain, Process::Pace::ahead),
      output_unit("output_unit", domain, Process::Pace::ahead),
      output_dma("output_dma", domain, Process::Pace::ahead),
      copy_reader("copy_reader", domain, Process::Pace::ahead),
      copy_writer("copy_writer", domain, Process::Pace::ahead) {}

void EngineProcesses::stop() {
  for (Process* process :
       {&input_dma, &weight_dma, &scale_dma, &mac, &output_unit, &output_dma, &copy_reader, &copy_writer}) {
    process->stop();
  }
}

Scheduler::Scheduler(Process& process, EngineProcesses& engines, const Hardware& hardware, Retire retire)
    : process_(process),
      hardware_(hardware),
      retire_(std::move(retire)),
      commands_(process, hardware_, rest_),
      copy_(engines.copy_reader, engines.copy_writer, hardware_, progress_),
      output_({engines.output_unit, engines.scale_dma, engines.output_dma}, hardware_, {&progress_, &blocks_written_}),
      compute_(engines.mac, engines.weight_dma, hardware_, output_),
      input_(engines.input_dma, hardware_, compute_, blocks_written_) {}

Task Scheduler::schedule(Executed command) {
  process_.run_ahead();
  co_await commands_.parse_until(command.end_offset, time_);
  if (const auto* control = std::get_if<Control>(&command.what)) {
    if (control->opcode == Opcode::kernel_wait) co_await await_kernels(control->argument);
    if (control->opcode == Opcode::dma_wait) co_await await_transfers(control->argument);
    if (control->opcode == Opcode::branch) commands_.jump(control->argument);
  } else if (!std::holds_alternative<Fault>(command.what)) {
    Entry& entry = entries_.emplace_back(Entry{std::move(command)});
    if (const auto* executed = std::get_if<ExecutedOperation>(&entry.command.what)) {
      if (open_chain_ != nullptr && executed->operation.kind != Operation::Kind::elementwise) co_await issue_kernel();
      if (open_chain_ == nullptr) open_chain_ = &entry.kernel.emplace(KernelWork{.cost = &entry.cost});
      open_chain_->chain.push_back(executed);
      if (executed->operation.ofm.storage != Storage::chained ||
          open_chain_->chain.size() == NpuConfig::kLongestChain) {
        co_await issue_kernel();
      }
    } else {
      co_await issue_transfer(entry);
    }
  }
  co_await process_.until(hardware_.job_start + time_);
  co_await process_.fall_in_step();
  retire_finished(false);
}

Task Scheduler::issue_kernel() {
  co_await await_kernels(NpuConfig::kKernelsInFlight - 1);
  KernelWork& work = *std::exchange(open_chain_, nullptr);
  const BlockWalk walk(hardware_.npu, hardware_.parameters, work.first());
  work.previous = std::exchange(last_kernel_, &work);
  if (work.previous != nullptr) work.previous->next = &work;
  work.blocks = walk.blocks();
  work.waited_for_dma_until = waited_for_dma_until_;
  work.issued = time_ + hardware_.parameters.operation_start_cycles;
  ++kernels_issued_;
  kernels_in_flight_.push_back(&work);
  input_.issue(work);
  compute_.issue(work, walk.positions());
  output_.issue(work, walk.positions());
}

Task Scheduler::issue_transfer(Entry& entry) {
  co_await await_transfers(hardware_.npu.transfers_in_flight() - 1);
  TransferWork& work = entry.transfer.emplace(
      TransferWork{&std::get<ExecutedTransfer>(entry.command.what), &entry.cost, time_, kernels_issued_});
  transfers_in_flight_.push_back(&work);
  copy_.issue(work);
}

Task Scheduler::await_kernels(size_t may_be_unfinished) {
  for (; kernels_in_flight_.size() > may_be_unfinished; kernels_in_flight_.pop_front()) {
    while (!kernels_in_flight_.front()->finished()) co_await progress_.wait(process_);
    time_ = std::max(time_, kernels_in_flight_.front()->end());
  }
}

Task Scheduler::await_transfers(size_t may_be_unfinished) {
  for (; transfers_in_flight_.size() > may_be_unfinished; transfers_in_flight_.pop_front()) {
    TransferWork& work = *transfers_in_flight_.front();
    while (!work.finished) co_await progress_.wait(process_);
    work.holds_up_next = work.kernels_before == kernels_issued_;
    if (work.cost->end > time_) waited_for_dma_until_ = time_ = work.cost->end;
  }
}

Task Scheduler::end_job() {
  if (open_chain_ != nullptr) co_await issue_kernel();
  co_await await_kernels(0);
  co_await await_transfers(0);
  co_await process_.until(hardware_.job_start + time_);
  last_kernel_ = nullptr;
  retire_finished(true);
  rest_.end = process_.now() - hardware_.job_start;
  ledger_.settle_rest(rest_, waited_for_dma_until_, rest_.end);
}

void Scheduler::retire_finished(bool job_ended) {
  for (; !entries_.empty(); entries_.pop_front()) {
    Entry& entry = entries_.front();
    if (entry.transfer) {
      if (!transfers_in_flight_.empty() && transfers_in_flight_.front() == &*entry.transfer) return;
      ledger_.settle(*entry.transfer);
    } else if (entry.kernel) {
      // The next operation depends on this one, and its start ends this one's share.
      const KernelWork* next = entry.kernel->next;
      if (!job_ended && (next == nullptr || !next->finished() ||
                         (!kernels_in_flight_.empty() && kernels_in_flight_.front() == &*entry.kernel)))
        return;
      ledger_.settle(*entry.kernel, next != nullptr ? next->compute_start : UINT64_MAX, hardware_.npu);
      chain_costs_ = share_among_chain(*entry.kernel, hardware_.npu);
    } else {
      entry.cost = chain_costs_.front();
      chain_costs_.pop_front();
    }
    retire_(entry.command, entry.cost);
  }
}

}  // namespace npuemu::ethos_u
