#include "emulator/ethos_u/decode/footprint.h"

#include <algorithm>
#include <utility>

namespace npuemu::ethos_u {
namespace {

/// Makes runs that follow one another into one.
Touch joined(Touch touch) {
  for (Touch::Axis& axis : touch.axes) {
    if (axis.stride == 0) axis.count = 1;
    if (axis.count == 1) continue;
    if (axis.stride != touch.first.length) break;
    touch.first.length *= std::exchange(axis.count, 1);
  }
  return touch;
}

void add_map(Footprint& footprint, const AccessKind& kind, const FeatureMap& map) {
  if (map.storage != Storage::memory) return;
  const int32_t left_width = std::min(map.left_width, map.size.width);
  const int32_t bricks = map.size.depth / kBrickDepth;
  const int64_t brick_bytes = int64_t{kBrickDepth} * map.element_bytes();
  const int64_t rest_bytes = int64_t{map.size.depth % kBrickDepth} * map.element_bytes();
  for (int tile = 0; tile < 4; ++tile) {
    const bool right = tile % 2 == 1;
    const int32_t top_height = std::min(right ? map.top_right_height : map.top_left_height, map.size.height);
    const Touch::Axis columns{right ? map.size.width - left_width : left_width, map.stride_x};
    const Touch::Axis rows{tile >= 2 ? map.size.height - top_height : top_height, map.stride_y};
    if (columns.count == 0 || rows.count == 0) continue;
    const auto add = [&](int64_t offset, int64_t bytes, Touch::Axis depth) {
      if (bytes * depth.count == 0) return;
      footprint.push_back(joined({&kind, map.region, {map.bases[tile] + offset, bytes}, {columns, depth, rows}}));
    };
    if (map.stride_brick == brick_bytes) {
      add(0, bricks * brick_bytes + rest_bytes, {});
    } else {
      add(0, brick_bytes, {bricks, map.stride_brick});
      add(bricks * map.stride_brick, rest_bytes, {});
    }
  }
}

void add_streams(Footprint& footprint, const AccessKind& kind, int region, std::span<const Range> streams) {
  for (const Range& stream : streams) {
    if (stream.length > 0) footprint.push_back({&kind, region, stream});
  }
}

}  // namespace

Range Touch::bounds() const {
  Range all = first;
  std::array<Axis, 3> reach = axes;
  if (!rows.empty()) reach[0].count = int64_t{std::ranges::max(rows)} + 1;
  for (const Axis& axis : reach) {
    all.offset += std::min<int64_t>(0, (axis.count - 1) * axis.stride);
    all.length += std::abs((axis.count - 1) * axis.stride);
  }
  return all;
}

Range Touch::run(int64_t number) const {
  Range range = first;
  if (!rows.empty()) range.offset += (rows[number] - number % axes[0].count) * axes[0].stride;
  for (const Axis& axis : axes) {
    range.offset += number % axis.count * axis.stride;
    number /= axis.count;
  }
  return range;
}

Footprint footprint_of(const Operation& operation, const NpuConfig& npu) {
  Footprint footprint;
  add_map(footprint, kIfmRead, operation.ifm);
  add_map(footprint, kIfm2Read, operation.ifm2);
  if (const Weights& weights = operation.weights; operation.has_weight_stream()) {
    add_streams(footprint, kWeightRead, weights.region, std::span(weights.streams).first(weights.stream_count));
  }
  if (operation.ofm.storage == Storage::none) return footprint;

  const ChannelScales& scales = operation.channel_scales;
  for (int n = 0; n < scales.stream_count; ++n) {
    const Range records{scales.streams[n].offset, scales.needed_bytes(n, operation.size.depth)};
    add_streams(footprint, kScaleRead, scales.region, {&records, 1});
  }
  if (const Activation& activation = operation.activation; activation.function == Activation::Function::table) {
    footprint.push_back(
        {&kTableRead, kLocalRam, {npu.table_ram_offset() + activation.table_offset, activation.table_bytes()}});
  }
  add_map(footprint, kOfmWrite, operation.ofm);
  return footprint;
}

Footprint footprint_of(const Transfer& transfer, std::span<const int32_t> rows) {
  Footprint footprint;
  if (transfer.length == 0) return footprint;
  if (transfer.indexed()) {
    const int64_t bytes = int64_t{transfer.rows} * static_cast<int64_t>(sizeof(int32_t));
    footprint.push_back({&kIndexRead,
                         transfer.index_region,
                         {transfer.index_offset, bytes},
                         {{{transfer.planes, bytes + transfer.index_skip}}}});
  }
  const auto add = [&](const AccessKind& kind, const Transfer::End& end) {
    footprint.push_back({&kind,
                         end.internal ? kLocalRam : end.region,
                         {end.offset, transfer.length},
                         {{{transfer.rows, end.row_stride}, {transfer.planes, end.plane_stride}}}});
    if (end.indexed) footprint.back().rows.assign(rows.begin(), rows.end());
  };
  add(kDmaRead, transfer.source);
  add(kDmaWrite, transfer.destination);
  return footprint;
}

}  // namespace npuemu::ethos_u
