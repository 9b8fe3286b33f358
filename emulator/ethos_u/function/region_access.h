#pragma once

#include "emulator/ethos_u/function/executor.h"

namespace npuemu::ethos_u {

/// These bytes of a region, or a BusFault.
MutableByteView region_bytes(const Regions& regions, int region, Range range, const AccessKind& access);

}  // namespace npuemu::ethos_u
