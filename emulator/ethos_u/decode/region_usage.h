#pragma once

#include <array>
#include <cstdint>

#include "isa/ethos_u/config.h"
#include "isa/ethos_u/registers.h"
#include "support/bytes.h"

namespace npuemu {

/// How many bytes from the start of each region a stream reaches; 0 if it does not use the region.
using RegionUsage = std::array<uint64_t, ethos_u::reg::kRegions>;

/// Never fails: a faulty command is passed over, and reported when it runs.
RegionUsage region_usage(const ethos_u::NpuConfig& npu, ByteView commands);

}  // namespace npuemu
