#pragma once

#include "emulator/ethos_u/decode/operation.h"

// Which operations have a shape that lets them skip the datapath's general tensors and strips.

namespace npuemu::ethos_u {

/// Whether a convolution goes from bytes to bytes with nothing unusual on the way.
bool is_byte_convolution(const Operation& operation);

/// Whether an elementwise operation has 32-bit values at most, and nothing after its scale.
bool is_flat_elementwise(const Operation& operation);

/// Whether each window is one pixel of the IFM as it is stored.
bool has_one_pixel_windows(const Operation& operation);

}  // namespace npuemu::ethos_u
