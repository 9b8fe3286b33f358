#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "dma/channels.h"
#include "emulator/ethos_u/sequencer.h"
#include "emulator/ethos_u/timing/parameters.h"
#include "simulation/process.h"

namespace npuemu::ethos_u {

struct RegionRoute {
  Address base = 0;
  Route route;
};

/// What every stage of the pipeline reads and none changes. The stages count time from the start of the job, so that
/// even their fractions of a cycle do not depend on when it starts.
struct Hardware {
  const NpuConfig& npu;
  TimingParameters parameters;
  AxiMaster& bus;
  Cycle job_start;
  RegionRoute queue;
  uint32_t queue_size;
  std::array<RegionRoute, reg::kRegions> regions{};

  Channel channel(Process& process) const {
    return {process,
            bus,
            {npu.beat_bytes(), parameters.write_beats_per_cycle, parameters.bursts_per_event,
             parameters.cycles_per_event, job_start}};
  }
};

/// An operation on its way through the pipeline, with the operations that are chained to it.
struct KernelWork {
  static constexpr int kMaxBlockdep = 7;

  std::vector<const ExecutedOperation*> chain;
  Cost* cost = nullptr;
  KernelWork* previous = nullptr;
  const KernelWork* next = nullptr;

  Cycle issued = 0;
  Cycle waited_for_dma_until = 0;
  Cycle dependency_met = 0;
  Cycle compute_start = 0;
  Cause start_cause = Cause::input;  ///< What the first step waited for last.
  Cycle compute_end = 0;
  Cycle output_unit_end = 0;
  Cycle scale_stall_cycles = 0;  ///< Of the output unit, like the next.
  Cycle write_stall_cycles = 0;

  int64_t blocks = 0;
  int64_t blocks_written = 0;
  std::array<Cycle, kMaxBlockdep + 1> written_at{};  ///< Of the last blocks, by how many come after each.

  const Operation& first() const { return chain.front()->operation; }
  const Operation& last() const { return chain.back()->operation; }
  /// Whether anything but the first operation's sliding window is read from memory.
  bool reads_operands() const {
    return chain.size() > 1 || first().kind == Operation::Kind::elementwise || first().ifm2.storage == Storage::memory;
  }
  bool finished() const { return blocks_written == blocks; }
  Cycle end() const { return written_at[0]; }
};

struct TransferWork {
  const ExecutedTransfer* executed = nullptr;
  Cost* cost = nullptr;
  Cycle issued = 0;
  int64_t kernels_before = 0;
  bool finished = false;
  bool holds_up_next = false;  ///< It was waited for before another operation was issued.
};

}  // namespace npuemu::ethos_u
