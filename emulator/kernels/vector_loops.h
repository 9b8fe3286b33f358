#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "emulator/kernels/lane_scale.h"
#include "emulator/kernels/operands.h"
#include "support/instruction_sets.h"

// The inner loops of the SIMD kernels, compiled once for each instruction set. Only this folder calls them.

namespace npuemu::kernels {

/// Where the terms of a strip's sums lie: each is at `input` plus its pixel's offset plus its own.
struct Terms {
  const int16_t* input;
  std::span<const int32_t> pixel_offsets;
  std::span<const int32_t> term_offsets;
};

/// The same in bytes, for terms that are 32-bit words: pairs of 16-bit inputs, or quads of 8-bit ones.
struct Words {
  const uint8_t* input;
  std::span<const int32_t> pixel_offsets;
  std::span<const int32_t> term_offsets;
};

/// The weights of one term for a group of outputs: a word for each.
inline constexpr int kTermBytes = 4 * kGroup;

/// What words are multiplied by.
struct Products {
  int32_t outputs;
  const uint8_t* weights;  ///< Of the first group's first term.
  int64_t weight_group_bytes;
  const int32_t* start;  ///< Of each output's sum; null for zeros.
};

/// Where their sums go.
struct Sums {
  int32_t* data;
  int64_t pixel_stride;
  int64_t group_stride;
};

struct VectorOperand {
  const int16_t* values;
  std::span<const int32_t> pixel_offsets;
  bool one_channel;
  const ScaleGroup* scale;  ///< Null for both operands if neither is scaled.
};

struct VectorScales {
  const ScaleGroup* groups;
  bool per_channel;
  bool simple;  ///< No lane shifts left, and every multiplier has 31 bits.
  int32_t zero_point;
  int32_t min;  ///< Before the zero point is added, like `max`.
  int32_t max;
};

/// Rows of pixels, with strides in bytes.
struct PixelCopy {
  const uint8_t* from;
  int64_t from_row_stride;
  int64_t from_pixel_stride;
  uint8_t* to;
  int64_t to_row_stride;
  int64_t to_pixel_stride;
  int64_t rows;
  int64_t pixels;
  int64_t bytes;  ///< Of each pixel.
  uint8_t flip;   ///< The bits that are inverted in each byte.
};

/// A depthwise convolution of one group of channels.
struct DepthwisePlane {
  const uint8_t* bricks;  ///< With their padding.
  int64_t row_stride;
  int32_t height;  ///< Of the output, like the next two.
  int32_t width;
  int32_t channels;
  int32_t side;  ///< 3 or 5.
  int32_t stride_y;
  int32_t stride_x;  ///< 1 or 2.
  const uint8_t* weights;
  const int32_t* start;
  int32_t* sums;  ///< A group for each pixel.
};

/// The same for a 3 x 3 kernel that reads a feature map of bricks where it lies.
struct BrickWindows {
  const uint8_t* const* rows;  ///< From the top of the first window on; null for padding.
  int64_t group_offset;        ///< Within each row.
  const uint8_t* padding;      ///< A row of zero points.
  int32_t input_width;
  int32_t pad_left;  ///< At most 2, as on the right.
  uint8_t zero_point;
  uint8_t flip;
  int32_t height;  ///< Of the output, like the next two.
  int32_t width;   ///< At least 2.
  int32_t channels;
  int32_t stride;  ///< 1 or 2, on both axes.
  const uint8_t* weights;
  const int32_t* start;
};

/// How one group's sums, which hold their biases, become signed bytes.
struct ByteScales {
  enum class Kind : uint8_t {
    general,
    simple,     ///< As in VectorScales.
    rectified,  ///< Simple, and `min` is at least the zero point.
  };

  const ScaleGroup* group;
  int channels;  ///< For each pixel: a group, or half of one if the two halves of `group` are the same.
  Kind kind;
  int16_t zero_point;
  int8_t min;
  int8_t max;
};

/// Where in a feature map the results of a group or two go, and how they are scaled. The kind is not `general`.
struct ByteResults {
  ByteScales scales;
  const ScaleGroup* second_group;
  uint8_t flip;
  uint8_t* data;
  const int64_t* pixel_offsets;
  int64_t group_stride;
};

struct VectorLoops {
  std::string_view name;
  void (*load)(const PixelRun& run, int32_t depth, int32_t zero_point, int16_t* to, int64_t pixel_stride);
  void (*store)(const Strip<int32_t>& strip, int32_t first, const PixelRun& run);
  void (*multiply_pairs)(const Words& words, const Products& products, const Sums& sums);
  /// A term is a tap, as in the next.
  void (*multiply_depthwise)(const Terms& terms, const int16_t* weights, Strip<int32_t>& sums);
  void (*pool)(const Terms& terms, Reduction reduction, Strip<int32_t>& results);
  void (*combine)(const VectorOperand& a, const VectorOperand& b, Arithmetic arithmetic, Strip<int32_t>& results);
  void (*requantise)(const VectorScales& scales, Strip<int32_t>& sums);

  // The rest work on bytes.
  void (*copy_pixels)(const PixelCopy& copy);
  /// Null without a dot product of bytes. The next two then make pairs of each quad's even bytes and of its odd ones.
  void (*multiply_quads)(const Words& words, const Products& products, const Sums& sums);
  void (*split_inputs)(const uint8_t* quads, int64_t bytes, uint8_t* even, uint8_t* odd);
  /// Each term becomes two.
  void (*split_weights)(const uint8_t* quads, int64_t terms, uint8_t* pairs);
  void (*slide)(const DepthwisePlane& plane);
  /// This and the next go on to a multiple of 64 bytes.
  void (*scale_to_bytes)(const ByteScales& scales, const int32_t* sums, int64_t pixels, uint8_t* bricks);
  void (*look_up)(const uint8_t* table, uint8_t flip, int64_t bytes, uint8_t* bricks);
  /// These two may be null. They multiply, scale and write in one go, for two groups and one group at most.
  void (*multiply_to_bytes)(const Words& words, const Products& products, const ByteResults& results);
  void (*sweep_to_bytes)(const BrickWindows& windows, const ByteResults& results);
  bool signed_inputs;  ///< How multiply_quads and slide read their input.
};

/// Those that such a host can run, the fastest first. There may be none.
std::vector<VectorLoops> vector_loops_for(const InstructionSets& sets);

}  // namespace npuemu::kernels
