// The masters that share a platform's memories with the NPU.
#pragma once

#include "emulator/platform/platform.h"
#include "memory/shares.h"

namespace npuemu {

/// For a key "masters.NAME.KEY", adds that master if the platform lacks it. Returns whether it did.
bool add_master_of_key(Platform& platform, std::string_view key);

/// Fails if a master has no memory, or figures that contradict each other. The NPU's family must have settled.
void check_masters(const Platform& platform);

/// The memory at which masters that use this one meet the NPU. It is another for `ext`, which stands for the memory
/// behind that port, and for a board's memory of which `ext` is a window. An unknown name is an error.
const MemoryDescription& meeting_place(const Platform& platform, std::string_view memory);

/// The speed that masters share. A memory that has no rate is as fast as the NPU's port to it.
BankSettings shared_speed(const Platform& platform, const MemoryDescription& memory);

/// The NPU as one more master, which reads the memory at this rate.
MasterSettings npu_as_master(const Platform& platform, std::string_view memory, uint64_t bytes_per_second);

/// What each of these gets from its memory on this platform, while all of them are active.
std::vector<MasterShare> shares_of(const Platform& platform, std::span<const MasterSettings> masters);

}  // namespace npuemu
