#include "emulator/runtime/cpu_contention.h"

#include <cmath>

#include "emulator/platform/masters.h"
#include "support/error.h"

namespace npuemu {
namespace {

/// Null for a tensor that has no place. One that runs on into a second memory counts in its first.
const MemoryDescription* memory_holding(const Slice& data, const Installation& installed) {
  const Platform& platform = installed.platform;
  const Location& location = installed.locations[data.buffer];
  if (location.memory.empty()) return nullptr;
  if (platform.memory_mode) return platform.find_memory(location.memory.substr(0, location.memory.find('+')));
  const Address address = location.address + data.offset;
  const auto found = std::ranges::find_if(platform.memories, [&](const MemoryDescription& memory) {
    return memory.holds(address) || memory.holds(platform.alias_of(address));
  });
  return found == platform.memories.end() ? nullptr : &*found;
}

/// It is not known when the operator runs, so each master is spread evenly over its period.
std::vector<MasterSettings> rivals_of_cpu(const Platform& platform) {
  std::vector<MasterSettings> rivals;
  for (MasterSettings master : platform.masters) {
    if (master.name == "cpu") continue;
    if (master.duty() < 1) {
      const uint64_t most = shared_speed(platform, meeting_place(platform, master.memory)).bytes_per_second;
      master.bytes_per_second = std::llround(master.duty() * std::min(master.bytes_per_second, most));
    }
    rivals.push_back(std::move(master));
  }
  return rivals;
}

double seconds_lost_per_byte(const Platform& platform, const MemoryDescription& memory) {
  // Assumed: it fills one line of its cache at a time, and has the NPU's place in the arbitration.
  MasterSettings cpu = npu_as_master(platform, memory.name, MasterSettings::kSaturating);
  cpu.burst_bytes = 32;
  cpu.max_pending = 1;
  std::vector<MasterSettings> masters = rivals_of_cpu(platform);
  masters.push_back(cpu);
  const MasterShare shared = shares_of(platform, masters).back(), alone = shares_of(platform, {&cpu, 1}).back();
  if (shared.is_starved) {
    fail(Status::bad_input,
         "the CPU's operators are starved of {}: all of it goes to masters whose priority is above "
         "interconnect.npu_priority",
         memory.name);
  }
  return std::max(0.0, 1 / shared.bytes_per_second - 1 / alone.bytes_per_second);
}

}  // namespace

uint64_t contention_cycles(const HostOperation& operation, const Installation& installed) {
  const Platform& platform = installed.platform;
  if (platform.masters.empty()) return 0;
  std::map<const MemoryDescription*, uint64_t> bytes;
  const auto add = [&](size_t tensor) {
    const Slice& data = installed.program.tensors[tensor].data;
    if (const MemoryDescription* memory = memory_holding(data, installed)) bytes[memory] += data.size;
  };
  for (const std::optional<size_t>& input : operation.inputs) {
    if (input) add(*input);
  }
  std::ranges::for_each(operation.outputs, add);

  double seconds = 0;
  for (const auto& [memory, size] : bytes)
    seconds += static_cast<double>(size) * seconds_lost_per_byte(platform, *memory);
  constexpr double kMostCycles = 0x1p48;
  return std::llround(std::min(kMostCycles, seconds * static_cast<double>(platform.cpu_clock_hz())));
}

}  // namespace npuemu
