#include "emulator/ethos_u/decode/region_usage.h"

#include <algorithm>

#include "emulator/ethos_u/decode/decoder.h"
#include "support/error.h"
#include "support/integers.h"

namespace npuemu {
namespace {

using namespace ethos_u;

void reach(RegionUsage& usage, int region, int64_t end) {
  constexpr int64_t kAlignment = 16;
  uint64_t& used = usage.at(region);
  used = std::max<uint64_t>(used, round_up(std::max<int64_t>(end, 1), kAlignment));
}

void add(RegionUsage& usage, const FeatureMap& map) {
  if (map.storage != Storage::memory || map.size.volume() == 0) return;
  const auto [height, width, depth] = map.size;
  const int32_t channels = map.layout == Layout::nhcwb16 ? round_up(depth, kBrickDepth) : depth;
  // An address is linear within a tile, so the farthest one is at a tile's corner.
  for (const int32_t y :
       {0, map.top_left_height - 1, map.top_left_height, map.top_right_height - 1, map.top_right_height, height - 1}) {
    for (const int32_t x : {0, map.left_width - 1, map.left_width, width - 1}) {
      if (y >= height || x >= width) continue;
      for (const int32_t channel : {std::min(channels, kBrickDepth) - 1, channels - 1}) {
        reach(usage, map.region, map.offset(y, x, channel) + map.element_bytes());
      }
    }
  }
}

void add(RegionUsage& usage, int region, std::span<const Range> streams) {
  for (const Range& stream : streams) {
    if (stream.length > 0) reach(usage, region, stream.offset + stream.length);
  }
}

void add(RegionUsage& usage, const Operation& operation) {
  for (const FeatureMap* map : {&operation.ifm, &operation.ifm2, &operation.ofm}) add(usage, *map);
  add(usage, operation.weights.region, operation.weights.streams);
  add(usage, operation.channel_scales.region, operation.channel_scales.streams);
}

/// How far `steps` strides lead forward; capped beyond any memory, so that sums of these cannot overflow.
int64_t distance(int64_t steps, int64_t stride) {
  constexpr int64_t kCap = int64_t{1} << 48;
  if (steps <= 0 || stride <= 0) return 0;
  return stride > kCap / steps ? kCap : steps * stride;
}

void add(RegionUsage& usage, const Transfer& transfer) {
  for (const Transfer::End& end : {transfer.source, transfer.destination}) {
    if (end.internal) continue;
    const int64_t last_row = end.indexed ? transfer.index_max : transfer.rows - 1;
    reach(usage, end.region,
          end.offset + distance(last_row, end.row_stride) + distance(transfer.planes - 1, end.plane_stride) +
              transfer.length);
  }
  if (transfer.indexed()) {
    const int64_t row_bytes = int64_t{4} * transfer.rows;
    reach(usage, transfer.index_region,
          transfer.index_offset + distance(transfer.planes - 1, row_bytes + transfer.index_skip) + row_bytes);
  }
}

void add(RegionUsage& usage, const Command& command, CommandRegisters& registers) {
  const Opcode opcode = command.opcode();
  if (sets_register(opcode)) {
    registers.set(command);
  } else if (opcode == Opcode::dma_start) {
    add(usage, decode_transfer(command, registers));
  } else if (opcode >= Opcode::conv && opcode <= Opcode::resize) {
    add(usage, decode_operation(command, registers));
  }
}

}  // namespace

RegionUsage region_usage(const NpuConfig& npu, ByteView commands) {
  // Past this many faults the bytes are no command stream, and reading on would only take long.
  constexpr int kMaxFaults = 16;
  RegionUsage usage{};
  CommandRegisters registers(npu);
  int faults = 0;
  for (uint32_t offset = 0; offset < commands.size() && faults < kMaxFaults;) {
    const uint32_t start = offset;
    offset += 4;
    try {
      const Command command = read_command(npu.family, commands, start);
      offset = command.end();
      add(usage, command, registers);
    } catch (const Error&) {
      ++faults;
    }
  }
  return usage;
}

}  // namespace npuemu
