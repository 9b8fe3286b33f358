#pragma once

#include <span>

#include "emulator/kernels/operands.h"

// Kernels for 32-bit values, which compilers use to spell out softmax and matrix multiplication. A tensor is one list
// of values here, with no gap after a pixel, so the loops are long even when its depth is 1. Their results are those of
// plain.h's 64-bit kernels.

namespace npuemu::kernels::flat {

/// Whether each value of the type, less the zero point, fits in an int32_t.
bool holds(ElementType type, int32_t zero_point);

/// Reads `depth` values of each pixel, less the zero point.
void load(const PixelRun& run, int32_t depth, int32_t zero_point, int32_t* to);
/// Writes the low bytes.
void store(const int32_t* from, int32_t depth, const PixelRun& run);

/// The sum of each pixel's values, less the zero point. The sums are `sum_stride` apart.
void sum_channels(const PixelRun& run, int32_t depth, int32_t zero_point, int64_t* sums, int64_t sum_stride);

bool can_combine(const Elementwise& operation, const Scale& scale);
/// Replaces each of `a` by the low bits of its combination with `b`'s, scaled and held within the range.
void combine(const Elementwise& operation, const Scale& scale, const OutputRange& range, std::span<int32_t> a,
             const int32_t* b);

}  // namespace npuemu::kernels::flat
