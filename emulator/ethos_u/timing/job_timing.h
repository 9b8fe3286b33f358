// What is kept of a job's timing, for another job that is just like it.
#pragma once

#include <span>

#include "emulator/ethos_u/timing/work.h"
#include "simulation/timing_memo.h"

namespace npuemu::ethos_u {

struct JobTiming {
  std::vector<Cost> costs;  ///< Of each operation and DMA.
  Cost rest;

  size_t bytes() const { return costs.capacity() * sizeof(Cost); }
};

/// All that the Scheduler and its stages read of a whole job, and the limits of its AXI master. Data shows in it as
/// the branches taken, the rows of indexed DMAs and the decoders' work.
WorkKey key_of_job(const Hardware& hardware, std::span<const Executed> commands);

}  // namespace npuemu::ethos_u
