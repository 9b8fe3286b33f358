#include "emulator/runtime/other_places.h"

#include <algorithm>

#include "emulator/platform/homes.h"

namespace npuemu {
namespace {

/// The combinations grow with the cube of this.
constexpr size_t kMostMemories = 6;

/// A board may list further memories for firmware's sake. Their speed is not described, so they would seem ideal.
std::vector<const MemoryDescription*> memories_with_a_speed(const Platform& platform) {
  std::vector<const MemoryDescription*> found{&platform.memory_behind(Port::sram), &platform.memory_behind(Port::ext)};
  for (const MemoryDescription& memory : platform.memories) {
    const bool is_usable = memory.timing.takes_time() && memory.size_bytes != 0 && memory.reached_by != "cpu";
    if (is_usable && found.size() < kMostMemories && std::ranges::count(found, &memory) == 0) found.push_back(&memory);
  }
  return found;
}

uint64_t bytes_of_part(const Program& program, PlacedPart part) {
  constexpr std::array kRoles{Buffer::Role::constants, Buffer::Role::arena, Buffer::Role::fast_scratch};
  uint64_t bytes = 0;
  for (const Buffer& buffer : program.buffers)
    bytes += buffer.role == kRoles[static_cast<size_t>(part)] ? buffer.size : 0;
  return bytes;
}

std::vector<PlatformChange> moves_of(const Installation& installed, PlacedPart part) {
  const uint64_t bytes = bytes_of_part(installed.program, part);
  if (bytes == 0) return {};
  const std::string_view name = kPlacedPartNames[static_cast<size_t>(part)];
  const std::vector<const MemoryDescription*> home = home_of(installed.platform, part).memories;
  const std::vector<const MemoryDescription*> memories = memories_with_a_speed(installed.platform);
  const MemoryDescription& sram = *memories.front();
  std::vector<PlatformChange> moves;
  const auto add = [&](const std::string& place, const std::string& where) {
    moves.push_back({fmt::format("the {} in {}", name, where), {{fmt::format("place.{}", name), place}}});
  };
  for (const MemoryDescription* memory : memories) {
    const bool is_loaded = part == PlacedPart::constants && memory->is_writable();
    if (home != std::vector{memory}) add(memory->name, memory->name + (is_loaded ? " (copied there at start-up)" : ""));
    const bool runs_on =
        part == PlacedPart::arena && memory != &sram && sram.size_bytes != 0 && bytes > sram.size_bytes;
    if (runs_on && home != std::vector{&sram, memory}) {
      add("sram+" + memory->name,
          fmt::format("sram and then {} (if the chip maps the one after the other)", memory->name));
    }
  }
  return moves;
}

}  // namespace

std::vector<PlatformChange> other_places(const Installation& installed) {
  if (!installed.platform.memory_mode) return {};
  std::vector<PlatformChange> changes(1);
  for (const PlacedPart part : {PlacedPart::constants, PlacedPart::arena, PlacedPart::cache}) {
    const size_t without_it = changes.size();
    for (const PlatformChange& move : moves_of(installed, part)) {
      for (size_t earlier = 0; earlier < without_it; ++earlier) {
        PlatformChange both = changes[earlier];
        both.title += (both.keys.empty() ? "Put " : ", and ") + move.title;
        both.keys.push_back(move.keys.front());
        changes.push_back(std::move(both));
      }
    }
  }
  changes.erase(changes.begin());
  std::ranges::stable_sort(changes, {}, [](const PlatformChange& change) { return change.keys.size(); });
  return changes;
}

}  // namespace npuemu
