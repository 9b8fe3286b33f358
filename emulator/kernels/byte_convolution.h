#pragma once

#include <array>
#include <vector>

#include "emulator/kernels/byte_filter.h"
#include "emulator/kernels/simd.h"

namespace npuemu::kernels {

/// A feature map of 8-bit values as it lies in memory. A pixel's channels are consecutive within each group of 16.
struct ByteMap {
  Extent size;
  std::array<uint8_t*, 2> tiles{};  ///< Row 0, and row `top_height` if there is one.
  int32_t top_height = 0;
  int64_t row_stride = 0;  ///< Not negative, like the next two.
  int64_t pixel_stride = 0;
  int64_t group_stride = 0;

  uint8_t* row(int32_t y) const {
    return y < top_height ? tiles[0] + y * row_stride : tiles[1] + (y - top_height) * row_stride;
  }
  /// Whether any byte between the first and last of a tile is also so in the other map.
  bool may_overlap(const ByteMap& other) const;
};

struct ByteInput {
  ByteMap map;  ///< All that lies under the windows, but for their padding.
  bool is_signed = true;
  int32_t zero_point = 0;               ///< A value of the type.
  const uint8_t* memory_end = nullptr;  ///< The bytes after a pixel may be read, up to here.
};

struct ByteOutput {
  ByteMap map;  ///< Apart from the input.
  const Requantiser& scales;
  OutputRange range;
  const uint8_t* table = nullptr;  ///< If there is one, it replaces each byte by one of its 256.
};

/// Convolves bytes in memory into bytes in memory, with the results of plain.h's load, convolve, requantise and store.
/// It goes through a band of rows and a group or two of channels at a time, so all that lies between stays in the
/// host's first cache. Inputs keep their zero point, and each sum starts from its bias less what that adds.
class ByteConvolver {
 public:
  explicit ByteConvolver(Simd simd) : simd_(std::move(simd)) {}

  /// Each call below needs both of these.
  bool takes(const Window& window, bool depthwise) const;
  static bool takes(const ByteFilter& filter, const Requantiser& scales, const OutputRange& range);

  void convolve(const ByteInput& input, const Window& window, const ByteFilter& filter, const ByteOutput& output);
  void convolve_depthwise(const ByteInput& input, const Window& window, const ByteFilter& filter,
                          const ByteOutput& output);

 private:
  class Bands;

  /// Whether the loops that multiply can also scale and write.
  bool can_fuse(const ByteOutput& output) const;
  /// A depthwise convolution that does so, and copies no input.
  void sweep(const ByteInput& input, const Window& window, const ByteFilter& filter, const ByteOutput& output);

  Simd simd_;
  Buffer<uint8_t> inputs_;
  Buffer<uint8_t> split_weights_;
  Buffer<int32_t> start_;
  Buffer<int32_t> sums_;
  Buffer<uint8_t> results_;
  std::vector<int32_t> pixel_offsets_;
  std::vector<int32_t> term_offsets_;
  Buffer<int64_t> output_offsets_;
};

}  // namespace npuemu::kernels
