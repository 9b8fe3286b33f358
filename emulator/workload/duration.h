// Decides how long to simulate.
#pragma once

#include "emulator/workload/scheduler.h"

namespace npuemu::workload {

/// Fails if the duration, or else the least that shows every task, would take too long to simulate.
void check_duration(const Description& workload);

/// For the workload's duration, or else until going on would show nothing new.
History play(const Product& product, Timings& timings);

}  // namespace npuemu::workload
