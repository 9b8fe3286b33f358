#include "emulator/platform/homes.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace npuemu {
namespace {

Port port_by_mode(PlacedPart part, MemoryMode mode) {
  if (mode == MemoryMode::sram_only || part == PlacedPart::cache) return Port::sram;
  return part == PlacedPart::arena && mode == MemoryMode::shared_sram ? Port::sram : Port::ext;
}

}  // namespace

bool is_fitted(const Platform& platform, const MemoryDescription& memory) {
  return memory.size_bytes != 0 || (platform.memory_mode && (&memory == &platform.memory_behind(Port::sram) ||
                                                             &memory == &platform.memory_behind(Port::ext)));
}

std::string list_memories(const Platform& platform) {
  std::string text;
  for (const MemoryDescription& memory : platform.memories) {
    if (!is_fitted(platform, memory) || memory.reached_by == "cpu") continue;
    text += fmt::format("{}{} ({}{})", text.empty() ? "" : ", ", memory.name,
                        memory.size_bytes == 0 ? "any size" : with_commas(memory.size_bytes) + " bytes",
                        memory.is_writable() ? "" : ", read-only");
  }
  return "the memories are " + text;
}

Home home_of(const Platform& platform, PlacedPart part) {
  const std::string_view part_name = kPlacedPartNames[static_cast<size_t>(part)], place = platform.places[part];
  if (place.empty()) {
    Port port = port_by_mode(part, platform.memory_mode.value_or(MemoryMode::shared_sram));
    // Dedicated_Sram is meant for a DRAM. On a chip that has a flash there, firmware can only keep the arena in SRAM.
    if (part != PlacedPart::constants && !platform.memory_behind(port).is_writable()) port = Port::sram;
    return {{&platform.memory_behind(port)}, port};
  }
  const auto refuse = [&](const std::string& why) {
    fail(Status::bad_input, "cannot place {}={}: {}; {}", part_name, place, why, list_memories(platform));
  };

  Home home{.is_users_choice = platform.users_keys.contains(fmt::format("place.{}", part_name))};
  const bool is_written = part != PlacedPart::constants;
  for (size_t start = 0; start <= place.size();) {
    const size_t end = std::min(place.find('+', start), place.size());
    const std::string_view name = trim(place.substr(start, end - start));
    start = end + 1;
    const MemoryDescription* memory = name == "ext" ? &platform.memory_behind(Port::ext) : platform.find_memory(name);
    if (memory == nullptr || !is_fitted(platform, *memory)) refuse(fmt::format("there is no memory '{}'", name));
    if (memory->reached_by == "cpu") refuse(fmt::format("the NPU does not reach {}", name));
    if (is_written && !memory->is_writable()) refuse(fmt::format("{} is read-only", name));
    if (std::ranges::count(home.memories, memory) != 0) refuse(fmt::format("{} is named twice", name));
    home.memories.push_back(memory);
  }

  // A buffer has one base pointer, and so one port.
  const auto reaches_all = [&](Port port) {
    return std::ranges::all_of(home.memories, [&](const MemoryDescription* memory) {
      return memory->port == "both" || memory->port == name_of(port);
    });
  };
  if (reaches_all(Port::ext) && (!is_written || platform.npu.can_write_external)) {
    home.port = Port::ext;
  } else if (!reaches_all(Port::sram)) {
    refuse(reaches_all(Port::ext) ? fmt::format("{} cannot write through the port ext", platform.npu.name)
                                  : "no one port reaches them all");
  }
  return home;
}

}  // namespace npuemu
