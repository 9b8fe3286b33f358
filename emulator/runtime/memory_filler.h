// Hands out the room in a platform's memories, to the buffers of one program or of several.
#pragma once

#include "emulator/platform/homes.h"
#include "emulator/runtime/placement.h"

namespace npuemu {

/// Also the least gap between buffers, so that an overrun faults and does not reach a neighbour.
inline constexpr uint64_t kBufferAlignment = 256;

/// The part of a network that the buffer is placed with; none if it takes no room.
std::optional<PlacedPart> placed_part_of(const Buffer& buffer);

/// Fills each memory upwards from its start. It knows memories by their names.
class MemoryFiller {
 public:
  /// Keeps other buffers clear of one that must lie at this address.
  void take(Address address, const Buffer& buffer, const NpuDescription& npu);
  /// Counts bytes that need no address.
  void reserve(const std::string& memory, uint64_t bytes) { used_bytes_[memory] += bytes; }

  /// Returns the piece of it in each memory that it reaches; there is at least one. A host buffer gets no address.
  std::vector<MemoryWindow> place(const Buffer& buffer, const Home& home, const NpuDescription& npu,
                                  std::optional<Address> fixed = std::nullopt);
  /// The first memory of the home that has room for so many bytes, or else its last.
  const MemoryDescription& with_room_for(uint64_t bytes, const Home& home);

 private:
  uint64_t room_in(const MemoryDescription& memory, const Home& home);
  Address allocate(const MemoryDescription& memory, const Buffer& buffer, const NpuDescription& npu);

  std::map<std::string, uint64_t> used_bytes_;
  std::map<std::string, Address> next_;
  std::map<Address, Address> ends_;
};

}  // namespace npuemu
