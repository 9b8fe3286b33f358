#include "emulator/ethos_u/function/transfer.h"

#include <cstring>

#include "emulator/ethos_u/function/limits.h"
#include "emulator/ethos_u/function/region_access.h"

namespace npuemu::ethos_u {
namespace {

int32_t read_index(const Transfer& transfer, const Regions& regions, int32_t plane, int32_t row) {
  constexpr int64_t kIndexBytes = sizeof(int32_t);
  const int64_t offset =
      transfer.index_offset + plane * (transfer.rows * kIndexBytes + transfer.index_skip) + row * kIndexBytes;
  const auto index =
      load<int32_t>(region_bytes(regions, transfer.index_region, {offset, kIndexBytes}, kIndexRead).data());
  if (index < 0 || index > transfer.index_max) {
    fail(Status::guest_fault, "the DMA index at region {} + {:#x} is {}, outside 0 to DMA0_IDX_MAX ({})",
         transfer.index_region, offset, index, transfer.index_max);
  }
  return index;
}

int64_t run_offset(const Transfer::End& end, int32_t plane, int32_t row) {
  // An index times a stride can pass 64 bits. Any offset this large is outside every region.
  __extension__ using Wide = __int128;
  const Wide offset = end.offset + Wide{plane} * end.plane_stride + Wide{row} * end.row_stride;
  return static_cast<int64_t>(std::clamp<Wide>(offset, -INT64_MAX, INT64_MAX));
}

}  // namespace

std::vector<int32_t> copy(const Transfer& transfer, const Regions& regions, MutableByteView local_ram) {
  const auto run = [&](const Transfer::End& end, int32_t plane, int32_t row, const AccessKind& access) {
    const int64_t offset = run_offset(end, plane, row);
    if (!end.internal) return region_bytes(regions, end.region, {offset, transfer.length}, access);
    if (!fits_within(offset, transfer.length, local_ram.size())) {
      throw BusFault(fmt::format("{} of {} bytes at {:#x} is outside the NPU's local RAM (size {:#x})", access.name,
                                 transfer.length, offset, local_ram.size()),
                     access, kLocalRam);
    }
    return local_ram.subspan(offset, transfer.length);
  };

  const double runs = static_cast<double>(transfer.planes) * transfer.rows;
  require_within_limit(runs, kMaxTransferRuns, "the DMA", "rows");
  std::vector<int32_t> indices;
  for (int32_t plane = 0; plane < transfer.planes; ++plane) {
    for (int32_t row = 0; row < transfer.rows; ++row) {
      if (transfer.indexed()) indices.push_back(read_index(transfer, regions, plane, row));
      const auto row_of = [&](const Transfer::End& end) { return end.indexed ? indices.back() : row; };
      const ByteView from = run(transfer.source, plane, row_of(transfer.source), kDmaRead);
      const MutableByteView to = run(transfer.destination, plane, row_of(transfer.destination), kDmaWrite);
      // After the bounds, so that a length which passes its region is reported as that.
      require_within_limit(runs * static_cast<double>(transfer.length), kMaxTransferBytes, "the DMA", "bytes");
      if (!from.empty()) std::memmove(to.data(), from.data(), from.size());
    }
  }
  return indices;
}

}  // namespace npuemu::ethos_u
