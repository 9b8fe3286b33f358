#include "emulator/ethos_u/function/weight_streams.h"

#include <utility>

#include "emulator/ethos_u/function/limits.h"
#include "isa/weights/fast_decoder.h"
#include "isa/weights/standard_decoder.h"

namespace npuemu::ethos_u {
namespace {

uint64_t count_zeros(std::span<const int16_t> weights) {
  // Blocks of a fixed size are what compilers vectorise at -O2.
  constexpr size_t kBlock = 64;
  uint64_t zeros = 0;
  for (; weights.size() >= kBlock; weights = weights.subspan(kBlock)) {
    uint16_t in_block = 0;
    for (size_t n = 0; n < kBlock; ++n) in_block += weights[n] == 0 ? 1 : 0;
    zeros += in_block;
  }
  return zeros + std::ranges::count(weights, 0);
}

[[noreturn]] void fail_short(uint64_t weights) {
  fail(Status::guest_fault, "it ends after {} weights, too few for the operation", weights);
}

/// Decodes no further ahead than a slice, so the weights are still in the host's cache when they are placed.
class StandardSource {
 public:
  explicit StandardSource(ByteView stream) : decoder_(stream) {}

  const int16_t* take(size_t count) {
    while (position_ + count > weights_.size()) {
      if (!refill()) fail_short(work_.weights);
    }
    return &weights_[std::exchange(position_, position_ + count)];
  }

  WeightStreamWork finish() {
    const uint64_t used = work_.weights - (weights_.size() - position_);
    if (position_ < weights_.size() || refill()) {
      fail(Status::guest_fault, "it goes on after the {} weights that the operation takes", used);
    }
    const auto& counts = decoder_.counts();
    return {work_.weights, work_.zeros, counts.chunks, counts.slices, counts.palettes};
  }

 private:
  bool refill() {
    weights_.erase(weights_.begin(), weights_.begin() + static_cast<ptrdiff_t>(std::exchange(position_, 0)));
    const size_t kept = weights_.size();
    if (!decoder_.decode_slice(weights_)) return false;
    work_.weights += weights_.size() - kept;
    work_.zeros += count_zeros(std::span(weights_).subspan(kept));
    return true;
  }

  StandardWeightDecoder decoder_;
  std::vector<int16_t> weights_;
  size_t position_ = 0;
  WeightStreamWork work_;
};

/// The fast decoder's one stream holds what would be each standard decoder's, in alternating runs.
class FastSource {
 public:
  FastSource(std::span<const int16_t> weights, const WeightOrder& order, int stream, WeightStreamWork& work)
      : weights_(weights),
        run_(order.tile_weights() * order.tap_multiple),
        gap_(run_ * (order.streams - 1)),
        position_(run_ * stream),
        run_end_(position_ + run_),
        work_(work) {}

  const int16_t* take(size_t count) {
    if (position_ == run_end_) {
      position_ += gap_;
      run_end_ = position_ + run_;
    }
    if (position_ + count > weights_.size()) fail_short(weights_.size());
    const auto taken = weights_.subspan(std::exchange(position_, position_ + count), count);
    work_.weights += count;
    work_.zeros += count_zeros(taken);
    return taken.data();
  }

 private:
  std::span<const int16_t> weights_;
  size_t run_;
  size_t gap_;
  size_t position_;
  size_t run_end_;
  WeightStreamWork& work_;
};

/// Puts the tiles of one stream into a filter of 16-bit weights.
class WidePlacer {
 public:
  using Filter = kernels::Filter;

  static Filter empty_filter(const WeightOrder& order) { return {order.outputs, order.taps(), order.inputs}; }

  WidePlacer(const WeightOrder& order, int stream, Filter& filter)
      : order_(order), outputs_(order.outputs_of(stream)), filter_(filter) {}

  void place(const WeightOrder::Tile& tile, const int16_t* weights) {
    const int32_t step = order_.input_step;
    const int32_t end_input = std::min(tile.first_input + order_.input_group, order_.inputs);
    for (int32_t input = tile.first_input; input < end_input; input += step) {
      const int32_t count = std::min(step, end_input - input);
      for (const int32_t in_micro_block : outputs_) {
        const int32_t output = tile.first_output + in_micro_block;
        if (output < tile.end_output) filter_.set(output, tile.tap, input, weights, count);
        weights += step;
      }
    }
  }

 private:
  const WeightOrder& order_;
  std::vector<int32_t> outputs_;
  Filter& filter_;
};

struct WeightExceedsByte {};

/// The same for bytes. It throws WeightExceedsByte.
class BytePlacer {
 public:
  using Filter = kernels::ByteFilter;

  static Filter empty_filter(const WeightOrder& order) {
    if (order.depthwise) return {order.outputs, order.x.taps, order.y.taps};
    return {order.outputs, order.taps(), order.inputs};
  }

  BytePlacer(const WeightOrder& order, int stream, Filter& filter)
      : order_(order), outputs_(order.outputs_of(stream)), filter_(filter), tile_(order.tile_weights()) {}

  void place(const WeightOrder::Tile& tile, const int16_t* weights) {
    narrow(weights);
    if (order_.depthwise) return place_depthwise(tile);
    const int64_t step = order_.input_step;
    const int64_t step_weights = step * std::ssize(outputs_);
    const int32_t inputs = std::min(order_.input_group, order_.inputs - tile.first_input);
    for (size_t n = 0; n < outputs_.size(); ++n) {
      const int32_t output = tile.first_output + outputs_[n];
      if (output >= tile.end_output) continue;
      const int8_t* from = &tile_[n * step];
      int8_t* to = filter_.at(output, tile.tap, tile.first_input);
      int32_t left = inputs;
      // A step is one or two of these.
      constexpr int kTwoQuads = 8;
      for (; step == kTwoQuads && left >= kTwoQuads; left -= kTwoQuads) {
        std::memcpy(to, from, 4);
        std::memcpy(to + Filter::kQuadWeights, from + 4, 4);
        from += step_weights;
        to += 2 * Filter::kQuadWeights;
      }
      for (; left > 0; left -= static_cast<int32_t>(step), from += step_weights) {
        for (int32_t k = 0; k < std::min<int64_t>(left, step); k += 4, to += Filter::kQuadWeights) {
          left - k >= 4 ? std::memcpy(to, from + k, 4) : std::memcpy(to, from + k, left - k);
        }
      }
    }
  }

 private:
  void place_depthwise(WeightOrder::Tile tile) {
    // Bytes may alias anything, so all that the loop needs is found before it.
    int8_t* const first = filter_.at(0, tile.tap % order_.x.taps, tile.tap / order_.x.taps);
    const int64_t group_weights = filter_.quads() * Filter::kQuadWeights;
    const int8_t* from = tile_.data();
    for (const int32_t in_micro_block : outputs_) {
      const int8_t weight = *from++;
      if (tile.first_output + in_micro_block >= tile.end_output) continue;
      const uint32_t output = tile.first_output + in_micro_block;
      first[output / kernels::kGroup * group_weights + output % kernels::kGroup * 4] = weight;
    }
  }

  void narrow(const int16_t* weights) {
    constexpr size_t kBlock = 16;
    const size_t count = tile_.size();
    int8_t* to = tile_.data();
    std::array<uint16_t, kBlock> beyond{};
    size_t first = 0;
    for (; first + kBlock <= count; first += kBlock) {
      std::array<int8_t, kBlock> bytes;
      for (size_t n = 0; n < kBlock; ++n) {
        bytes[n] = static_cast<int8_t>(weights[first + n]);
        beyond[n] |= static_cast<uint16_t>(weights[first + n] - INT8_MIN);
      }
      std::memcpy(to + first, bytes.data(), kBlock);
    }
    uint16_t all = 0;
    for (const uint16_t lane : beyond) all |= lane;
    for (; first < count; ++first) {
      to[first] = static_cast<int8_t>(weights[first]);
      all |= static_cast<uint16_t>(weights[first] - INT8_MIN);
    }
    if (all > UINT8_MAX) throw WeightExceedsByte();
  }

  const WeightOrder& order_;
  std::vector<int32_t> outputs_;
  Filter& filter_;
  std::vector<int8_t> tile_;
};

template <typename Placer, typename Source>
void place_stream(const WeightOrder& order, int stream, Source& source, typename Placer::Filter& filter) {
  Placer placer(order, stream, filter);
  const int32_t tile_weights = order.tile_weights();
  order.for_each_tile(stream, [&](const WeightOrder::Tile& tile) {
    const int16_t* weights = source.take(tile_weights);
    if (tile.tap != WeightOrder::kEmptyTap) placer.place(tile, weights);
  });
}

/// Runs `decode` and makes a WeightFault of what it throws.
template <typename Decode>
void in_stream(int stream, Decode&& decode) {
  try {
    decode();
  } catch (const Error& error) {
    throw WeightFault(fmt::format("weight stream {} is bad: {}", stream, error.what()));
  }
}

template <typename Placer>
typename Placer::Filter decode_filter(const WeightOrder& order, std::span<const ByteView> streams, WeightWork& work) {
  typename Placer::Filter filter = Placer::empty_filter(order);
  work = {};
  std::vector<int16_t> fast_weights;
  if (order.fast_decoder) in_stream(0, [&] { fast_weights = decode_fast_weights(streams[0]); });
  for (int stream = 0; stream < order.streams; ++stream) {
    if (order.fast_decoder) {
      FastSource source(fast_weights, order, stream, work[0]);
      in_stream(0, [&] { place_stream<Placer>(order, stream, source, filter); });
    } else {
      StandardSource source(streams[stream]);
      in_stream(stream, [&] {
        place_stream<Placer>(order, stream, source, filter);
        work[stream] = source.finish();
      });
    }
  }
  return filter;
}

}  // namespace

int64_t DecodedWeights::bytes() const {
  const auto* narrow = std::get_if<kernels::ByteFilter>(&filter);
  if (narrow != nullptr) return narrow->size() + static_cast<int64_t>(narrow->totals().size_bytes());
  return std::get<kernels::Filter>(filter).size() * static_cast<int64_t>(sizeof(int16_t));
}

DecodedWeights decode_weights(const WeightOrder& order, std::span<const ByteView> streams, bool as_bytes) {
  const int64_t taps = order.taps();
  require_within_limit(static_cast<double>(taps) * round_up(order.outputs, kernels::kGroup) * order.inputs,
                       kMaxTensorValues, "the operation", "weights");
  // Before the filter is allocated, so that a few bytes cannot claim much memory.
  int64_t bytes = 0;
  for (const ByteView stream : streams) bytes += std::ssize(stream);
  if (const int64_t needed = taps * order.outputs * order.inputs;
      needed > bytes * StandardWeightDecoder::kMaxWeightsPerByte) {
    throw WeightFault(fmt::format("weight streams of {} bytes cannot hold the operation's {} weights", bytes, needed));
  }
  WeightWork work;
  if (as_bytes) {
    try {
      kernels::ByteFilter filter = decode_filter<BytePlacer>(order, streams, work);
      filter.add_up();
      return {std::move(filter), {}, work};
    } catch (const WeightExceedsByte&) {
      return decode_weights(order, streams, false);
    }
  }
  kernels::Filter filter = decode_filter<WidePlacer>(order, streams, work);
  const kernels::Filter::Bounds bounds = filter.bounds();
  return {std::move(filter), bounds, work};
}

}  // namespace npuemu::ethos_u
