#include "emulator/ethos_u/function/datapath.h"

#include <utility>

#include "emulator/ethos_u/function/activation.h"
#include "emulator/ethos_u/function/limits.h"
#include "emulator/ethos_u/function/rules.h"
#include "emulator/ethos_u/function/short_paths.h"
#include "emulator/kernels/flat.h"
#include "emulator/kernels/plain.h"

namespace npuemu::ethos_u {
namespace {

namespace flat = kernels::flat;
namespace plain = kernels::plain;
using Kind = Operation::Kind;
using kernels::Reduction;

/// Resize and argmax leave their results this far up the accumulator.
constexpr int kResultShift = 16;

kernels::Window window_of(const Operation& operation) { return {operation.window_y, operation.window_x}; }

/// The bound of sums that can be made in 32 bits: they are small enough, or the accumulator wraps there too.
std::optional<int64_t> narrow_sums(const Operation& operation, int64_t bound) {
  if (bound > INT32_MAX && operation.accumulator_bits > 32) return std::nullopt;
  return std::min(bound, int64_t{INT32_MAX} + 1);
}

/// Enough for a convolution to reuse its weights, and otherwise few enough to stay in the host's first cache.
int32_t strip_pixels(const Operation& operation) {
  constexpr int32_t kValues = 4096;
  constexpr int32_t kMultiple = 12;  // Of the pixels that the SIMD kernels take together.
  const int32_t least = operation.reduces_depth() ? 5 * kMultiple : kMultiple;
  const int32_t pixels = kValues / round_up(operation.size.depth, kernels::kGroup);
  return std::max(least, pixels / kMultiple * kMultiple);
}

void check_limits(const Operation& operation) {
  const double outputs = static_cast<double>(operation.size.area()) * operation.size.depth;
  require_within_limit(outputs, kMaxTensorValues, "the OFM", "values");
  const double terms = outputs * static_cast<double>(window_of(operation).taps()) *
                       (operation.reduces_depth() ? operation.ifm.size.depth : 1);
  if (operation.kind == Kind::pool) require_within_limit(terms, kMaxPooledValues, "the operation", "values to pool");
  require_within_limit(terms, kMaxProducts, "the operation", "multiplications");
}

Reduction reduction_of(const Operation& operation) {
  if (operation.kind != Kind::pool) return Reduction::sum;
  if (operation.pool_mode == PoolMode::max) return Reduction::max;
  return operation.pool_mode == PoolMode::min ? Reduction::min : Reduction::sum;
}

int64_t merge(Reduction reduction, int64_t value, int64_t earlier) {
  if (reduction == Reduction::max) return std::max(value, earlier);
  if (reduction == Reduction::min) return std::min(value, earlier);
  return static_cast<int64_t>(static_cast<uint64_t>(value) + earlier);
}

void shift_up(kernels::Strip<int64_t>& results) {
  results.transform([](int64_t value, int32_t) { return value << kResultShift; });
}

}  // namespace

void Datapath::reset() {
  maps_.forget_chains();
  accumulators_kept_ = result_flag_ = false;
}

WeightWork Datapath::run(const Operation& operation, const Regions& regions, ByteView table_ram) {
  check_limits(operation);
  const Job job{operation, regions, table_ram};
  if (operation.has_weight_stream()) return convolve_with_stream(job);
  if (operation.kind == Kind::matmul) multiply_matrices(job);
  if (operation.kind == Kind::pool) pool(job);
  if (operation.kind == Kind::elementwise) combine(job);
  if (operation.kind == Kind::resize) resize(job);
  return {};
}

Bytes Datapath::read_output(const FeatureMap& map, const Regions& regions) {
  const PlacedMap output = maps_.place_output(map, regions);
  const size_t element_bytes = map.element_bytes();
  Bytes packed;
  packed.reserve(map.size.volume() * element_bytes);
  for (int32_t y = 0; y < map.size.height; ++y) {
    for (int32_t x = 0; x < map.size.width; ++x) {
      for (int32_t channel = 0; channel < map.size.depth; channel += kBrickDepth) {
        const uint8_t* brick = &output.memory[output.map.offset(y, x, channel)];
        packed.insert(packed.end(), brick, brick + std::min(kBrickDepth, map.size.depth - channel) * element_bytes);
      }
    }
  }
  return packed;
}

const kernels::Requantiser& Datapath::scales_of(const Job& job, std::optional<kernels::Requantiser>& global) {
  if (job.operation.channel_scales.stream_count != 0) return constants_.channel_scales(job.operation, job.regions);
  return global.emplace(std::vector{kernels::ChannelScale{0, global_scale(job.operation, u85_)}});
}

void Datapath::prepare_accumulators(const Job& job) {
  const Operation& operation = job.operation;
  const bool kept = std::exchange(accumulators_kept_, false) && accumulators_.shape() == operation.size;
  if (operation.accumulator_input == AccumulatorInput::ifm2) {
    maps_.load(operation.ifm2, job.regions, kIfm2Read, accumulators_);
  } else if (operation.accumulator_input == AccumulatorInput::keep) {
    if (kept) return;
    fail(Status::not_modelled, "accumulators are kept only from an operation of the same size that wrote no output");
  } else if (operation.ofm.storage == Storage::none) {
    accumulators_.reshape(operation.size);
  }
}

void Datapath::accumulate(const Operation& operation) {
  const bool adds = operation.accumulator_input != AccumulatorInput::reset;
  const bool keeps = operation.ofm.storage == Storage::none;
  const Reduction reduction = reduction_of(operation);
  const bool wraps =
      operation.kind != Kind::elementwise && operation.kind != Kind::resize && reduction == Reduction::sum;
  if (!adds && !keeps && !wraps) return;
  const int width = wraps ? operation.accumulator_bits : 64;
  const int32_t depth = wide_.depth();
  wide_.pixels().for_each([&](int32_t n, int32_t y, int32_t x) {
    int64_t* sums = wide_.pixel(n);
    int64_t* earlier = adds || keeps ? accumulators_.pixel(y, x) : nullptr;
    for (int32_t channel = 0; channel < depth; ++channel) {
      const int64_t value = adds ? merge(reduction, sums[channel], earlier[channel]) : sums[channel];
      sums[channel] = sign_extend(static_cast<uint64_t>(value), width);
    }
    if (keeps) std::copy_n(sums, depth, earlier);
  });
}

template <typename Fill>
void Datapath::produce(const Job& job, std::optional<int64_t> narrow_bound, Fill&& fill) {
  const Operation& operation = job.operation;
  const auto for_each_strip = [&](auto&& finish) {
    const int32_t step = strip_pixels(operation);
    for (int64_t first = 0; first < operation.size.area(); first += step) {
      const kernels::PixelRange pixels{operation.size, first,
                                       static_cast<int32_t>(std::min<int64_t>(step, operation.size.area() - first))};
      narrow_bound ? narrow_.cover(pixels) : wide_.cover(pixels);
      fill();
      finish();
    }
  };
  const auto widen = [&] {
    if (narrow_bound) wide_.assign(narrow_);
    accumulate(operation);
  };

  prepare_accumulators(job);
  if (operation.ofm.storage == Storage::none) {
    for_each_strip(widen);
    accumulators_kept_ = true;
    return;
  }

  std::optional<kernels::Requantiser> global;
  const kernels::Requantiser& scales = scales_of(job, global);
  const ActivationUnit activation(operation.activation, output_range(operation, u85_), job.table_ram);
  const kernels::OutputRange range = activation.input_range();
  const PlacedMap output = maps_.place_output(operation.ofm, job.regions);
  const auto write = [&](auto& strip) {
    activation.apply(strip);
    maps_.store(strip, operation, output);
    if (operation.size.volume() == 1) result_flag_ = (*strip.pixel(0) & 1) != 0;
  };
  const bool stays_narrow =
      narrow_bound && operation.accumulator_input == AccumulatorInput::reset && scales.fits_lanes(*narrow_bound, range);
  for_each_strip([&] {
    if (stays_narrow) {
      if (!scales.keeps(*narrow_bound, range)) simd_.requantise(scales, range, narrow_);
      write(narrow_);
    } else {
      widen();
      plain::requantise<int64_t>(scales.channels(), range, wide_);
      write(wide_);
    }
  });
}

WeightWork Datapath::convolve_with_stream(const Job& job) {
  const Operation& operation = job.operation;
  const bool as_bytes =
      is_byte_convolution(operation) && byte_convolver_.takes(window_of(operation), operation.kind == Kind::depthwise);
  const DecodedWeights* weights = &constants_.weights(operation, job.regions, as_bytes);
  if (const auto* bytes = std::get_if<kernels::ByteFilter>(&weights->filter)) {
    if (convolve_bytes(job, *bytes)) return weights->work;
    weights = &constants_.weights(operation, job.regions, false);
  }
  convolve(job, std::get<kernels::Filter>(weights->filter), weights->bounds);
  return weights->work;
}

bool Datapath::convolve_bytes(const Job& job, const kernels::ByteFilter& filter) {
  const Operation& operation = job.operation;
  const PlacedMap ifm = maps_.place_input(operation.ifm, job.regions, kIfmRead);
  accumulators_kept_ = false;
  std::optional<kernels::Requantiser> global;
  const kernels::Requantiser& scales = scales_of(job, global);
  const ActivationUnit activation(operation.activation, output_range(operation, u85_), job.table_ram);
  const kernels::ByteInput input{ifm.bytes(), traits(ifm.map.type).is_signed, ifm.map.zero_point,
                                 ifm.memory.data() + ifm.memory.size()};
  kernels::ByteOutput output{maps_.place_output(operation.ofm, job.regions).bytes(), scales, activation.input_range()};
  if (!kernels::ByteConvolver::takes(filter, scales, output.range) || input.map.may_overlap(output.map)) return false;

  std::array<uint8_t, 256> table;
  if (operation.activation.function == Activation::Function::table) {
    table = activation.byte_table();
    output.table = table.data();
  }
  if (operation.kind == Kind::depthwise) {
    byte_convolver_.convolve_depthwise(input, window_of(operation), filter, output);
  } else {
    byte_convolver_.convolve(input, window_of(operation), filter, output);
  }
  return true;
}

void Datapath::convolve(const Job& job, const kernels::Filter& filter, kernels::Filter::Bounds weights) {
  const Operation& operation = job.operation;
  const kernels::Window window = window_of(operation);
  const bool depthwise = operation.kind == Kind::depthwise;
  const std::optional<int32_t> input_bound = narrow_bound(operation.ifm);
  const std::optional<int64_t> bound = input_bound ? narrow_sums(operation, *input_bound * weights.sum) : std::nullopt;
  if (bound || (input_bound && !depthwise)) {
    auto& input = narrow_inputs_[0];
    maps_.load_window<int16_t>(operation, job.regions, 0, input);
    return produce(job, bound, [&] {
      if (depthwise) return simd_.convolve_depthwise(input, window, filter, narrow_);
      if (bound) return simd_.convolve(input, window, filter, narrow_);
      simd_.convolve(input, window, filter, *input_bound * weights.weight, narrow_, wide_);
    });
  }
  auto& input = wide_inputs_[0];
  maps_.load_window<int64_t>(operation, job.regions, 0, input);
  produce(job, std::nullopt, [&] {
    depthwise ? plain::convolve_depthwise(input, window, filter, wide_) : plain::convolve(input, window, filter, wide_);
  });
}

void Datapath::multiply_matrices(const Job& job) {
  const Operation& operation = job.operation;
  if (window_of(operation).taps() != 1 || !narrow_bound(operation.ifm2)) {
    fail(Status::not_modelled, "weights from IFM2 are modelled only for a 1 x 1 kernel and values of up to 16 bits");
  }
  auto& matrix = narrow_inputs_[1];
  maps_.load(operation.ifm2, job.regions, kIfm2Read, matrix);
  kernels::Filter filter(matrix.shape().width, 1, matrix.shape().depth);
  for (int32_t output = 0; output < filter.outputs(); ++output) {
    filter.set(output, 0, 0, matrix.pixel(0, output), filter.inputs());
  }
  convolve(job, filter, filter.bounds());
}

void Datapath::pool(const Job& job) {
  const Operation& operation = job.operation;
  const PoolMode mode = operation.pool_mode;
  if (mode == PoolMode::none) {
    return produce(job, std::nullopt, [&] { wide_.transform([](int64_t, int32_t) { return 0; }); });
  }
  const kernels::Window window = window_of(operation);
  const bool finds_position = mode == PoolMode::argmax_x || mode == PoolMode::argmax_y;
  const Reduction reduction = finds_position ? Reduction::max : reduction_of(operation);
  const auto load = [&]<typename T>(kernels::Tensor<T>& input) {
    using Limits = std::numeric_limits<T>;
    const T padding = reduction == Reduction::sum ? 0 : reduction == Reduction::max ? Limits::min() : Limits::max();
    maps_.load_window(operation, job.regions, padding, input);
  };
  const bool divides = divides_by_count(operation, u85_);

  const std::optional<int32_t> input_bound = narrow_bound(operation.ifm);
  if (input_bound && !finds_position && mode != PoolMode::reduce_sum) {
    const int64_t largest = reduction == Reduction::sum ? *input_bound * window.taps() : -INT16_MIN;
    if (const std::optional<int64_t> bound = narrow_sums(operation, largest)) {
      load(narrow_inputs_[0]);
      return produce(job, bound, [&] {
        simd_.pool(narrow_inputs_[0], window, reduction, narrow_);
        if (divides) plain::average(window, narrow_);
      });
    }
  }
  auto& input = wide_inputs_[0];
  if (mode == PoolMode::reduce_sum && has_one_pixel_windows(operation)) {
    maps_.load_sums(operation.ifm, job.regions, input);
  } else {
    load(input);
  }
  produce(job, std::nullopt, [&] {
    if (mode == PoolMode::reduce_sum) return plain::sum_over_depth(input, window, wide_);
    if (finds_position) {
      plain::argmax(input, window, mode == PoolMode::argmax_y, wide_);
      return shift_up(wide_);
    }
    plain::pool(input, window, reduction, wide_);
    if (divides) plain::average(window, wide_);
  });
}

void Datapath::combine(const Job& job) {
  const Operation& operation = job.operation;
  const kernels::Elementwise rule = elementwise_rule(operation, u85_);
  const bool binary = operation.ifm2.storage != Storage::none;
  const auto load = [&](auto& inputs) {
    maps_.load(operation.ifm, job.regions, kIfmRead, inputs[0]);
    if (binary) maps_.load(operation.ifm2, job.regions, kIfm2Read, inputs[1]);
  };
  const int a = operation.swap_operands ? 1 : 0;
  const int b = binary ? 1 - a : a;

  const std::optional<int32_t> first = narrow_bound(operation.ifm);
  const std::optional<int32_t> second = binary ? narrow_bound(operation.ifm2) : first;
  if (const auto bound = first && second ? kernels::combined_bound(rule, std::max(*first, *second)) : std::nullopt) {
    load(narrow_inputs_);
    return produce(job, bound, [&] { simd_.combine(narrow_inputs_[a], narrow_inputs_[b], rule, narrow_); });
  }
  if (is_flat_elementwise(operation) && flat::can_combine(rule, global_scale(operation, u85_))) {
    return combine_flat(job, rule);
  }
  load(wide_inputs_);
  produce(job, std::nullopt, [&] { plain::combine(wide_inputs_[a], wide_inputs_[b], rule, wide_); });
}

void Datapath::combine_flat(const Job& job, const kernels::Elementwise& rule) {
  const Operation& operation = job.operation;
  const bool binary = operation.ifm2.storage != Storage::none;
  maps_.load_flat(operation.ifm, job.regions, kIfmRead, operation.size, flat_inputs_[0]);
  if (binary) maps_.load_flat(operation.ifm2, job.regions, kIfm2Read, operation.size, flat_inputs_[1]);
  accumulators_kept_ = false;
  const PlacedMap output = maps_.place_output(operation.ofm, job.regions);
  const int a = binary && operation.swap_operands ? 1 : 0;
  const std::span results(flat_inputs_[a].data(), operation.size.volume());
  flat::combine(rule, global_scale(operation, u85_), output_range(operation, u85_), results,
                flat_inputs_[binary ? 1 - a : a].data());
  output.for_each_run([&](const kernels::PixelRun& run, int64_t n) {
    flat::store(&results[n * operation.size.depth], operation.size.depth, run);
  });
  if (results.size() == 1) result_flag_ = (results[0] & 1) != 0;
}

void Datapath::resize(const Job& job) {
  using kernels::Sampling;
  const Operation& operation = job.operation;
  const Sampling sampling = operation.resize_mode == ResizeMode::bilinear  ? Sampling::bilinear
                            : operation.resize_mode == ResizeMode::nearest ? Sampling::nearest
                                                                           : Sampling::floor;
  maps_.load(operation.ifm, job.regions, kIfmRead, wide_inputs_[0]);
  produce(job, std::nullopt, [&] {
    plain::resize(wide_inputs_[0], operation.resize_y, operation.resize_x, sampling, wide_);
    shift_up(wide_);
  });
}

}  // namespace npuemu::ethos_u
