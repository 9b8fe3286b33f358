// Where a platform puts each part of a network: by its `place.` keys, or else by its memory mode.
#pragma once

#include "emulator/platform/platform.h"

namespace npuemu {

struct Home {
  std::vector<const MemoryDescription*> memories;  ///< The part runs from each into the next. There is at least one.
  Port port = Port::sram;                          ///< By which the NPU goes there.
  bool is_users_choice = false;
};

/// The platform must have a memory mode. A place that cannot work is an error.
Home home_of(const Platform& platform, PlacedPart part);

/// A size of 0 is no limit for a port's own memory, and for any other means that it is not fitted.
bool is_fitted(const Platform& platform, const MemoryDescription& memory);

/// For errors: "the memories are sram (2,097,152 bytes), flash (16,777,216 bytes, read-only)".
std::string list_memories(const Platform& platform);

}  // namespace npuemu
