// What a chip tells of its work, in terms that are the same for every NPU.
#pragma once

#include <functional>
#include <span>

#include "emulator/checks/diagnostics.h"
#include "emulator/chip/outline.h"
#include "support/element_type.h"

namespace npuemu {

/// A piece of a job that has ended, and whose cost is known.
struct FinishedCommand {
  std::string_view kind;  ///< A literal.
  uint32_t offset = 0;    ///< As in the job's Outline.
  uint64_t macs = 0;
  bool is_transfer = false;
  bool runs_alone = false;  ///< No other overlaps it, and memory holds its results now.
};

/// From the lowest byte that an access touches to the highest.
struct MemoryAccess {
  Run run;
  bool writes = false;
  /// Goes through the very bytes. It may be used only while the observer is being told.
  std::function<void(const std::function<void(Run)>&)> for_each_run;
};

/// Watches a chip, and cannot change what it does. This one only collects findings; a Monitor does the rest.
class ChipObserver {
 public:
  explicit ChipObserver(bool checks_memory = false) : diagnostics(checks_memory) {}
  ChipObserver(const ChipObserver&) = delete;
  virtual ~ChipObserver() = default;

  // These go along with the arithmetic, which is ahead of time and outside the SystemC kernel.

  virtual void job_begins(Cycle /*start*/, const std::function<Outline()>& /*outline*/) {}
  virtual void accessed(uint32_t /*offset*/, std::span<const MemoryAccess> /*accesses*/) {}
  /// `values` are packed, by rows, then columns, then channels.
  virtual void output_made(uint32_t /*offset*/, Extent /*size*/, ElementType /*type*/, ByteView /*values*/) {}

  // These go along with time. In an untimed run every cost is zero.

  virtual void burst_sent(const BurstEvent& /*burst*/) {}
  /// In program order.
  virtual void command_done(const FinishedCommand& /*command*/, const Cost& /*cost*/) {}
  /// If commands overlap: a cost that spans the job, with the traffic of fetching them and the cycles that none was
  /// given.
  virtual void rest_of_job(const Cost& /*rest*/) {}
  virtual void job_ends() {}

  Diagnostics diagnostics;
  // These take time to gather, so a chip tells of them only if asked.
  bool wants_accesses = false;
  bool wants_outputs = false;
  bool wants_bursts = false;
  bool wants_moved_bytes = false;  ///< It must be set before the chip is built.
};

}  // namespace npuemu
