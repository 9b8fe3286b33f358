#pragma once

#include "emulator/workload/history.h"
#include "emulator/workload/timings.h"
#include "traces/json_text.h"

namespace npuemu::workload {

/// Judges a schedule, and gives all its figures as docs/workloads.md lists them.
Json result_of(const Product& product, const Timings& timings, const History& history);

}  // namespace npuemu::workload
