#include "emulator/runtime/memory_filler.h"

#include <algorithm>

#include "support/integers.h"

namespace npuemu {

std::optional<PlacedPart> placed_part_of(const Buffer& buffer) {
  const std::optional<Buffer::Role> role = buffer.role != Buffer::Role::host ? buffer.role : buffer.lies_with;
  if (!role) return std::nullopt;
  if (role == Buffer::Role::fast_scratch) return PlacedPart::cache;
  return role == Buffer::Role::arena ? PlacedPart::arena : PlacedPart::constants;
}

void MemoryFiller::take(Address address, const Buffer& buffer, const NpuDescription& npu) {
  if (!fits_within(address, buffer.size, (Address{1} << npu.address_bits) - 1)) {
    fail(Status::bad_input, "{} ({} bytes at {:#x}) lies beyond the {}-bit addresses of {}", buffer.name, buffer.size,
         address, npu.address_bits, npu.name);
  }
  ends_[address] = address + buffer.size + kBufferAlignment;
}

Address MemoryFiller::allocate(const MemoryDescription& memory, const Buffer& buffer, const NpuDescription& npu) {
  Address& next = next_.try_emplace(memory.name, memory.base_address).first->second;
  Address address = round_up(next, kBufferAlignment);
  auto taken = ends_.upper_bound(address);
  if (taken != ends_.begin()) --taken;
  for (; taken != ends_.end() && taken->first < address + buffer.size + kBufferAlignment; ++taken) {
    address = std::max(address, round_up(taken->second, kBufferAlignment));
  }
  take(address, buffer, npu);
  next = ends_[address];
  return address;
}

/// The last memory of a home takes all that is left.
uint64_t MemoryFiller::room_in(const MemoryDescription& memory, const Home& home) {
  if (&memory == home.memories.back() || memory.size_bytes == 0) return UINT64_MAX;
  return memory.size_bytes - std::min(memory.size_bytes, used_bytes_[memory.name]);
}

std::vector<MemoryWindow> MemoryFiller::place(const Buffer& buffer, const Home& home, const NpuDescription& npu,
                                              std::optional<Address> fixed) {
  std::vector<MemoryWindow> pieces;
  Address address = 0;
  uint64_t placed = 0;
  for (const MemoryDescription* memory : home.memories) {
    const uint64_t room = room_in(*memory, home), piece = std::min(room, buffer.size - placed);
    if (room == 0) continue;
    if (buffer.role != Buffer::Role::host && placed == 0) address = fixed ? *fixed : allocate(*memory, buffer, npu);
    pieces.push_back({address + placed, piece, memory->name});
    reserve(memory->name, piece);
    placed += piece;
    if (placed == buffer.size) break;
  }
  return pieces;
}

const MemoryDescription& MemoryFiller::with_room_for(uint64_t bytes, const Home& home) {
  return **std::ranges::find_if(home.memories, [&](auto* memory) { return room_in(*memory, home) >= bytes; });
}

}  // namespace npuemu
