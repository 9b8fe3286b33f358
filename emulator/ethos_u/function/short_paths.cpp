#include "emulator/ethos_u/function/short_paths.h"

#include <utility>

#include "emulator/ethos_u/function/feature_maps.h"
#include "emulator/ethos_u/function/limits.h"
#include "emulator/kernels/flat.h"

namespace npuemu::ethos_u {
namespace {

/// Whether the results are made afresh and stored in the order in which they are made.
bool writes_directly(const Operation& operation) {
  return operation.accumulator_input == AccumulatorInput::reset && operation.ofm.storage != Storage::none &&
         operation.transpose == std::array{0, 1, 2} && operation.reverse == Reverse::none &&
         operation.ofm.size == operation.size;
}

}  // namespace

bool has_one_pixel_windows(const Operation& operation) {
  const Extent input = operation.ifm.size;
  return operation.window_y.taps() == 1 && operation.window_x.taps() == 1 && !operation.padded() &&
         operation.upscale == Upscale::none && input.height == operation.window_y.inputs(operation.size.height) &&
         input.width == operation.window_x.inputs(operation.size.width);
}

bool is_flat_elementwise(const Operation& operation) {
  const auto fits = [size = operation.size](const FeatureMap& map) {
    if (map.storage == Storage::none) return true;
    if (map.storage == Storage::scalar) return std::in_range<int32_t>(int64_t{map.scalar} - map.zero_point);
    const auto broadcasts = [](int32_t from, int32_t to) { return from == 1 || from == to; };
    return kernels::flat::holds(map.type, map.zero_point) && broadcasts(map.size.height, size.height) &&
           broadcasts(map.size.width, size.width) && broadcasts(map.size.depth, size.depth);
  };
  return writes_directly(operation) && fits(operation.ifm) && fits(operation.ifm2) &&
         operation.ofm.element_bytes() <= 4 && operation.channel_scales.stream_count == 0 &&
         operation.activation.function == Activation::Function::none;
}

bool is_byte_convolution(const Operation& operation) {
  using enum Activation::Function;
  const FeatureMap& ifm = operation.ifm;
  const Activation& activation = operation.activation;
  if (ifm.storage != Storage::memory || !is_byte_map(ifm) || !is_byte_map(operation.ofm)) return false;
  const kernels::Interval values = kernels::interval_of(ifm.type);
  const auto padded = [](int32_t size, const WindowAxis& axis) { return size + axis.pad_before + axis.pad_after; };
  const double padded_values = static_cast<double>(padded(ifm.size.height, operation.window_y)) *
                               padded(ifm.size.width, operation.window_x) * round_up(ifm.size.depth, kBrickDepth);
  return ifm.zero_point >= values.min && ifm.zero_point <= values.max && operation.upscale == Upscale::none &&
         ifm.size.height == operation.window_y.inputs(operation.size.height) &&
         ifm.size.width == operation.window_x.inputs(operation.size.width) && ifm.size.volume() > 0 &&
         (operation.reduces_depth() || ifm.size.depth == operation.size.depth) && padded_values <= kMaxTensorValues &&
         writes_directly(operation) && operation.size.volume() > 1 &&
         (activation.function == none || (activation.function == table && traits(activation.input_type).bytes == 1));
}

}  // namespace npuemu::ethos_u
