#include "emulator/kernels/plain.h"

#include <bit>
#include <vector>

#include "emulator/kernels/with_type.h"
#include "support/bytes.h"

namespace npuemu::kernels::plain {
namespace {

/// Unsigned arithmetic wraps around where signed arithmetic would be undefined.
constexpr uint64_t wrapping(int64_t value) { return static_cast<uint64_t>(value); }

/// Calls `visit(bytes, first_channel, count)` for each part of a pixel whose channels are consecutive in memory.
template <typename Element, typename Visit>
void for_each_part(const PixelRun run, int32_t pixel, int32_t depth, Visit&& visit) {
  const int32_t part = run.group_stride == kGroup * sizeof(Element) ? depth : kGroup;
  for (int32_t first = 0; first < depth; first += part) {
    visit(run.data + (pixel * run.pixel_stride + first / kGroup * run.group_stride), first,
          std::min(part, depth - first));
  }
}

/// Calls `visit(pixel, row, column)` for each tap under output (y, x), row by row.
template <typename In, typename Visit>
void for_each_tap(const Tensor<In>& input, const Window& window, int32_t y, int32_t x, Visit&& visit) {
  for (int32_t row = 0; row < window.y.extent; row += window.y.dilation) {
    for (int32_t column = 0; column < window.x.extent; column += window.x.dilation) {
      visit(input.pixel(y * window.y.stride + row, x * window.x.stride + column), row, column);
    }
  }
}

int64_t taps_inside(const WindowAxis& axis, int32_t outputs, int32_t output) {
  const int32_t start = output * axis.stride - axis.pad_before;
  const auto taps_before = [&](int32_t position) {
    return ceil_div(std::clamp(position - start, 0, axis.extent), axis.dilation);
  };
  return taps_before(axis.inputs(outputs)) - taps_before(0);
}

/// The two input positions around a sample, and the weight of each.
struct Neighbours {
  std::array<int32_t, 2> positions;
  std::array<int64_t, 2> weights;
};

Neighbours neighbours(const ResizeAxis& axis, Sampling sampling, int32_t output, int32_t inputs) {
  const int64_t sample = int64_t{output} * axis.step + axis.offset;
  const int64_t remainder = (sample % axis.denominator + axis.denominator) % axis.denominator;
  const int64_t before = (sample - remainder) / axis.denominator;
  const auto inside = [&](int64_t position) {
    return static_cast<int32_t>(std::clamp<int64_t>(position, 0, inputs - 1));
  };
  Neighbours result{{inside(before), inside(before + 1)}, {1, 0}};
  if (sampling == Sampling::bilinear) result.weights = {axis.denominator - remainder, remainder};
  if (sampling == Sampling::nearest && 2 * remainder >= axis.denominator) result.weights = {0, 1};
  return result;
}

int shift_amount(int64_t value) { return static_cast<int>(std::clamp<int64_t>(value, 0, 63)); }

[[gnu::always_inline]] inline int64_t evaluate(const Elementwise& operation, int64_t a, int64_t b) {
  // clang-format off
  switch (operation.arithmetic) {
    using enum Arithmetic;
    case add: return wrapping(a) + wrapping(b);
    case subtract: return wrapping(a) - wrapping(b);
    case multiply: return wrapping(a) * wrapping(b);
    case min: return std::min(a, b);
    case max: return std::max(a, b);
    case abs: return a < 0 ? -wrapping(a) : a;
    case leaky: return a;
    case divide: return b == 0 ? 0 : b == -1 ? -wrapping(a) : a / b;
    case leading_zeros: return std::countl_zero(static_cast<uint32_t>(a));
    case shift_left: return static_cast<int32_t>(wrapping(a) << shift_amount(b));
    case shift_right_logical: return static_cast<int32_t>(bits(a, 0, operation.operand_bits) >> shift_amount(b));
    case shift_right: return apply_scale(a, {1, shift_amount(b), 0, operation.shift_rounding});
    case equal: return a == b ? -1 : 0;
    case not_equal: return a != b ? -1 : 0;
    case greater_equal: return a >= b ? -1 : 0;
    case greater: return a > b ? -1 : 0;
    case bit_and: return a & b;
    case bit_or: return a | b;
    case bit_xor: return a ^ b;
    case bit_not: return ~a;
    case and_not: return a & ~b;
  }
  // clang-format on
  return 0;
}

/// One pixel of an operand, repeated along each axis on which its size is 1.
template <typename In>
class Broadcast {
 public:
  Broadcast(const Tensor<In>& tensor, int32_t y, int32_t x)
      : values_(tensor.pixel(tensor.shape().height == 1 ? 0 : y, tensor.shape().width == 1 ? 0 : x)),
        step_(tensor.shape().depth == 1 ? 0 : 1) {}

  int64_t operator[](int64_t channel) const { return values_[channel * step_]; }

 private:
  const In* values_;
  int64_t step_;
};

}  // namespace

template <typename In>
void load(const PixelRun& run, int32_t zero_point, Tensor<In>& tensor, int32_t y, int32_t x) {
  with_type(run.type, [&, depth = tensor.shape().depth]<typename Element>(Element) {
    for (int32_t n = 0; n < run.count; ++n) {
      In* to = tensor.pixel(y, x + n);
      for_each_part<Element>(run, n, depth, [=](const uint8_t* from, int32_t first, size_t count) {
        for (size_t k = 0; k < count; ++k) {
          to[first + k] = static_cast<In>(wrapping(npuemu::load<Element>(from + k * sizeof(Element))) - zero_point);
        }
      });
    }
  });
}

template <typename Sum>
void store(const Strip<Sum>& strip, int32_t first, const PixelRun& run) {
  with_type(run.type, [&, run, depth = strip.depth()]<typename Element>(Element) {
    for (int32_t n = 0; n < run.count; ++n) {
      const Sum* from = strip.pixel(first + n);
      for_each_part<Element>(run, n, depth, [=](uint8_t* to, int32_t channel, size_t count) {
        for (size_t k = 0; k < count; ++k)
          npuemu::store(to + k * sizeof(Element), static_cast<Element>(from[channel + k]));
      });
    }
  });
}

template <typename In, typename Sum>
void convolve(const Tensor<In>& input, const Window& window, const Filter& filter, Strip<Sum>& sums) {
  sums.generate([&](int32_t, int32_t y, int32_t x, int32_t output) {
    uint64_t sum = 0;
    int64_t tap = 0;
    for_each_tap(input, window, y, x, [&](const In* pixel, int32_t, int32_t) {
      for (int32_t n = 0; n < filter.inputs(); ++n) sum += wrapping(pixel[n]) * wrapping(filter.at(output, tap, n));
      ++tap;
    });
    return sum;
  });
}

template <typename In, typename Sum>
void convolve_depthwise(const Tensor<In>& input, const Window& window, const Filter& filter, Strip<Sum>& sums) {
  sums.generate([&](int32_t, int32_t y, int32_t x, int32_t channel) {
    uint64_t sum = 0;
    int64_t tap = 0;
    for_each_tap(input, window, y, x, [&](const In* pixel, int32_t, int32_t) {
      sum += wrapping(pixel[channel]) * wrapping(filter.at(channel, tap++, 0));
    });
    return sum;
  });
}

template <typename In, typename Sum>
void pool(const Tensor<In>& input, const Window& window, Reduction reduction, Strip<Sum>& results) {
  results.generate([&](int32_t, int32_t y, int32_t x, int32_t channel) {
    int64_t result = reduction == Reduction::sum ? 0 : reduction == Reduction::max ? INT64_MIN : INT64_MAX;
    for_each_tap(input, window, y, x, [&](const In* pixel, int32_t, int32_t) {
      if (reduction == Reduction::sum) result = wrapping(result) + wrapping(pixel[channel]);
      if (reduction == Reduction::max) result = std::max<int64_t>(result, pixel[channel]);
      if (reduction == Reduction::min) result = std::min<int64_t>(result, pixel[channel]);
    });
    return result;
  });
}

template <typename Sum>
void average(const Window& window, Strip<Sum>& sums) {
  const Extent shape = sums.pixels().shape;
  sums.pixels().for_each([&](int32_t n, int32_t y, int32_t x) {
    const int64_t count = taps_inside(window.y, shape.height, y) * taps_inside(window.x, shape.width, x);
    if (count <= 1) return;
    for (Sum& sum : std::span(sums.pixel(n), shape.depth)) {
      sum = static_cast<Sum>(divide_to_nearest(std::clamp<int64_t>(sum, INT64_MIN / 2, INT64_MAX / 2), count));
    }
  });
}

void sum_over_depth(const Tensor<int64_t>& input, const Window& window, Strip<int64_t>& sums) {
  sums.pixels().for_each([&](int32_t n, int32_t y, int32_t x) {
    uint64_t sum = 0;
    for_each_tap(input, window, y, x, [&](const int64_t* pixel, int32_t, int32_t) {
      for (const int64_t value : std::span(pixel, input.shape().depth)) sum += wrapping(value);
    });
    std::fill_n(sums.pixel(n), sums.depth(), sum);
  });
}

void argmax(const Tensor<int64_t>& input, const Window& window, bool row, Strip<int64_t>& positions) {
  positions.generate([&](int32_t, int32_t y, int32_t x, int32_t channel) {
    int64_t largest = INT64_MIN;
    int32_t position = 0;
    for_each_tap(input, window, y, x, [&](const int64_t* pixel, int32_t tap_row, int32_t tap_column) {
      if (pixel[channel] <= largest) return;
      largest = pixel[channel];
      position = row ? tap_row : tap_column;
    });
    return position;
  });
}

void resize(const Tensor<int64_t>& input, ResizeAxis y_axis, ResizeAxis x_axis, Sampling sampling,
            Strip<int64_t>& results) {
  results.pixels().for_each([&, depth = results.depth()](int32_t n, int32_t y, int32_t x) {
    const Neighbours rows = neighbours(y_axis, sampling, y, input.shape().height);
    const Neighbours columns = neighbours(x_axis, sampling, x, input.shape().width);
    int64_t* sums = results.pixel(n);
    std::fill_n(sums, depth, 0);
    for (int corner = 0; corner < 4; ++corner) {
      const uint64_t weight = rows.weights[corner / 2] * columns.weights[corner % 2];
      if (weight == 0) continue;
      const int64_t* pixel = input.pixel(rows.positions[corner / 2], columns.positions[corner % 2]);
      for (int32_t channel = 0; channel < depth; ++channel) sums[channel] += weight * wrapping(pixel[channel]);
    }
  });
}

template <typename In, typename Sum>
void combine(const Tensor<In>& a, const Tensor<In>& b, const Elementwise& operation, Strip<Sum>& results) {
  const Scaler scale_a(operation.scale_a);
  const Scaler scale_b(operation.scale_b);
  const bool unscaled = operation.scale_a.is_unit() && operation.scale_b.is_unit();
  results.pixels().for_each([&, depth = results.depth()](int32_t n, int32_t y, int32_t x) {
    const Broadcast pixel_a(a, y, x);
    const Broadcast pixel_b(b, y, x);
    Sum* to = results.pixel(n);
    for (int32_t channel = 0; channel < depth; ++channel) {
      int64_t first = pixel_a[channel];
      int64_t second = pixel_b[channel];
      if (!unscaled) {
        first = operation.arithmetic == Arithmetic::leaky && first < 0 ? scale_b(first) : scale_a(first);
        second = scale_b(second);
      }
      to[channel] = static_cast<Sum>(evaluate(operation, first, second));
    }
  });
}

template <typename Sum>
void requantise(std::span<const ChannelScale> channels, const OutputRange& range, Strip<Sum>& sums) {
  const auto finish = [range](int64_t scaled) {
    int64_t value = 0;
    // Adding the zero point to a value that has saturated must not turn its sign.
    if (__builtin_add_overflow(scaled, range.zero_point, &value)) value = scaled;
    return std::min(std::max(value, range.min), range.max);
  };
  if (channels.size() == 1 && channels[0].bias == 0) {
    if (channels[0].scale.is_unit()) return sums.transform([finish](int64_t sum, int32_t) { return finish(sum); });
    return sums.transform(
        [finish, scale = Scaler(channels[0].scale)](int64_t sum, int32_t) { return finish(scale(sum)); });
  }
  std::vector<Scaler> scalers;
  scalers.reserve(channels.size());
  for (const ChannelScale& channel : channels) scalers.emplace_back(channel.scale);
  sums.transform([&, finish](int64_t sum, int32_t channel) {
    const size_t n = channels.size() == 1 ? 0 : channel;
    return finish(scalers[n](wrapping(sum) + wrapping(channels[n].bias)));
  });
}

template void load(const PixelRun&, int32_t, Tensor<int16_t>&, int32_t, int32_t);
template void load(const PixelRun&, int32_t, Tensor<int64_t>&, int32_t, int32_t);
template void store(const Strip<int32_t>&, int32_t, const PixelRun&);
template void store(const Strip<int64_t>&, int32_t, const PixelRun&);
template void convolve(const Tensor<int16_t>&, const Window&, const Filter&, Strip<int32_t>&);
template void convolve(const Tensor<int16_t>&, const Window&, const Filter&, Strip<int64_t>&);
template void convolve(const Tensor<int64_t>&, const Window&, const Filter&, Strip<int64_t>&);
template void convolve_depthwise(const Tensor<int16_t>&, const Window&, const Filter&, Strip<int32_t>&);
template void convolve_depthwise(const Tensor<int64_t>&, const Window&, const Filter&, Strip<int64_t>&);
template void pool(const Tensor<int16_t>&, const Window&, Reduction, Strip<int32_t>&);
template void pool(const Tensor<int64_t>&, const Window&, Reduction, Strip<int64_t>&);
template void average(const Window&, Strip<int32_t>&);
template void average(const Window&, Strip<int64_t>&);
template void combine(const Tensor<int16_t>&, const Tensor<int16_t>&, const Elementwise&, Strip<int32_t>&);
template void combine(const Tensor<int64_t>&, const Tensor<int64_t>&, const Elementwise&, Strip<int64_t>&);
template void requantise(std::span<const ChannelScale>, const OutputRange&, Strip<int32_t>&);
template void requantise(std::span<const ChannelScale>, const OutputRange&, Strip<int64_t>&);

}  // namespace npuemu::kernels::plain
