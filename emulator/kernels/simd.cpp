#include "emulator/kernels/simd.h"

#include <cstdlib>

#include "emulator/kernels/plain.h"
#include "emulator/kernels/vector_loops.h"

namespace npuemu::kernels {
namespace {

/// A value that is cut down to a lane's limit still scales to more than this, if the lane shifts left.
constexpr int64_t kSaturatedMagnitude = 1 << 26;

/// Where the inputs of each of a strip's pixels start.
class PixelOffsets {
 public:
  PixelOffsets(const PixelRange& pixels, int64_t row_step, int64_t column_step) : count_(pixels.count) {
    pixels.for_each([&](int32_t n, int32_t y, int32_t x) { offsets_[n] = y * row_step + x * column_step; });
  }
  /// A value counts as `unit`.
  PixelOffsets(const PixelRange& pixels, const Tensor<int16_t>& input, const Window& window, int64_t unit = 1)
      : PixelOffsets(pixels, window.y.stride * input.row_stride() * unit,
                     window.x.stride * input.pixel_stride() * unit) {}
  /// Broadcasting.
  PixelOffsets(const PixelRange& pixels, const Tensor<int16_t>& operand)
      : PixelOffsets(pixels, operand.shape().height == 1 ? 0 : operand.row_stride(),
                     operand.shape().width == 1 ? 0 : operand.pixel_stride()) {}

  std::span<const int32_t> view() const { return std::span(offsets_).first(count_); }

 private:
  std::array<int32_t, PixelRange::kMaxCount> offsets_;
  int32_t count_;
};

/// Of each pair among the first `channels` of each tap, from the window's corner. A value counts as `unit`.
std::vector<int32_t> term_offsets(const Tensor<int16_t>& input, const Window& window, int32_t channels,
                                  int32_t unit = 1) {
  std::vector<int32_t> offsets(window.taps() * ceil_div(channels, 2));
  auto offset = offsets.begin();
  for (int32_t y = 0; y < window.y.extent; y += window.y.dilation) {
    for (int32_t x = 0; x < window.x.extent; x += window.x.dilation) {
      const auto tap = static_cast<int32_t>(y * input.row_stride() + x * input.pixel_stride());
      for (int32_t channel = 0; channel < channels; channel += 2) *offset++ = (tap + channel) * unit;
    }
  }
  return offsets;
}

const uint8_t* bytes_of(const int16_t* values) { return reinterpret_cast<const uint8_t*>(values); }

/// For the terms from `first_pair` on.
Products products_of(const Filter& filter, int64_t first_pair, int32_t outputs) {
  return {.outputs = outputs,
          .weights = bytes_of(filter.data()) + first_pair * kTermBytes,
          .weight_group_bytes = filter.pairs() * kTermBytes,
          .start = nullptr};
}

Sums sums_in(Strip<int32_t>& strip) { return {strip.pixel(0), strip.pixel_stride(), kGroup}; }

ScaleGroup same_in_all_lanes(int32_t bias, const LaneScale& scale) {
  ScaleGroup group;
  group.bias.fill(bias);
  group.multiplier.fill(static_cast<int32_t>(scale.multiplier));
  group.left.fill(scale.left);
  group.right.fill(scale.right);
  group.limit.fill(scale.limit);
  group.positive_term.fill(scale.positive_term);
  group.negative_term.fill(scale.negative_term);
  return group;
}

std::optional<int64_t> scaled_bound(const Scale& scale, int32_t bound) {
  const LaneScale lanes(scale);
  // An int16 reaches its largest magnitude only when negative, where a lane has room for one more.
  if (std::min<int32_t>(bound, INT16_MAX) > lanes.limit) return std::nullopt;
  return std::max(apply_scale(bound, scale), -apply_scale(-bound, scale));
}

}  // namespace

Requantiser::Requantiser(std::vector<ChannelScale> channels)
    : channels_(std::move(channels)), groups_(ceil_div(channels_.size(), kGroup)) {
  for (size_t n = 0; n < channels_.size(); ++n) {
    const LaneScale scale(channels_[n].scale);
    const auto bias = saturate<int32_t>(channels_[n].bias);
    if (channels_.size() == 1) groups_[0] = same_in_all_lanes(bias, scale);
    groups_[n / kGroup].set(n % kGroup, bias, scale);
    // A group of up to eight channels has them twice, so that a vector can hold two pixels.
    if (n % kGroup < kGroup / 2) groups_[n / kGroup].set(n % kGroup + kGroup / 2, bias, scale);
    simple_ = simple_ && scale.limit == INT32_MAX;
    const int64_t margin = std::abs(int64_t{bias}) + 1;
    const bool saturates = scale.left > 0 && scale.limit > 0;
    exact_bound_ = std::min(exact_bound_, scale.limit - margin);
    saturating_bound_ = std::min(saturating_bound_, (saturates ? INT32_MAX : scale.limit) - margin);
  }
}

bool Requantiser::fits_lanes(int64_t sum_bound, const OutputRange& range) const {
  const auto within = [&](int64_t magnitude) {
    return range.min >= -magnitude && range.min <= magnitude && range.max >= -magnitude && range.max <= magnitude;
  };
  if (std::abs(int64_t{range.zero_point}) > kSaturatedMagnitude / 2) return false;
  // An exact result is within about 2^30, so a bound further out than that never binds.
  if (sum_bound <= exact_bound_) return range.min <= kSaturatedMagnitude && range.max >= -kSaturatedMagnitude;
  return sum_bound <= saturating_bound_ && within(kSaturatedMagnitude / 2);
}

bool Requantiser::keeps(int64_t sum_bound, const OutputRange& range) const {
  return channels_.size() == 1 && channels_[0].bias == 0 && channels_[0].scale.is_unit() && range.zero_point == 0 &&
         range.min <= -sum_bound && range.max >= sum_bound;
}

std::optional<int64_t> combined_bound(const Elementwise& operation, int32_t operand_bound) {
  const auto a = scaled_bound(operation.scale_a, operand_bound);
  const auto b = scaled_bound(operation.scale_b, operand_bound);
  if (!a || !b || operation.arithmetic > Arithmetic::leaky) return std::nullopt;
  const bool adds = operation.arithmetic == Arithmetic::add || operation.arithmetic == Arithmetic::subtract;
  const int64_t bound = adds ? *a + *b : operation.arithmetic == Arithmetic::multiply ? *a * *b : std::max(*a, *b);
  return bound <= INT32_MAX ? std::optional(bound) : std::nullopt;
}

Simd::Simd() : Simd(supported().front()) {}

std::vector<Simd> Simd::supported(const InstructionSets& sets) {
  std::vector<Simd> all;
  for (const VectorLoops& loops : vector_loops_for(sets)) all.push_back(Simd(std::make_shared<VectorLoops>(loops)));
  all.push_back(Simd(nullptr));
  return all;
}

std::string_view Simd::name() const { return loops_ == nullptr ? "plain" : loops_->name; }

void Simd::load(const PixelRun& run, int32_t zero_point, Tensor<int16_t>& tensor, int32_t y, int32_t x) const {
  const int32_t depth = tensor.shape().depth;
  if (loops_ == nullptr || traits(run.type).bytes > 2 || (!run.can_overread && depth % kGroup != 0)) {
    return plain::load(run, zero_point, tensor, y, x);
  }
  loops_->load(run, depth, zero_point, tensor.pixel(y, x), tensor.pixel_stride());
}

void Simd::store(const Strip<int32_t>& strip, int32_t first, const PixelRun& run) const {
  if (loops_ == nullptr || traits(run.type).bytes > 4) return plain::store(strip, first, run);
  loops_->store(strip, first, run);
}

void Simd::convolve(const Tensor<int16_t>& input, const Window& window, const Filter& filter,
                    Strip<int32_t>& sums) const {
  if (loops_ == nullptr) return plain::convolve(input, window, filter, sums);
  const PixelOffsets pixels(sums.pixels(), input, window, sizeof(int16_t));
  loops_->multiply_pairs(
      {bytes_of(input.pixel(0, 0)), pixels.view(), term_offsets(input, window, filter.inputs(), sizeof(int16_t))},
      products_of(filter, 0, sums.depth()), sums_in(sums));
}

void Simd::convolve(const Tensor<int16_t>& input, const Window& window, const Filter& filter, int64_t product_bound,
                    Strip<int32_t>& scratch, Strip<int64_t>& sums) const {
  const int64_t safe_pairs = INT32_MAX / std::max<int64_t>(1, 2 * product_bound);
  if (loops_ == nullptr || safe_pairs == 0) return plain::convolve(input, window, filter, sums);
  const PixelOffsets pixels(sums.pixels(), input, window, sizeof(int16_t));
  const std::vector<int32_t> terms = term_offsets(input, window, filter.inputs(), sizeof(int16_t));
  scratch.cover(sums.pixels());
  const int64_t values = sums.pixels().count * sums.pixel_stride();
  std::fill_n(sums.pixel(0), values, 0);
  for (int64_t first = 0; first < filter.pairs(); first += safe_pairs) {
    const auto part = std::span(terms).subspan(first, std::min(safe_pairs, filter.pairs() - first));
    loops_->multiply_pairs({bytes_of(input.pixel(0, 0)), pixels.view(), part}, products_of(filter, first, sums.depth()),
                           sums_in(scratch));
    std::transform(sums.pixel(0), sums.pixel(0) + values, scratch.pixel(0), sums.pixel(0), std::plus<>());
  }
}

void Simd::convolve_depthwise(const Tensor<int16_t>& input, const Window& window, const Filter& filter,
                              Strip<int32_t>& sums) const {
  if (loops_ == nullptr) return plain::convolve_depthwise(input, window, filter, sums);
  const PixelOffsets pixels(sums.pixels(), input, window);
  loops_->multiply_depthwise({input.pixel(0, 0), pixels.view(), term_offsets(input, window, 1)}, filter.data(), sums);
}

void Simd::pool(const Tensor<int16_t>& input, const Window& window, Reduction reduction,
                Strip<int32_t>& results) const {
  if (loops_ == nullptr) return plain::pool(input, window, reduction, results);
  const PixelOffsets pixels(results.pixels(), input, window);
  loops_->pool({input.pixel(0, 0), pixels.view(), term_offsets(input, window, 1)}, reduction, results);
}

void Simd::combine(const Tensor<int16_t>& a, const Tensor<int16_t>& b, const Elementwise& operation,
                   Strip<int32_t>& results) const {
  if (loops_ == nullptr) return plain::combine(a, b, operation, results);
  const bool scaled = !operation.scale_a.is_unit() || !operation.scale_b.is_unit();
  const PixelOffsets pixels_a(results.pixels(), a);
  const PixelOffsets pixels_b(results.pixels(), b);
  const ScaleGroup scale_a = same_in_all_lanes(0, LaneScale(operation.scale_a));
  const ScaleGroup scale_b = same_in_all_lanes(0, LaneScale(operation.scale_b));
  loops_->combine({a.pixel(0, 0), pixels_a.view(), a.shape().depth == 1, scaled ? &scale_a : nullptr},
                  {b.pixel(0, 0), pixels_b.view(), b.shape().depth == 1, scaled ? &scale_b : nullptr},
                  operation.arithmetic, results);
}

void Simd::requantise(const Requantiser& requantiser, const OutputRange& range, Strip<int32_t>& sums) const {
  if (loops_ == nullptr) return plain::requantise<int32_t>(requantiser.channels_, range, sums);
  const auto before_zero_point = [&](int64_t bound) {
    return saturate<int32_t>(int64_t{saturate<int32_t>(bound)} - range.zero_point);
  };
  loops_->requantise({requantiser.groups_.data(), requantiser.channels_.size() > 1, requantiser.simple_,
                      range.zero_point, before_zero_point(range.min), before_zero_point(range.max)},
                     sums);
}

}  // namespace npuemu::kernels
