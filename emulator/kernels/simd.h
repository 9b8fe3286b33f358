#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/kernels/geometry.h"
#include "emulator/kernels/lane_scale.h"
#include "emulator/kernels/operands.h"
#include "emulator/kernels/tensor.h"
#include "support/instruction_sets.h"

namespace npuemu::kernels {

struct VectorLoops;

/// The scales of an output's channels, or one for all of them, prepared for the SIMD kernel too.
class Requantiser {
 public:
  explicit Requantiser(std::vector<ChannelScale> channels);

  const std::vector<ChannelScale>& channels() const { return channels_; }
  /// Whether 32-bit lanes give exact results for all sums up to this magnitude.
  bool fits_lanes(int64_t sum_bound, const OutputRange& range) const;
  /// Whether it leaves all sums up to this magnitude as they are.
  bool keeps(int64_t sum_bound, const OutputRange& range) const;
  int64_t bytes() const { return channels_.size() * sizeof(ChannelScale) + groups_.size() * sizeof(ScaleGroup); }

 private:
  friend class ByteConvolver;
  friend class Simd;

  std::vector<ChannelScale> channels_;
  std::vector<ScaleGroup> groups_;
  bool simple_ = true;
  int64_t exact_bound_ = INT32_MAX;
  int64_t saturating_bound_ = INT32_MAX;  ///< Up to here a result is either exact or far outside any narrow range.
};

/// The largest magnitude that Simd::combine can give for operands up to `operand_bound`; none if it cannot do this
/// operation exactly.
std::optional<int64_t> combined_bound(const Elementwise& operation, int32_t operand_bound);

/// The kernels of plain.h for 16-bit inputs, with the same results, on one instruction set. A tensor has fewer than
/// 2^30 values.
class Simd {
 public:
  /// The fastest that the host has.
  Simd();
  /// All that a host has, the fastest first. The last is "plain", which runs the plain kernels.
  static std::vector<Simd> supported(const InstructionSets& sets = host_instruction_sets());

  std::string_view name() const;

  /// Also overwrites up to 15 values after the run's last pixel, so fill a tensor in order.
  void load(const PixelRun& run, int32_t zero_point, Tensor<int16_t>& tensor, int32_t y, int32_t x) const;
  void store(const Strip<int32_t>& strip, int32_t first, const PixelRun& run) const;

  void convolve(const Tensor<int16_t>& input, const Window& window, const Filter& filter, Strip<int32_t>& sums) const;
  /// For sums that outgrow 32 bits. No product of an input and a weight is larger in magnitude than `product_bound`.
  void convolve(const Tensor<int16_t>& input, const Window& window, const Filter& filter, int64_t product_bound,
                Strip<int32_t>& scratch, Strip<int64_t>& sums) const;
  void convolve_depthwise(const Tensor<int16_t>& input, const Window& window, const Filter& filter,
                          Strip<int32_t>& sums) const;
  void pool(const Tensor<int16_t>& input, const Window& window, Reduction reduction, Strip<int32_t>& results) const;
  /// Only for an operation that has a combined_bound.
  void combine(const Tensor<int16_t>& a, const Tensor<int16_t>& b, const Elementwise& operation,
               Strip<int32_t>& results) const;
  /// Only for sums and a range that fit the lanes.
  void requantise(const Requantiser& requantiser, const OutputRange& range, Strip<int32_t>& sums) const;

 private:
  friend class ByteConvolver;

  explicit Simd(std::shared_ptr<const VectorLoops> loops) : loops_(std::move(loops)) {}

  std::shared_ptr<const VectorLoops> loops_;
};

}  // namespace npuemu::kernels
