// The other ways in which a program's parts could lie in a platform's memories.
#pragma once

#include "emulator/platform/npu_family.h"
#include "emulator/runtime/installation.h"

namespace npuemu {

/// Each sets `place.` keys, and those that move fewest parts come first. They may not fit, or even be possible.
std::vector<PlatformChange> other_places(const Installation& installed);

}  // namespace npuemu
