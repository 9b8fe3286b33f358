#pragma once

#include <optional>

#include "emulator/ethos_u/function/constants.h"
#include "emulator/ethos_u/function/feature_maps.h"

namespace npuemu::ethos_u {

/// Takes an operation from its inputs to its output. All of the input is read first, since the output may overlap it;
/// the output is then made a strip at a time. Values stay in the narrow types that the SIMD kernels take wherever
/// bounds worked out from the operation show that to be exact, and are 64 bits wide otherwise. Most convolutions
/// take a shorter way, from bytes to bytes.
class Datapath {
 public:
  explicit Datapath(const NpuConfig& npu) : u85_(npu.is_u85()), maps_(simd_), byte_convolver_(simd_), constants_(npu) {}

  WeightWork run(const Operation& operation, const Regions& regions, ByteView table_ram);

  /// What the last operation stored, in memory or in a chain buffer, as packed NHWC bytes.
  Bytes read_output(const FeatureMap& map, const Regions& regions);

  /// Bit 0 of the last output that had a single element.
  bool result_flag() const { return result_flag_; }

  void reset();

 private:
  struct Job {
    const Operation& operation;
    const Regions& regions;
    ByteView table_ram;
  };

  WeightWork convolve_with_stream(const Job& job);
  /// False if the scales or the places of the feature maps turn out not to allow it.
  bool convolve_bytes(const Job& job, const kernels::ByteFilter& filter);
  void convolve(const Job& job, const kernels::Filter& filter, kernels::Filter::Bounds weights);
  void multiply_matrices(const Job& job);
  void pool(const Job& job);
  void combine(const Job& job);
  void combine_flat(const Job& job, const kernels::Elementwise& rule);
  void resize(const Job& job);

  /// Calls `fill()` for each strip, which is `narrow_` if the sums have a bound and `wide_` if not, and finishes it.
  template <typename Fill>
  void produce(const Job& job, std::optional<int64_t> narrow_bound, Fill&& fill);
  /// `global` holds the result if the operation has one scale.
  const kernels::Requantiser& scales_of(const Job& job, std::optional<kernels::Requantiser>& global);
  void prepare_accumulators(const Job& job);
  void accumulate(const Operation& operation);

  bool u85_;
  kernels::Simd simd_;
  FeatureMaps maps_;
  kernels::ByteConvolver byte_convolver_;
  Constants constants_;
  std::array<kernels::Tensor<int16_t>, 2> narrow_inputs_;
  std::array<kernels::Tensor<int64_t>, 2> wide_inputs_;
  std::array<kernels::Buffer<int32_t>, 2> flat_inputs_;
  kernels::Strip<int32_t> narrow_;
  kernels::Strip<int64_t> wide_;
  kernels::Tensor<int64_t> accumulators_;
  bool accumulators_kept_ = false;
  bool result_flag_ = false;
};

}  // namespace npuemu::ethos_u
