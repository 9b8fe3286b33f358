// Finds deadlines that are met only because of when the tasks happen to be released.
#pragma once

#include "emulator/workload/timings.h"

namespace npuemu::workload {

/// A release that comes just after another task has taken what it needs, and which cannot be taken back.
struct Blocking {
  Time latency = 0;  ///< At least, from the start of its chain.
  size_t blocker = 0;
  bool is_by_arena = false;  ///< Or else by a job of the NPU.
};

/// The one with the longest latency, if any other chain can block this task at all. Tasks that are released together go
/// by their priorities, so a schedule whose periods divide one another may never show it.
std::optional<Blocking> worst_blocking(const Product& product, const Timings& timings, size_t task);

}  // namespace npuemu::workload
