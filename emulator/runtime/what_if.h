// Runs an inference again in other ways that the same chip allows, to show what would make it faster.
#pragma once

#include "emulator/runtime/installation.h"
#include "traces/report/report.h"

namespace npuemu {

/// The NPU's cycles for the first inference of a Device::snapshot, with its buffers where this mode puts them.
Cycle cycles_in_mode(const Installation& snapshot, MemoryMode mode);

/// Runs the first inference of a Device::snapshot again: once to watch its memory, and then with each other placement
/// that fits and each setting that firmware can change. If the inference that is to be `explained` took other cycles
/// than a first one, as with a warm cache, the advice would mislead, and there is none.
ReportExtras study(const Installation& snapshot, std::optional<Cycle> explained = std::nullopt);

}  // namespace npuemu
