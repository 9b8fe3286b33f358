#include "emulator/ethos_u/function/feature_maps.h"

#include "emulator/ethos_u/function/limits.h"
#include "emulator/ethos_u/function/region_access.h"
#include "emulator/kernels/flat.h"
#include "emulator/kernels/plain.h"

namespace npuemu::ethos_u {
namespace {

using kernels::Interval;
using kernels::Tensor;

/// The offsets of `count` things that are `stride` apart, from the first one's.
Interval reach(int64_t count, int64_t stride) {
  return {std::min<int64_t>(0, (count - 1) * stride), std::max<int64_t>(0, (count - 1) * stride)};
}

/// The bytes of one pixel, from its first channel to just past the last.
Interval pixel_reach(const FeatureMap& map) {
  const int64_t bricks = ceil_div(map.size.depth, kBrickDepth);
  const int64_t last_end =
      (bricks - 1) * map.stride_brick + ((map.size.depth - 1) % kBrickDepth + 1) * map.element_bytes();
  const int64_t others_end =
      bricks > 1 ? reach(bricks - 1, map.stride_brick).max + kBrickDepth * map.element_bytes() : 0;
  return {reach(bricks, map.stride_brick).min, std::max(last_end, others_end)};
}

PlacedMap place_in_region(const FeatureMap& map, const Regions& regions, const AccessKind& access) {
  const Interval pixel = pixel_reach(map);
  for (int tile = 0; tile < 4; ++tile) {
    const bool right = tile % 2 == 1;
    const int32_t left_width = std::min(map.left_width, map.size.width);
    const int32_t top_height = std::min(right ? map.top_right_height : map.top_left_height, map.size.height);
    const int32_t width = right ? map.size.width - left_width : left_width;
    const int32_t height = tile >= 2 ? map.size.height - top_height : top_height;
    if (width == 0 || height == 0) continue;
    const Interval rows = reach(height, map.stride_y);
    const Interval columns = reach(width, map.stride_x);
    const int64_t first = rows.min + columns.min + pixel.min;
    region_bytes(regions, map.region, {map.bases[tile] + first, rows.max + columns.max + pixel.max - first}, access);
  }
  return {map, regions[map.region]};
}

/// A chain buffer holds a whole tensor of this size, as one packed tile.
PlacedMap place_in_chain(FeatureMap map, Extent size, Bytes& bytes) {
  map.bases = {};
  map.left_width = size.width;
  map.top_left_height = size.height;
  map.stride_brick = kBrickDepth * map.element_bytes();
  map.stride_x = int64_t{size.depth} * map.element_bytes();
  map.stride_y = size.width * map.stride_x;
  return {map, bytes};
}

void require_tensor_limit(Extent size, std::string_view subject) {
  require_within_limit(static_cast<double>(size.area()) * size.depth, kMaxTensorValues, subject, "values");
}

/// Writes values one by one along an axis of the output.
template <typename T>
void scatter(std::span<const T> values, Extent at, Extent step, const PlacedMap& output) {
  // Copies, which the bytes that are written cannot alias.
  const FeatureMap map = output.map;
  uint8_t* const memory = output.memory.data();
  const int element_bytes = map.element_bytes();
  for (const int64_t value : values) {
    uint8_t* to = memory + map.offset(at.height, at.width, at.depth);
    *to = static_cast<uint8_t>(value);
    for (int byte = 1; byte < element_bytes; ++byte) to[byte] = static_cast<uint8_t>(value >> 8 * byte);
    at = {at.height + step.height, at.width + step.width, at.depth + step.depth};
  }
}

/// Turns `count` blocks of `length` values into `times` copies of each, in place.
void repeat_each(int32_t* values, int64_t count, int64_t length, int64_t times) {
  const int64_t total = length * times;
  for (int64_t n = count - 1; n >= 0; --n) {
    int32_t* to = values + n * total;
    std::memmove(to, values + n * length, length * sizeof *to);
    for (int64_t done = length; done < total; done *= 2) std::copy_n(to, std::min(done, total - done), to + done);
  }
}

/// Where a window's inputs lie along one axis of the padded tensor.
struct PaddedAxis {
  PaddedAxis(const WindowAxis& axis, int32_t outputs)
      : size((outputs - 1) * axis.stride + axis.extent),
        first(std::min(axis.pad_before, size)),
        end(first + axis.inputs(outputs)) {}

  int32_t size;
  int32_t first;
  int32_t end;
};

}  // namespace

std::optional<int32_t> narrow_bound(const FeatureMap& map) {
  if (map.element_bytes() > 2) return std::nullopt;
  const Interval stored =
      map.storage == Storage::scalar ? Interval{map.scalar, map.scalar} : kernels::interval_of(map.type);
  const int64_t min = stored.min - map.zero_point;
  const int64_t max = stored.max - map.zero_point;
  if (min < INT16_MIN || max > INT16_MAX) return std::nullopt;
  return static_cast<int32_t>(std::max(-min, max));
}

kernels::PixelRun PlacedMap::run(int32_t y, int32_t x, int32_t count) const {
  const int64_t offset = map.offset(y, x, 0);
  const int64_t end_of_whole_bricks = offset + reach(count, map.stride_x).max +
                                      reach(ceil_div(map.size.depth, kBrickDepth), map.stride_brick).max +
                                      kBrickDepth * map.element_bytes();
  return {&memory[offset], map.type, count, map.stride_x, map.stride_brick, end_of_whole_bricks <= std::ssize(memory)};
}

kernels::ByteMap PlacedMap::bytes() const {
  const int32_t top_height = std::min(map.top_left_height, map.size.height);
  uint8_t* bottom = top_height < map.size.height ? &memory[map.bases[2]] : nullptr;
  return {map.size, {&memory[map.bases[0]], bottom}, top_height, map.stride_y, map.stride_x, map.stride_brick};
}

bool is_byte_map(const FeatureMap& map) {
  if (map.element_bytes() != 1) return false;
  return map.storage == Storage::chained || (map.storage == Storage::memory && map.left_width >= map.size.width &&
                                             map.stride_y >= 0 && map.stride_x >= 0 && map.stride_brick >= 0);
}

PlacedMap FeatureMaps::place_input(const FeatureMap& map, const Regions& regions, const AccessKind& access) {
  if (map.storage == Storage::memory) return place_in_region(map, regions, access);
  Chain& chain = chains_.at(map.region);
  if (map.size.height > chain.size.height || map.size.width > chain.size.width || map.size.depth > chain.size.depth ||
      map.element_bytes() != chain.element_bytes) {
    fail(Status::guest_fault,
         "{} of {} x {} x {} {} values from chain buffer {}, to which no operation has written them", access.name,
         map.size.height, map.size.width, map.size.depth, traits(map.type).name, map.region);
  }
  return place_in_chain(map, chain.size, chain.bytes);
}

PlacedMap FeatureMaps::place_output(const FeatureMap& map, const Regions& regions) {
  if (map.storage == Storage::memory) return place_in_region(map, regions, kOfmWrite);
  Chain& chain = chains_.at(map.region);
  chain.size = map.size;
  chain.element_bytes = map.element_bytes();
  const size_t needed = (map.size.volume() + kBrickDepth) * map.element_bytes();
  if (chain.bytes.size() < needed) chain.bytes.resize(needed);
  return place_in_chain(map, map.size, chain.bytes);
}

template <typename T>
void FeatureMaps::load_row(const PlacedMap& input, int32_t y, Tensor<T>& tensor, int32_t to_y, int32_t to_x) const {
  input.for_each_run(y, 0, input.map.size.width, [&](const kernels::PixelRun& run, int32_t x) {
    if constexpr (std::is_same_v<T, int16_t>) {
      simd_.load(run, input.map.zero_point, tensor, to_y, to_x + x);
    } else {
      kernels::plain::load(run, input.map.zero_point, tensor, to_y, to_x + x);
    }
  });
}

template <typename T>
void FeatureMaps::load(const FeatureMap& map, const Regions& regions, const AccessKind& access, Tensor<T>& tensor) {
  if (map.storage == Storage::scalar) {
    tensor.reshape({});
    *tensor.pixel(0, 0) = static_cast<T>(int64_t{map.scalar} - map.zero_point);
    return;
  }
  const PlacedMap input = place_input(map, regions, access);
  require_tensor_limit(map.size, "an input");
  tensor.reshape(map.size);
  for (int32_t y = 0; y < map.size.height; ++y) load_row(input, y, tensor, y, 0);
}

void FeatureMaps::load_flat(const FeatureMap& map, const Regions& regions, const AccessKind& access, Extent size,
                            kernels::Buffer<int32_t>& values) {
  values.reserve(size.volume());
  int32_t* const to = values.data();
  Extent have;
  if (map.storage == Storage::scalar) {
    *to = static_cast<int32_t>(int64_t{map.scalar} - map.zero_point);
  } else {
    have = map.size;
    place_input(map, regions, access).for_each_run([&](const kernels::PixelRun& run, int64_t n) {
      kernels::flat::load(run, have.depth, map.zero_point, to + n * have.depth);
    });
  }
  if (have.depth < size.depth) repeat_each(to, have.area(), 1, size.depth);
  if (have.width < size.width) repeat_each(to, have.height, size.depth, size.width);
  if (have.height < size.height) repeat_each(to, 1, int64_t{size.width} * size.depth, size.height);
}

void FeatureMaps::load_sums(const FeatureMap& ifm, const Regions& regions, Tensor<int64_t>& sums) {
  const PlacedMap input = place_input(ifm, regions, kIfmRead);
  require_tensor_limit(ifm.size, "the padded IFM");
  sums.reshape({ifm.size.height, ifm.size.width, 1});
  const int64_t stride = sums.pixel_stride();
  input.for_each_run([&](const kernels::PixelRun& run, int64_t n) {
    kernels::flat::sum_channels(run, ifm.size.depth, ifm.zero_point, sums.pixel(0, 0) + n * stride, stride);
  });
}

template <typename T>
void FeatureMaps::load_window(const Operation& operation, const Regions& regions, T padding, Tensor<T>& tensor) {
  const PlacedMap input = place_input(operation.ifm, regions, kIfmRead);
  const PaddedAxis rows(operation.window_y, operation.size.height);
  const PaddedAxis columns(operation.window_x, operation.size.width);
  const Extent size{rows.size, columns.size, operation.ifm.size.depth};
  require_tensor_limit(size, "the padded IFM");
  tensor.reshape(size);
  Tensor<T> source_row;
  if (operation.upscale != Upscale::none) source_row.reshape({1, operation.ifm.size.width, size.depth});

  const auto fill = [&](int32_t y, int32_t first, int32_t end, T value) {
    std::fill(tensor.pixel(y, first), tensor.pixel(y, end), value);
  };
  for (int32_t y = 0; y < rows.size; ++y) {
    if (y < rows.first || y >= rows.end) {
      fill(y, 0, columns.size, padding);
      continue;
    }
    const int32_t row = y - rows.first;
    fill(y, 0, columns.first, padding);
    if (operation.upscale == Upscale::none) {
      load_row(input, row, tensor, y, columns.first);
    } else {
      if (row % 2 == 0) load_row(input, row / 2, source_row, 0, 0);
      const int32_t step = operation.upscale == Upscale::zeros ? 2 : 1;
      if (step == 2) fill(y, columns.first, columns.end, 0);
      for (int32_t x = 0; row % step == 0 && columns.first + x < columns.end; x += step) {
        std::copy_n(source_row.pixel(0, x / 2), size.depth, tensor.pixel(y, columns.first + x));
      }
    }
    fill(y, columns.end, columns.size, padding);
  }
}

template <typename T>
void FeatureMaps::store(const kernels::Strip<T>& strip, const Operation& operation, const PlacedMap& output) const {
  const auto store_pixels = [&](int32_t first, int32_t y, int32_t x, int32_t count) {
    output.for_each_run(y, x, count, [&](const kernels::PixelRun& run, int32_t n) {
      if constexpr (std::is_same_v<T, int32_t>) {
        simd_.store(strip, first + n, run);
      } else {
        kernels::plain::store(strip, first + n, run);
      }
    });
  };
  if (operation.transpose == std::array{0, 1, 2} && operation.reverse == Reverse::none) {
    return strip.pixels().for_each_row(store_pixels);
  }

  const Extent size = operation.size;
  const auto stored_position = [&](int32_t y, int32_t x, int32_t channel) {
    const std::array at{operation.reverse == Reverse::height ? size.height - 1 - y : y,
                        operation.reverse == Reverse::width ? size.width - 1 - x : x,
                        operation.reverse == Reverse::depth ? size.depth - 1 - channel : channel};
    return std::array{at[operation.transpose[0]], at[operation.transpose[1]], at[operation.transpose[2]]};
  };
  const bool keeps_channels = operation.transpose[2] == 2 && operation.reverse != Reverse::depth;
  strip.pixels().for_each([&](int32_t n, int32_t y, int32_t x) {
    const auto first = stored_position(y, x, 0);
    if (keeps_channels) return store_pixels(n, first[0], first[1], 1);
    const auto second = stored_position(y, x, 1);
    const Extent step{second[0] - first[0], second[1] - first[1], second[2] - first[2]};
    scatter(std::span(strip.pixel(n), size.depth), {first[0], first[1], first[2]}, step, output);
  });
}

template void FeatureMaps::load(const FeatureMap&, const Regions&, const AccessKind&, Tensor<int16_t>&);
template void FeatureMaps::load(const FeatureMap&, const Regions&, const AccessKind&, Tensor<int64_t>&);
template void FeatureMaps::load_window(const Operation&, const Regions&, int16_t, Tensor<int16_t>&);
template void FeatureMaps::load_window(const Operation&, const Regions&, int64_t, Tensor<int64_t>&);
template void FeatureMaps::store(const kernels::Strip<int32_t>&, const Operation&, const PlacedMap&) const;
template void FeatureMaps::store(const kernels::Strip<int64_t>&, const Operation&, const PlacedMap&) const;

}  // namespace npuemu::ethos_u
