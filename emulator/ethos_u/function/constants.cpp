#include "emulator/ethos_u/function/constants.h"

#include "emulator/ethos_u/function/region_access.h"

namespace npuemu::ethos_u {

const DecodedWeights& Constants::weights(const Operation& operation, const Regions& regions, bool as_bytes) {
  const Weights& weights = operation.weights;
  std::array<ByteView, 4> all;
  const auto streams = std::span(all).first(weights.stream_count);
  for (size_t n = 0; n < streams.size(); ++n) {
    streams[n] = region_bytes(regions, weights.region, weights.streams[n], kWeightRead);
  }
  const WeightOrder order = WeightOrder::of(operation, npu_);
  return weights_.find({order, as_bytes}, streams, [&] { return decode_weights(order, streams, as_bytes); });
}

kernels::ChannelScale Constants::RecordFormat::read(const uint8_t* record) const {
  const auto multiplier = static_cast<uint32_t>(bits(load<uint32_t>(record + bias_bytes), 0, multiplier_bits));
  const auto shift = static_cast<int>(bits(record[bias_bytes + ceil_div(multiplier_bits, 8)], 0, 6));
  return {sign_extend(load<uint64_t>(record), 8 * bias_bytes), {multiplier, shift, double_round_shift, rounding}};
}

const kernels::Requantiser& Constants::channel_scales(const Operation& operation, const Regions& regions) {
  const ChannelScales& scales = operation.channel_scales;
  const int32_t channels = operation.size.depth;
  std::array<ByteView, 2> all;
  const auto streams = std::span(all).first(scales.stream_count);
  for (int n = 0; n < scales.stream_count; ++n) {
    const int64_t needed = scales.needed_bytes(n, channels);
    if (scales.streams[n].length < needed) {
      fail(Status::guest_fault, "scale stream {} has {} bytes, but its channels need {}", n, scales.streams[n].length,
           needed);
    }
    streams[n] = region_bytes(regions, scales.region, {scales.streams[n].offset, needed}, kScaleRead);
  }

  const bool wide = operation.accumulator_bits > 32;
  const RecordFormat format{.bias_bytes = npu_.is_u85() ? (wide ? 6 : 4) : 5,
                            .multiplier_bits = npu_.is_u85() ? (wide ? 15 : 31) : 32,
                            .double_round_shift = operation.output_scale.double_round_shift,
                            .rounding = operation.output_scale.rounding};
  return scales_.find(format, streams, [&] {
    std::vector<kernels::ChannelScale> records(channels);
    for (size_t n = 0; n < records.size(); ++n) {
      records[n] = format.read(&streams[n % streams.size()][n / streams.size() * ChannelScales::kRecordBytes]);
    }
    return kernels::Requantiser(std::move(records));
  });
}

}  // namespace npuemu::ethos_u
