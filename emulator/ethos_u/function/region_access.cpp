#include "emulator/ethos_u/function/region_access.h"

namespace npuemu::ethos_u {

MutableByteView region_bytes(const Regions& regions, int region, Range range, const AccessKind& access) {
  const MutableByteView bytes = regions.at(region);
  if (range.length == 0) return {};
  if (fits_within(range.offset, range.length, bytes.size())) return bytes.subspan(range.offset, range.length);
  const std::string cause = bytes.empty()      ? "meets no memory: the region's base pointer points at none"
                            : range.offset < 0 ? fmt::format("starts before the region (size {:#x})", bytes.size())
                                               : fmt::format("passes the region's end ({:#x})", bytes.size());
  const FindingKind kind = bytes.empty()      ? FindingKind::null_region
                           : range.offset < 0 ? FindingKind::fault
                                              : FindingKind::region_too_small;
  throw BusFault(fmt::format("{} of {} bytes at region {} {} {:#x} {}", access.name, range.length, region,
                             range.offset < 0 ? '-' : '+', std::abs(range.offset), cause),
                 access, region, kind);
}

}  // namespace npuemu::ethos_u
