#pragma once

#include <span>
#include <vector>

#include "emulator/kernels/tensor.h"

namespace npuemu::kernels {

/// Weights of eight bits, at first all zero, in the order that dot products read them: group of outputs, tap, quad of
/// inputs, output, input. In a depthwise filter the kernel's columns are the taps and its rows are the inputs.
class ByteFilter {
 public:
  /// The weights of one group for one quad of inputs.
  static constexpr int kQuadWeights = 4 * kGroup;

  ByteFilter(int32_t outputs, int64_t taps, int32_t inputs)
      : outputs_(outputs), quads_per_tap_(ceil_div(inputs, 4)), quads_(taps * quads_per_tap_) {
    weights_.reserve(size());
  }

  /// In each output's sum.
  int64_t quads() const { return quads_; }
  int64_t size() const { return ceil_div(outputs_, kGroup) * quads_ * kQuadWeights; }
  const uint8_t* group(int32_t n) const {
    return reinterpret_cast<const uint8_t*>(weights_.data()) + n * quads_ * kQuadWeights;
  }

  /// The next quad of the same output and tap lies kQuadWeights further on.
  int8_t* at(uint32_t output, int64_t tap, uint32_t input) {
    return weights_.data() + (output / kGroup * quads_ + tap * quads_per_tap_ + input / 4) * kQuadWeights +
           output % kGroup * 4 + input % 4;
  }

  /// Call this when all the weights are set.
  void add_up();
  /// Of each output's weights, in whole groups. They wrap around.
  std::span<const uint32_t> totals() const { return totals_; }

 private:
  int32_t outputs_;
  int64_t quads_per_tap_;
  int64_t quads_;
  Buffer<int8_t> weights_;
  std::vector<uint32_t> totals_;
};

}  // namespace npuemu::kernels
