#include "emulator/ethos_u/function/weight_order.h"

#include "support/error.h"
#include "support/integers.h"

namespace npuemu::ethos_u {
namespace {

void set_sizes_55(WeightOrder& order, const Operation& operation) {
  const bool wide = operation.ifm.element_bytes() > 1;
  order.micro_block = operation.micro_block.depth * order.streams;
  if (operation.kind == Operation::Kind::depthwise) {
    order.tap_multiple = 4;
  } else if (operation.weights.part_kernel_first) {
    order.input_block = 16;
    order.input_group = order.input_step = 8;
    order.tap_multiple = wide ? 2 : 4;
  } else {
    order.input_block = order.input_group = wide ? 16 : 32;
    order.input_step = 8;
  }
}

void set_sizes_85(WeightOrder& order, const Operation& operation, int macs) {
  const bool wide = operation.ifm.element_bytes() > 1;
  const bool sparse = operation.weights.sparse;
  order.snakes = true;
  order.interleave = 4;
  order.micro_block = operation.micro_block.depth;
  if (order.micro_block == 0 || order.micro_block % (order.interleave * order.streams) != 0) {
    fail(Status::guest_fault, "this NPU has no micro-block of {} x {}", operation.micro_block.height,
         operation.micro_block.width);
  }
  if (operation.kind == Operation::Kind::depthwise) {
    order.tap_multiple = 10;
    order.tap_gap = !wide && macs <= 256 ? 0 : macs <= 512 ? 2 : 6;
  } else if (operation.weights.part_kernel_first) {
    order.input_block = 16;
    order.input_group = wide && !sparse ? 8 : 16;
    order.input_step = sparse ? 16 : 8;
    order.tap_multiple = wide || sparse ? 10 : 5;
  } else {
    const bool shallow = macs <= 256 && order.micro_block == 16 && !sparse;
    order.input_block = order.input_group = shallow ? 32 : sparse && !wide ? 128 : 64;
    order.input_step = sparse ? 16 : 8;
    return;
  }
  order.y.phases = operation.window_y.stride;
  order.x.phases = operation.window_x.stride;
}

std::vector<int32_t> sub_kernel_taps(const WeightOrder& order, int32_t top, int32_t left) {
  const int32_t height = std::min(order.y.sub_kernel, order.y.taps - top);
  const int32_t width = std::min(order.x.sub_kernel, order.x.taps - left);
  std::vector<int32_t> taps;
  int32_t count = 0;
  const auto add = [&](int32_t tap) {
    taps.push_back(tap);
    if (++count % order.tap_multiple == 0) taps.insert(taps.end(), order.tap_gap, WeightOrder::kEmptyTap);
  };
  for (int32_t phase = 0; phase < order.y.phases * order.x.phases; ++phase) {
    const int32_t first_x = phase % order.x.phases;
    const int32_t columns = ceil_div(std::max(0, width - first_x), order.x.phases);
    for (int32_t y = phase / order.x.phases, row = 0; y < height; y += order.y.phases, ++row) {
      for (int32_t n = 0; n < columns; ++n) {
        const int32_t column = order.snakes && row % 2 == 1 ? columns - 1 - n : n;
        add((top + y) * order.x.taps + left + first_x + column * order.x.phases);
      }
    }
  }
  while (count % order.tap_multiple != 0) add(WeightOrder::kEmptyTap);
  return taps;
}

}  // namespace

WeightOrder WeightOrder::of(const Operation& operation, const NpuConfig& npu) {
  const auto axis = [&](const WindowAxis& window) {
    return Axis{.taps = window.taps(), .sub_kernel = operation.weights.sub_kernel_extent / window.dilation};
  };
  WeightOrder order{.outputs = operation.size.depth,
                    .inputs = operation.reduces_depth() ? operation.ifm.size.depth : 1,
                    .output_block = operation.block.depth,
                    .streams = operation.weights.stream_count,
                    .y = axis(operation.window_y),
                    .x = axis(operation.window_x),
                    .fast_decoder = operation.weights.fast_decoder,
                    .depthwise = !operation.reduces_depth()};
  npu.is_u85() ? set_sizes_85(order, operation, npu.macs) : set_sizes_55(order, operation);
  return order;
}

std::vector<int32_t> WeightOrder::outputs_of(int stream) const {
  std::vector<int32_t> all(stream_outputs());
  for (int32_t n = 0; n < stream_outputs(); ++n) all[n] = output_of(stream, n);
  return all;
}

std::vector<std::vector<int32_t>> WeightOrder::sub_kernels() const {
  const int32_t rows = ceil_div(y.taps, y.sub_kernel);
  const int32_t columns = ceil_div(x.taps, x.sub_kernel);
  std::vector<std::vector<int32_t>> kernel(rows * columns);
  for (int32_t n = 0; n < rows * columns; ++n) {
    const int32_t row = snakes ? n % rows : n / columns;
    const int32_t column = snakes ? n / rows : n % columns;
    kernel[n] = sub_kernel_taps(*this, row * y.sub_kernel, column * x.sub_kernel);
  }
  return kernel;
}

}  // namespace npuemu::ethos_u
