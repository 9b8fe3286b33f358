#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "emulator/ethos_u/decode/operation.h"

namespace npuemu::ethos_u {

/// The order of an operation's weights in its streams, which hold no shape of their own. Every generation walks the
/// same loops (see `for_each_tile`) with different sizes. Equal orders give equal filters from equal bytes.
struct WeightOrder {
  static constexpr int32_t kEmptyTap = -1;

  /// One axis of the kernel.
  struct Axis {
    int32_t taps = 1;
    int32_t sub_kernel = 8;  ///< In taps.
    int32_t phases = 1;      ///< Taps are grouped by their position modulo this.

    bool operator==(const Axis&) const = default;
  };

  /// The weights of one tap in one stream: for each step of inputs, each of the stream's outputs, a step's inputs.
  struct Tile {
    int32_t tap;  ///< Row-major in the whole kernel, or kEmptyTap.
    int32_t first_input;
    int32_t first_output;  ///< Of the micro-block.
    int32_t end_output;    ///< Of the block. Weights of outputs from here on are padding.
  };

  static WeightOrder of(const Operation& operation, const NpuConfig& npu);

  int32_t outputs = 1;
  int32_t inputs = 1;  ///< 1 for depthwise, like the next three.
  int32_t input_block = 1;
  int32_t input_group = 1;
  int32_t input_step = 1;
  int32_t output_block = 1;
  int32_t micro_block = 1;  ///< Outputs, of all the streams together.
  int32_t streams = 1;
  int32_t interleave = 1;  ///< Outputs are dealt to the streams this many at a time.
  Axis y;
  Axis x;
  int32_t tap_multiple = 1;  ///< A sub-kernel is padded to this,
  int32_t tap_gap = 0;       ///< and this many empty taps follow each multiple.
  bool snakes = false;       ///< U85: columns of sub-kernels first; rows of taps and input blocks run back and forth.
  bool fast_decoder = false;
  bool depthwise = false;

  bool operator==(const WeightOrder&) const = default;

  int64_t taps() const { return int64_t{y.taps} * x.taps; }
  int32_t stream_outputs() const { return micro_block / streams; }
  int32_t tile_weights() const { return input_group * stream_outputs(); }
  /// From the start of a micro-block.
  int32_t output_of(int stream, int32_t n) const {
    return (n / interleave * streams + stream) * interleave + n % interleave;
  }
  /// All of a stream's.
  std::vector<int32_t> outputs_of(int stream) const;

  /// The taps of each sub-kernel, with its padding.
  std::vector<std::vector<int32_t>> sub_kernels() const;

  /// Calls `visit(tile)` in the order of one stream.
  template <typename Visit>
  void for_each_tile(int stream, Visit&& visit) const {
    const auto kernel = sub_kernels();
    const int32_t input_blocks = (inputs + input_block - 1) / input_block;
    // A U65 core has no micro-block in which it would have no output; U85's decoders stay in step.
    const int32_t lead = snakes ? 0 : output_of(stream, 0);
    for (int32_t block = 0; block < outputs; block += output_block) {
      const int32_t block_end = std::min(block + output_block, outputs);
      const bool backwards = snakes && block / output_block % 2 == 1;
      for (int32_t n = 0; n < input_blocks; ++n) {
        const int32_t first_input = (backwards ? input_blocks - 1 - n : n) * input_block;
        const int32_t end_input = std::min(first_input + input_block, inputs);
        for (const std::vector<int32_t>& taps : kernel) {
          for (int32_t input = first_input; input < end_input; input += input_group) {
            for (int32_t output = block; output + lead < block_end; output += micro_block) {
              for (const int32_t tap : taps) visit(Tile{tap, input, output, block_end});
            }
          }
        }
      }
    }
  }
};

}  // namespace npuemu::ethos_u
