#include "emulator/ethos_u/timing/job_timing.h"

// Registers that a job never sets hold what the job before left, so the key has only what matters. The bindings name
// every member, so that a new one does not compile until it is added or left out here.

namespace npuemu::ethos_u {
namespace {

void add_to(WorkKey& key, const RegionRoute& region) {
  const auto& [port, counter, burst_bytes, cacheable, allocates] = region.route;
  key.add(region.base, port, counter, burst_bytes, cacheable, allocates);
}

void add_to(WorkKey& key, const FeatureMap& map) {
  [[maybe_unused]] const auto& [storage, type, layout, region, size, zero_point, scalar, bases, left_width,
                                top_left_height, top_right_height, stride_y, stride_x, stride_brick] = map;
  key.add(storage, type, layout, size);
  if (storage != Storage::memory) return;
  key.add(region, stride_y, stride_x, stride_brick, std::min(left_width, size.width));
  for (int side = 0; side < (left_width < size.width ? 2 : 1); ++side) {
    const int32_t top_height = std::min(side == 0 ? top_left_height : top_right_height, size.height);
    key.add(bases[side], top_height);
    if (top_height < size.height) key.add(bases[2 + side]);
  }
}

void add_to(WorkKey& key, const ExecutedOperation& executed) {
  [[maybe_unused]] const auto& [kind, pool_mode, elementwise_mode, resize_mode, command_offset, size, ifm, ifm2, ofm,
                                transpose, reverse, window_y, window_x, upscale, resize_y, resize_x, weights, scales,
                                accumulator_bits, has_half_accumulators, accumulator_input, global_scale, output_scale,
                                scale_a, scale_b, operand_scaling, swap_operands, activation, block, micro_block,
                                blockdep, input_end_bank, ifm2_start_bank, accumulator_start_bank] = executed.operation;
  key.add(kind, pool_mode, elementwise_mode, resize_mode, size, transpose, reverse, window_y, window_x, upscale,
          accumulator_bits, has_half_accumulators, accumulator_input, operand_scaling, activation.function, block,
          micro_block, blockdep, input_end_bank, accumulator_start_bank);
  for (const FeatureMap* map : {&ifm, &ifm2, &ofm}) add_to(key, *map);
  if (kind == Operation::Kind::resize) key.add(resize_y, resize_x);

  const auto& [region, stream_count, streams, part_kernel_first, fast_decoder, sparse, sub_kernel_extent] = weights;
  key.add(region, stream_count, part_kernel_first, fast_decoder, sparse, sub_kernel_extent);
  for (int n = 0; n < stream_count; ++n) key.add(streams[n], executed.weights[n]);
  key.add(scales.region, scales.stream_count, scales.streams);
}

void add_to(WorkKey& key, const ExecutedTransfer& executed) {
  [[maybe_unused]] const auto& [command_offset, source, destination, length, rows, planes, index_region, index_offset,
                                index_skip, index_max] = executed.transfer;
  for (const Transfer::End* end : {&source, &destination}) {
    const auto& [internal, indexed, region, offset, row_stride, plane_stride] = *end;
    key.add(internal, indexed, region, offset, row_stride, plane_stride);
  }
  key.add(length, rows, planes, index_region, index_offset, index_skip);
  key.add_all(executed.rows);
}

void add_to(WorkKey& key, const Control& control) { key.add(control.opcode, control.argument); }

void add_to(WorkKey& /*key*/, const Fault& /*fault*/) {}

}  // namespace

WorkKey key_of_job(const Hardware& hardware, std::span<const Executed> commands) {
  constexpr size_t kUsualBytes = 384;
  WorkKey key;
  key.bytes().reserve(commands.size() * kUsualBytes);
  add_to(key, hardware.queue);
  for (const RegionRoute& region : hardware.regions) add_to(key, region);
  key.add(hardware.queue_size, hardware.bus.limits(), commands.size());
  for (const Executed& command : commands) {
    key.add(command.end_offset, static_cast<uint8_t>(command.what.index()));
    std::visit([&](const auto& what) { add_to(key, what); }, command.what);
  }
  return key;
}

}  // namespace npuemu::ethos_u
