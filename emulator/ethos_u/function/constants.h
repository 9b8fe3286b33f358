#pragma once

#include "emulator/ethos_u/function/content_cache.h"
#include "emulator/ethos_u/function/weight_streams.h"
#include "emulator/kernels/simd.h"

namespace npuemu::ethos_u {

/// Reads operations' weights and per-channel scales, and keeps them in the form that the kernels take. A reference
/// holds until the same function is called again.
class Constants {
 public:
  explicit Constants(const NpuConfig& npu) : npu_(npu) {}

  /// `as_bytes` is as for decode_weights.
  const DecodedWeights& weights(const Operation& operation, const Regions& regions, bool as_bytes);
  const kernels::Requantiser& channel_scales(const Operation& operation, const Regions& regions);

 private:
  static constexpr int64_t kWeightBudgetBytes = 512 << 20;
  static constexpr int64_t kScaleBudgetBytes = 64 << 20;

  /// A record is a bias, a multiplier and a shift. The first two share 72 bits on U55 and U65, and 64 on U85.
  struct RecordFormat {
    int bias_bytes;
    int multiplier_bits;
    int double_round_shift;
    RoundingMode rounding;

    bool operator==(const RecordFormat&) const = default;
    kernels::ChannelScale read(const uint8_t* record) const;
  };

  NpuConfig npu_;
  ContentCache<std::pair<WeightOrder, bool>, DecodedWeights> weights_{kWeightBudgetBytes};
  ContentCache<RecordFormat, kernels::Requantiser> scales_{kScaleBudgetBytes};
};

}  // namespace npuemu::ethos_u
