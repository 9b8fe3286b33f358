#pragma once

#include "emulator/runtime/installation.h"

namespace npuemu {

/// What other masters add to an operator on the CPU, in the CPU's cycles: its tensors cross the bus once, at the share
/// of each memory that is left. A master named "cpu" is the CPU's own traffic, and does not count. It fails if the CPU
/// would get nothing.
uint64_t contention_cycles(const HostOperation& operation, const Installation& installed);

}  // namespace npuemu
