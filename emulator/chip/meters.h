#pragma once

#include <memory>
#include <set>

#include "dma/memory_meter.h"
#include "emulator/chip/npu_block.h"

namespace npuemu {

/// For an NPU's AXI interface, if the observer wants each memory's bytes.
inline std::unique_ptr<MemoryMeter> meter_for(const NpuWiring& wiring) {
  if (!wiring.observer.wants_moved_bytes) return nullptr;
  const Platform& platform = wiring.platform;
  const auto index_of = [&](const MemoryDescription* memory) {
    return static_cast<size_t>(memory - platform.memories.data());
  };
  auto meter = std::make_unique<MemoryMeter>(MemoryMeter{platform.memories.size(), platform.npu.beat_bytes});
  for (const auto& [base, size, name] : platform.windows) {
    meter->windows.push_back({base, size, index_of(platform.find_memory(name))});
  }
  if (!platform.npu.routes_by_address) {
    for (const Port port : {Port::sram, Port::ext}) meter->elsewhere[port] = index_of(&platform.memory_behind(port));
    return meter;
  }
  for (const MemoryDescription& memory : platform.memories) {
    for (const Address base : std::set{memory.base_address, memory.base_address ^ memory.alias_mask}) {
      meter->windows.push_back({base, memory.size_bytes, index_of(&memory)});
    }
  }
  return meter;
}

}  // namespace npuemu
