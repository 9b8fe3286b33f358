#pragma once

#include "emulator/runtime/device.h"

namespace npuemu {

/// Gives every input pseudo-random values, which depend only on the seed and the inputs' types and sizes.
void set_random_inputs(Device& device, uint32_t seed);

}  // namespace npuemu
