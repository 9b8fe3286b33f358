#include "emulator/platform/masters.h"

#include <algorithm>
#include <cmath>

#include "emulator/platform/homes.h"
#include "emulator/platform/npu_family.h"
#include "support/error.h"

namespace npuemu {
namespace {

constexpr size_t kMaxMasters = 64;

void check_master(const Platform& platform, const MasterSettings& master) {
  const std::string name = "masters." + master.name;
  if (master.memory.empty()) fail(Status::bad_input, "{}.memory is not set; {}", name, list_memories(platform));
  const MemoryDescription& memory =
      *with_place(name + ".memory", [&] { return &meeting_place(platform, master.memory); });
  if (master.writes() && !memory.is_writable()) {
    fail(Status::bad_input, "{}.direction is write, but {} is read-only", name, memory.name);
  }
  if ((master.period_ns == 0) != (master.active_ns == 0) || master.active_ns > master.period_ns) {
    fail(Status::bad_input, "{0}.active_ns is {1} and {0}.period_ns is {2}, but the first must be a part of the second",
         name, master.active_ns, master.period_ns);
  }
}

}  // namespace

bool add_master_of_key(Platform& platform, std::string_view key) {
  constexpr std::string_view kGroup = "masters.";
  const size_t end = key.find('.', kGroup.size());
  if (!key.starts_with(kGroup) || end == std::string_view::npos) return false;
  const std::string name(key.substr(kGroup.size(), end - kGroup.size()));
  if (std::ranges::count(platform.masters, name, &MasterSettings::name) != 0) return false;
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    fail(Status::bad_input, "{}: a master is named with letters, digits and _", key);
  }
  if (platform.masters.size() >= kMaxMasters) fail(Status::limit_reached, "masters pass the limit of {}", kMaxMasters);
  platform.masters.push_back({.name = name});
  return true;
}

void check_masters(const Platform& platform) {
  for (const MasterSettings& master : platform.masters) check_master(platform, master);
}

const MemoryDescription& meeting_place(const Platform& platform, std::string_view memory) {
  const MemoryDescription* const ext = platform.memory_mode ? &platform.memory_behind(Port::ext) : nullptr;
  const MemoryDescription* const named = memory == "ext" && ext != nullptr ? ext : platform.find_memory(memory);
  if (named == nullptr || !is_fitted(platform, *named)) {
    fail(Status::bad_input, "there is no memory '{}'; {}", memory, list_memories(platform));
  }
  return ext != nullptr && ext->name == "ext" && !named->timing.takes_time() && named->is_external() &&
                 named->holds(ext->base_address)
             ? *ext
             : *named;
}

BankSettings shared_speed(const Platform& platform, const MemoryDescription& memory) {
  BankSettings speed = memory.timing;
  if (speed.bytes_per_second != 0) return speed;
  const double per_cycle =
      platform.family->bus_bytes_per_cycle(platform, memory.port == "sram" ? Port::sram : Port::ext);
  speed.bytes_per_second = std::max(1LL, std::llround(per_cycle * static_cast<double>(platform.clock_hz)));
  return speed;
}

MasterSettings npu_as_master(const Platform& platform, std::string_view memory, uint64_t bytes_per_second) {
  // Assumed: what fills a weight buffer of an Ethos-U, or one stream engine's limit.
  constexpr int kPendingBursts = 16;
  return {.name = "npu",
          .memory = std::string(memory),
          .bytes_per_second = bytes_per_second,
          .priority = platform.interconnect.npu_priority,
          .weight = platform.interconnect.npu_weight,
          .max_pending = kPendingBursts};
}

std::vector<MasterShare> shares_of(const Platform& platform, std::span<const MasterSettings> masters) {
  std::vector<MasterShare> shares(masters.size());
  for (const MemoryDescription& memory : platform.memories) {
    std::vector<size_t> places;
    std::vector<MasterSettings> users;
    for (size_t n = 0; n < masters.size(); ++n) {
      if (&meeting_place(platform, masters[n].memory) != &memory) continue;
      places.push_back(n);
      users.push_back(masters[n]);
    }
    if (users.empty()) continue;
    const auto theirs = share_memory(shared_speed(platform, memory), platform.interconnect.arbitration, users);
    for (size_t n = 0; n < places.size(); ++n) shares[places[n]] = theirs[n];
  }
  return shares;
}

}  // namespace npuemu
