#pragma once

#include "traces/trace_sink.h"

namespace npuemu {

/// Calls `visit(cause, start, end)` to fill a command's share. Only each cause's sum is known, so they come in a fixed
/// order: what holds a command's start up, then its work, then its last writes.
template <typename Visit>
void for_each_cause(const CommandEvent& command, const Cost& cost, Visit&& visit) {
  using enum Cause;
  Cycle time = command.share_start;
  for (const Cause cause : {block_dependency, command_fetch, dma_wait, contention, weight_fetch, weight_decode, input,
                            mac, output_unit, output}) {
    if (cost.cycles[cause] == 0) continue;
    visit(cause, time, time + cost.cycles[cause]);
    time += cost.cycles[cause];
  }
}

}  // namespace npuemu
