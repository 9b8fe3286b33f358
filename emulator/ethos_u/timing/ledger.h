#pragma once

#include <deque>

#include "emulator/ethos_u/timing/work.h"

namespace npuemu::ethos_u {

/// Gives every cycle of a job to one command and one cause. The compute stage has done so for the time that it spent
/// within each operation; what is left is the time between operations.
class Ledger {
 public:
  /// For each finished operation in order. Until the next one starts, the time that it takes to drain is its own.
  void settle(KernelWork& work, Cycle next_start, const NpuConfig& npu);

  /// In the same order. A transfer has the time until it ends, if the next operation could not be issued before that.
  void settle(const TransferWork& work);

  /// The cycles after the last operation.
  void settle_rest(Cost& rest, Cycle waited_for_dma_until, Cycle job_end);

 private:
  void charge(Cost& cost, Cause cause, Cycle until);

  Cycle settled_until_ = 0;
  Cycle last_kernel_end_ = 0;
};

/// A chain's operations run as one, so each later one takes a part of every cause from the first, in proportion to its
/// work in the output unit. Returns their costs. The work must have been settled.
std::deque<Cost> share_among_chain(KernelWork& work, const NpuConfig& npu);

}  // namespace npuemu::ethos_u
