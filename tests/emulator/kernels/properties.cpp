#include "tests/emulator/kernels/properties.h"

#include <bit>
#include <cstdlib>
#include <random>

#include "emulator/kernels/byte_convolution.h"
#include "emulator/kernels/flat.h"
#include "emulator/kernels/plain.h"
#include "support/bytes.h"

namespace npuemu::kernels {
namespace {

std::mt19937_64 generator;

int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(generator() % (high - low + 1)); }
int32_t up_to(int32_t high) { return static_cast<int32_t>(between(1, high)); }

template <typename T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[between(0, std::ssize(choices) - 1)];
}

/// Bulk values. A quarter of them are at the ends of their range.
class Noise {
 public:
  int64_t operator()(int64_t low, int64_t high) {
    const uint64_t kind = random_() % 8;
    return kind == 0 ? low : kind == 1 ? high : low + static_cast<int64_t>(random_() % (high - low + 1));
  }

  Bytes bytes(int64_t count) {
    Bytes values(count);
    for (uint8_t& value : values) value = (*this)(0, 255);
    return values;
  }

  /// The spare channel of an odd depth gets a value too, as it may after a load.
  Tensor<int16_t> tensor(Extent shape, int32_t bound) {
    Tensor<int16_t> tensor;
    tensor.reshape(shape);
    std::generate(tensor.pixel(0, 0), tensor.pixel(shape.height, 0),
                  [&] { return (*this)(-bound, std::min(bound, INT16_MAX)); });
    return tensor;
  }

  Filter filter(int32_t outputs, int64_t taps, int32_t inputs) {
    Filter filter(outputs, taps, inputs);
    std::vector<int16_t> weights(inputs);
    for (int64_t n = 0; n < outputs * taps; ++n) {
      for (int16_t& weight : weights) weight = (*this)(-255, 255);
      filter.set(n / taps, n % taps, 0, weights.data(), inputs);
    }
    return filter;
  }

 private:
  std::mt19937_64& random_ = generator;
};

PixelRange any_pixels() {
  const Extent shape{up_to(4), up_to(6), up_to(40)};
  const int64_t first = between(0, shape.area() - 1);
  return {shape, first, up_to(shape.area() - first)};
}

WindowAxis any_axis() {
  const int32_t dilation = up_to(2);
  return {.extent = (up_to(3) - 1) * dilation + 1, .stride = up_to(3), .dilation = dilation};
}

Extent input_shape(const PixelRange& pixels, const Window& window, int32_t depth) {
  return {window.y.inputs(pixels.shape.height), window.x.inputs(pixels.shape.width), depth};
}

Scale any_scale(Noise& noise, int least_shift, int most_shift) {
  const auto multiplier = static_cast<uint32_t>(noise(0, UINT32_MAX) >> std::array{0, 1, 1, 17, 31}[noise(0, 4)]);
  return {multiplier, static_cast<int>(noise(least_shift, most_shift)), static_cast<int>(noise(0, 31)),
          static_cast<RoundingMode>(noise(0, 5))};
}

/// What `kernel` leaves in a strip of these pixels.
template <typename Sum = int32_t, typename Kernel>
std::vector<int64_t> results(const PixelRange& pixels, Kernel&& kernel) {
  Strip<Sum> strip;
  strip.cover(pixels);
  kernel(strip);
  std::vector<int64_t> values;
  for (int32_t n = 0; n < pixels.count; ++n)
    values.insert(values.end(), strip.pixel(n), strip.pixel(n) + strip.depth());
  return values;
}

/// Compares what `run` gives on each target with the plain result.
template <typename Run>
Outcome compare(Targets targets, const std::vector<int64_t>& expected, Run&& run) {
  for (const Simd& simd : targets) {
    if (run(simd) != expected) return {.wrong = simd.name()};
  }
  return {};
}

/// Packed pixels or bricks, with gaps, in memory that ends where the run says that it does.
struct Layout {
  Layout(ElementType type, int32_t count, int32_t depth, bool can_overread) {
    const int64_t element = traits(type).bytes;
    const int64_t gap = between(0, 3);
    const bool bricks = between(0, 1) == 1;
    run = {nullptr,
           type,
           count,
           bricks ? kGroup * element : depth * element + gap,
           bricks ? count * kGroup * element + gap : kGroup * element,
           can_overread};
    const int64_t last_channels = can_overread ? kGroup : (depth - 1) % kGroup + 1;
    bytes = (count - 1) * run.pixel_stride + (depth - 1) / kGroup * run.group_stride + last_channels * element;
  }

  PixelRun in(Bytes& memory) const {
    PixelRun placed = run;
    placed.data = memory.data();
    return placed;
  }

  PixelRun run;
  int64_t bytes;
};

Outcome load_takes_off_the_zero_point(Targets targets) {
  using enum ElementType;
  const Extent shape{1, up_to(9), up_to(50)};
  const Layout layout(one_of({int8, uint8, int16, uint16}), shape.width, shape.depth, between(0, 1) == 1);
  Bytes memory = Noise().bytes(layout.bytes);
  const auto zero_point = static_cast<int32_t>(between(-32768, 65535));
  const auto loaded = [&](auto&& load) {
    Tensor<int16_t> tensor;
    tensor.reshape(shape);
    load(tensor);
    return results({shape, 0, shape.width}, [&](auto& strip) {
      strip.generate([&](int32_t, int32_t y, int32_t x, int32_t channel) { return tensor.pixel(y, x)[channel]; });
    });
  };
  return compare(
      targets, loaded([&](auto& to) { plain::load(layout.in(memory), zero_point, to, 0, 0); }),
      [&](const Simd& simd) { return loaded([&](auto& to) { simd.load(layout.in(memory), zero_point, to, 0, 0); }); });
}

Outcome store_writes_nothing_else(Targets targets) {
  using enum ElementType;
  Noise noise;
  Strip<int32_t> strip;
  strip.cover(any_pixels());
  strip.transform([&](int32_t, int32_t) { return noise(INT32_MIN, INT32_MAX); });
  const int32_t count = up_to(strip.pixels().count);
  const int32_t first = strip.pixels().count - count;
  const Layout layout(one_of({int8, uint8, int16, int32, int64}), count, strip.depth(), false);
  const Bytes before = noise.bytes(layout.bytes + 64);
  const auto stored = [&](auto&& store) {
    Bytes memory = before;
    store(layout.in(memory));
    return std::vector<int64_t>(memory.begin(), memory.end());
  };
  return compare(targets, stored([&](const PixelRun& run) { plain::store(strip, first, run); }),
                 [&](const Simd& simd) { return stored([&](const PixelRun& run) { simd.store(strip, first, run); }); });
}

Outcome convolve_pairs(Targets targets) {
  Noise noise;
  const PixelRange pixels = any_pixels();
  const Window window{any_axis(), any_axis()};
  const Tensor input = noise.tensor(input_shape(pixels, window, up_to(37)), one_of({255, 32768}));
  const Filter filter = noise.filter(pixels.shape.depth, window.taps(), input.shape().depth);
  return compare(targets, results(pixels, [&](auto& sums) { plain::convolve(input, window, filter, sums); }),
                 [&](const Simd& simd) {
                   return results(pixels, [&](auto& sums) { simd.convolve(input, window, filter, sums); });
                 });
}

Outcome convolve_beyond_32_bits(Targets targets) {
  const PixelRange pixels{{1, 3, up_to(20)}, 0, 3};
  const Window window{.x = any_axis()};
  // Products of one sign, since noise would cancel out and never pass 32 bits.
  Tensor<int16_t> input;
  input.reshape(input_shape(pixels, window, up_to(700)));
  std::fill(input.pixel(0, 0), input.pixel(1, 0), INT16_MIN);
  Filter filter = Noise().filter(pixels.shape.depth, window.taps(), input.shape().depth);
  const std::vector<int16_t> largest(filter.inputs(), one_of<int16_t>({-255, 255}));
  for (int64_t tap = 0; tap < window.taps(); ++tap) filter.set(0, tap, 0, largest.data(), filter.inputs());
  Strip<int32_t> scratch;
  return compare(targets, results<int64_t>(pixels, [&](auto& sums) { plain::convolve(input, window, filter, sums); }),
                 [&](const Simd& simd) {
                   return results<int64_t>(
                       pixels, [&](auto& sums) { simd.convolve(input, window, filter, 32768 * 255, scratch, sums); });
                 });
}

Outcome convolve_depthwise(Targets targets) {
  Noise noise;
  const PixelRange pixels = any_pixels();
  const Window window{any_axis(), any_axis()};
  const Tensor input = noise.tensor(input_shape(pixels, window, pixels.shape.depth), one_of({255, 32768}));
  const Filter filter = noise.filter(pixels.shape.depth, window.taps(), 1);
  return compare(targets, results(pixels, [&](auto& sums) { plain::convolve_depthwise(input, window, filter, sums); }),
                 [&](const Simd& simd) {
                   return results(pixels, [&](auto& sums) { simd.convolve_depthwise(input, window, filter, sums); });
                 });
}

Outcome pool_windows(Targets targets) {
  const PixelRange pixels = any_pixels();
  const Window window{any_axis(), any_axis()};
  const Tensor input = Noise().tensor(input_shape(pixels, window, pixels.shape.depth), 32768);
  const Reduction reduction = one_of({Reduction::sum, Reduction::max, Reduction::min});
  return compare(targets, results(pixels, [&](auto& sums) { plain::pool(input, window, reduction, sums); }),
                 [&](const Simd& simd) {
                   return results(pixels, [&](auto& sums) { simd.pool(input, window, reduction, sums); });
                 });
}

Outcome combine_is_exact_within_its_bound(Targets targets) {
  Noise noise;
  const int32_t operand_bound = one_of({255, 32768});
  Elementwise operation{.arithmetic = static_cast<Arithmetic>(between(0, static_cast<int>(Arithmetic::leaky)))};
  if (between(0, 3) != 0) operation.scale_a = any_scale(noise, 10, 40);
  if (between(0, 3) != 0) operation.scale_b = any_scale(noise, 10, 40);
  const std::optional<int64_t> bound = combined_bound(operation, operand_bound);
  if (!bound) return {.applies = false};

  const PixelRange pixels = any_pixels();
  const auto operand = [&] {
    const auto side = [](int32_t size) { return between(0, 3) == 0 ? 1 : size; };
    return noise.tensor({side(pixels.shape.height), side(pixels.shape.width), side(pixels.shape.depth)}, operand_bound);
  };
  const Tensor a = operand();
  const Tensor b = operand();
  const auto expected = results(pixels, [&](auto& strip) { plain::combine(a, b, operation, strip); });
  if (std::ranges::any_of(expected, [&](int64_t value) { return std::abs(value) > bound; }))
    return {.wrong = "the bound"};
  return compare(targets, expected, [&](const Simd& simd) {
    return results(pixels, [&](auto& strip) { simd.combine(a, b, operation, strip); });
  });
}

Outcome requantise_equals_the_64_bit_result_wherever_it_fits_the_lanes(Targets targets) {
  Noise noise;
  const PixelRange pixels = any_pixels();
  const int64_t sum_bound = (int64_t{1} << up_to(31)) - 1;
  const int64_t bias_bound = int64_t{1} << up_to(31);
  const int least_shift = one_of({0, 10, 25, 32});
  std::vector<ChannelScale> channels(one_of({1, pixels.shape.depth}));
  const bool like_tflite = between(0, 1) == 1;
  for (ChannelScale& channel : channels) {
    channel = {noise(-bias_bound, bias_bound), any_scale(noise, least_shift, std::min(63, least_shift + 35))};
    if (like_tflite) channel.scale.multiplier = noise(1 << 30, INT32_MAX);
  }
  const auto zero_point = static_cast<int32_t>(noise(-32768, 65535));
  const OutputRange range = one_of<OutputRange>({{zero_point % 128, -128, 127},
                                                 {zero_point, noise(-32768, 65535), noise(-32768, 65535)},
                                                 {zero_point, INT32_MIN, INT32_MAX},
                                                 {zero_point, INT64_MIN, INT64_MAX}});
  const Requantiser requantiser(channels);
  if (!requantiser.fits_lanes(sum_bound, range)) return {.applies = false};

  Strip<int32_t> sums;
  sums.cover(pixels);
  sums.transform([&](int32_t, int32_t) { return noise(-sum_bound, sum_bound) >> noise(0, 20); });
  const auto expected = results<int64_t>(pixels, [&](auto& strip) {
    strip.assign(sums);
    plain::requantise(channels, range, strip);
  });
  return compare(targets, expected, [&](const Simd& simd) {
    return results(pixels, [&](auto& strip) {
      strip.assign(sums);
      simd.requantise(requantiser, range, strip);
    });
  });
}

// The flat kernels are plain C++, so they have one version on a host.

Outcome flat_elementwise(Targets /*targets*/) {
  using enum ElementType;
  Noise noise;
  const Elementwise operation{
      .arithmetic = static_cast<Arithmetic>(between(0, static_cast<int>(Arithmetic::shift_right))),
      .shift_rounding = one_of({RoundingMode::natural, RoundingMode::natural, RoundingMode::to_zero})};
  Scale scale = one_of({Scale(), any_scale(noise, 0, 63)});
  scale.multiplier = 1U << one_of<int64_t>({0, 0, between(0, 31)});
  const ElementType type = one_of({int8, uint8, int16, uint16, int32, int32, int32});
  const int32_t zero_point = one_of({0, 0, -100});
  if (!flat::can_combine(operation, scale) || !flat::holds(type, zero_point)) return {.applies = false};

  const Extent shape{1, up_to(5), up_to(40)};
  const Layout layout(type, shape.width, shape.depth, false);
  std::array<Tensor<int64_t>, 2> tensors;
  std::array<std::vector<int32_t>, 2> lists;
  for (int n = 0; n < 2; ++n) {
    Bytes memory = noise.bytes(layout.bytes);
    lists[n].resize(shape.volume());
    if (between(0, 1) == 1) {  // Shifts, or the ends of the range.
      const Interval values = one_of<Interval>({{-3, 66}, {INT32_MIN, INT32_MAX}});
      std::ranges::generate(lists[n], [&] { return noise(values.min, values.max); });
      flat::store(lists[n].data(), shape.depth, layout.in(memory));
    }
    tensors[n].reshape(shape);
    plain::load(layout.in(memory), zero_point, tensors[n], 0, 0);
    flat::load(layout.in(memory), shape.depth, zero_point, lists[n].data());
  }
  const OutputRange range =
      one_of<OutputRange>({{0, INT32_MIN, INT32_MAX}, {-5, -128, 127}, {7, INT64_MIN, INT64_MAX}});
  const Layout output(one_of({int8, int16, int32, int32}), shape.width, shape.depth, false);
  Bytes expected = noise.bytes(output.bytes);
  Bytes memory = expected;
  Strip<int64_t> strip;
  strip.cover({shape, 0, shape.width});
  plain::combine(tensors[0], tensors[1], operation, strip);
  plain::requantise<int64_t>(std::array{ChannelScale{0, scale}}, range, strip);
  plain::store(strip, 0, output.in(expected));
  flat::combine(operation, scale, range, lists[0], lists[1].data());
  flat::store(lists[0].data(), shape.depth, output.in(memory));
  return {.wrong = memory == expected ? "" : "flat"};
}

Outcome flat_sums_of_channels(Targets /*targets*/) {
  using enum ElementType;
  const Extent shape{1, up_to(5), up_to(70)};
  const Layout layout(one_of({int8, uint8, int16, int32, int64}), shape.width, shape.depth, false);
  Bytes memory = Noise().bytes(layout.bytes);
  const auto zero_point = static_cast<int32_t>(between(-32768, 65535));
  Tensor<int64_t> tensor;
  tensor.reshape(shape);
  plain::load(layout.in(memory), zero_point, tensor, 0, 0);
  std::vector<int64_t> sums(shape.width);
  flat::sum_channels(layout.in(memory), shape.depth, zero_point, sums.data(), 1);
  const auto expected = results<int64_t>({{1, shape.width, 1}, 0, shape.width},
                                         [&](auto& strip) { plain::sum_over_depth(tensor, {}, strip); });
  return {.wrong = sums == expected ? "" : "flat"};
}

/// A ByteMap of noise: packed pixels or bricks, with or without gaps, in one tile or two. Its memory ends with its last
/// value.
struct MapInMemory {
  explicit MapInMemory(Extent size) {
    const int64_t gap = one_of({0, 0, 5});
    const int64_t groups = ceil_div(size.depth, kGroup);
    const bool bricks = between(0, 1) == 1;
    map.size = size;
    map.pixel_stride = bricks ? kGroup : size.depth + gap;
    map.group_stride = bricks ? size.width * kGroup + gap : kGroup;
    map.row_stride = bricks ? groups * map.group_stride : size.width * map.pixel_stride + gap;
    map.top_height = up_to(2 * size.height);
    memory = Noise().bytes((size.height - 1) * map.row_stride + (size.width - 1) * map.pixel_stride +
                           (groups - 1) * map.group_stride + (size.depth - 1) % kGroup + 1);
  }

  /// The lower tile comes first, as in a rolling buffer.
  ByteMap in(Bytes& bytes) const {
    ByteMap placed = map;
    placed.tiles = {&bytes[std::max(0, map.size.height - map.top_height) * map.row_stride], bytes.data()};
    return placed;
  }

  PixelRun row(Bytes& bytes, int32_t y, ElementType type) const {
    return {in(bytes).row(y), type, map.size.width, map.pixel_stride, map.group_stride};
  }

  ByteMap map;
  Bytes memory;
};

/// Scales that spread sums of this many products over a byte's range, or else any at all.
Requantiser any_byte_scales(Noise& noise, int32_t depth, int64_t products) {
  const int shift = 37 + static_cast<int>(std::bit_width(static_cast<uint64_t>(products))) / 2;
  const int64_t kind = between(0, 5);
  std::vector<ChannelScale> channels(one_of({1, depth, depth}));
  for (ChannelScale& channel : channels) {
    channel = {noise(-30000, 30000), any_scale(noise, kind == 0 ? 20 : shift, shift + 2)};
    if (kind > 1) channel.scale.multiplier = noise(1 << 30, INT32_MAX);
  }
  return Requantiser(channels);
}

OutputRange any_byte_range(Noise& noise) {
  const int32_t least = one_of({-128, 0});
  const auto value = [&] { return static_cast<int32_t>(noise(least, least + 255)); };
  const int32_t zero_point = value();
  return one_of<OutputRange>({{zero_point, least, least + 255},
                              {least + 128, least, least + 255},
                              {zero_point, zero_point, least + 255},
                              {least, least, least + 255},
                              {static_cast<int32_t>(noise(-16384, 16384)), value(), value()}});
}

Outcome bytes_to_bytes(Targets targets, Extent size, Window window, int32_t inputs, bool depthwise) {
  Noise noise;
  const Extent padded{window.y.inputs(size.height), window.x.inputs(size.width), inputs};
  for (WindowAxis* axis : {&window.y, &window.x}) {
    axis->pad_before = static_cast<int32_t>(between(0, axis->extent - 1));
    axis->pad_after = static_cast<int32_t>(between(0, axis->extent - 1 - axis->pad_before));
  }
  MapInMemory from({window.y.inputs(size.height), window.x.inputs(size.width), inputs});
  const MapInMemory to(size);
  const ElementType type = one_of({ElementType::int8, ElementType::uint8});
  const auto zero_point = static_cast<int32_t>(noise(interval_of(type).min, interval_of(type).max));

  const int32_t columns = window.x.taps();
  Filter filter(size.depth, window.taps(), depthwise ? 1 : inputs);
  ByteFilter bytes(size.depth, depthwise ? columns : window.taps(), depthwise ? window.y.taps() : inputs);
  std::vector<int16_t> weights(filter.inputs());
  for (int32_t output = 0; output < size.depth; ++output) {
    for (int32_t tap = 0; tap < window.taps(); ++tap) {
      for (int32_t n = 0; n < filter.inputs(); ++n) {
        weights[n] = static_cast<int16_t>(output == 1 ? -128 : noise(-128, 127));
        *(depthwise ? bytes.at(output, tap % columns, tap / columns) : bytes.at(output, tap, n)) =
            static_cast<int8_t>(weights[n]);
      }
      filter.set(output, tap, 0, weights.data(), filter.inputs());
    }
  }
  bytes.add_up();
  const Requantiser scales = any_byte_scales(noise, size.depth, window.taps() * filter.inputs());
  const OutputRange range = any_byte_range(noise);
  const Bytes table = noise.bytes(one_of({0, 0, 256}));
  if (!ByteConvolver::takes(bytes, scales, range)) return {.applies = false};

  Tensor<int16_t> tensor;
  tensor.reshape(padded);
  for (int32_t y = 0; y < from.map.size.height; ++y) {
    plain::load(from.row(from.memory, y, type), zero_point, tensor, window.y.pad_before + y, window.x.pad_before);
  }
  Bytes expected = to.memory;
  Strip<int64_t> sums;
  Strip<int32_t> narrow;
  for (int32_t y = 0; y < size.height; ++y) {
    narrow.cover({size, int64_t{y} * size.width, size.width});
    depthwise ? plain::convolve_depthwise(tensor, window, filter, narrow)
              : plain::convolve(tensor, window, filter, narrow);
    sums.assign(narrow);
    plain::requantise<int64_t>(scales.channels(), range, sums);
    if (!table.empty()) sums.transform([&](int64_t value, int32_t) { return table[value & 0xff]; });
    plain::store(sums, 0, to.row(expected, y, ElementType::int8));
  }

  const ByteInput input{from.in(from.memory), type == ElementType::int8, zero_point,
                        from.memory.data() + from.memory.size()};
  for (const Simd& simd : targets) {
    ByteConvolver convolver(simd);
    if (!convolver.takes(window, depthwise)) {
      if (simd.name() == "plain") continue;
      return {.wrong = simd.name()};
    }
    Bytes memory = to.memory;
    const ByteOutput output{to.in(memory), scales, range, table.empty() ? nullptr : table.data()};
    depthwise ? convolver.convolve_depthwise(input, window, bytes, output)
              : convolver.convolve(input, window, bytes, output);
    if (memory != expected) return {.wrong = simd.name()};
  }
  return {};
}

Outcome convolve_bytes(Targets targets) {
  const Window window = one_of<Window>({{}, {any_axis(), any_axis()}});
  return bytes_to_bytes(targets, {up_to(3), up_to(8), up_to(50)}, window, one_of({up_to(4), up_to(40)}), false);
}

Outcome convolve_bytes_in_bands(Targets targets) {
  return bytes_to_bytes(targets, {2 + up_to(3), one_of({33, 65, 130}), one_of({up_to(8), 33})},
                        {any_axis(), {.extent = up_to(2), .stride = up_to(2)}}, up_to(5), false);
}

Outcome convolve_bytes_of_great_depth(Targets targets) {
  return bytes_to_bytes(targets, {1, up_to(2), 2 + up_to(16)}, {}, 1000 + up_to(200), false);
}

Outcome convolve_bytes_depthwise(Targets targets) {
  const int32_t side = one_of({3, 5});
  const Extent size = one_of<Extent>({{up_to(3), up_to(9), up_to(40)}, {2 + up_to(3), 60 + up_to(80), up_to(3)}});
  return bytes_to_bytes(targets, size, {{side, up_to(3)}, {side, up_to(2)}}, size.depth, true);
}

/// The commonest kind has a loop of its own on some targets.
Outcome convolve_bytes_depthwise_3x3(Targets targets) {
  const WindowAxis axis{3, up_to(2)};
  const Extent size = one_of<Extent>({{up_to(9), up_to(7), up_to(40)}, {16 + up_to(20), up_to(3), up_to(17)}});
  return bytes_to_bytes(targets, size, {axis, axis}, size.depth, true);
}

#define NPUEMU_PROPERTY(name, cases) \
  { #name, name, cases }
constexpr Property kProperties[] = {
    NPUEMU_PROPERTY(load_takes_off_the_zero_point, 300),
    NPUEMU_PROPERTY(store_writes_nothing_else, 300),
    NPUEMU_PROPERTY(convolve_pairs, 300),
    NPUEMU_PROPERTY(convolve_beyond_32_bits, 30),
    NPUEMU_PROPERTY(convolve_depthwise, 300),
    NPUEMU_PROPERTY(pool_windows, 300),
    NPUEMU_PROPERTY(combine_is_exact_within_its_bound, 300),
    NPUEMU_PROPERTY(requantise_equals_the_64_bit_result_wherever_it_fits_the_lanes, 300),
    NPUEMU_PROPERTY(flat_elementwise, 1000),
    NPUEMU_PROPERTY(flat_sums_of_channels, 100),
    NPUEMU_PROPERTY(convolve_bytes, 300),
    NPUEMU_PROPERTY(convolve_bytes_in_bands, 60),
    NPUEMU_PROPERTY(convolve_bytes_of_great_depth, 20),
    NPUEMU_PROPERTY(convolve_bytes_depthwise, 200),
    NPUEMU_PROPERTY(convolve_bytes_depthwise_3x3, 200),
};

}  // namespace

std::span<const Property> properties() { return kProperties; }

std::string Property::failure(Targets targets, int percent) const {
  const int wanted = ceil_div(cases * percent, 100);
  for (int seed = 1, done = 0; done < wanted; ++seed) {
    if (seed > 20 * wanted) return "too few cases apply";
    generator.seed(seed);
    const Outcome outcome = try_case(targets);
    if (!outcome.wrong.empty()) return std::string(outcome.wrong) + " is wrong with seed " + std::to_string(seed);
    done += outcome.applies ? 1 : 0;
  }
  return {};
}

}  // namespace npuemu::kernels
