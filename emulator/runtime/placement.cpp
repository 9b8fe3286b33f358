#include "emulator/runtime/placement.h"

#include <algorithm>

#include "emulator/runtime/memory_filler.h"
#include "emulator/runtime/runtime_bytes.h"
#include "support/text.h"

namespace npuemu {
namespace {

/// Puts buffers into the memories of their homes, and counts what each memory holds.
class Placer {
 public:
  Placer(const Program& program, const Platform& platform, const std::map<size_t, Address>& fixed)
      : program_(program), platform_(platform), fixed_(fixed) {
    for (size_t part = 0; part < homes_.size(); ++part) homes_[part] = home_of(platform, static_cast<PlacedPart>(part));
    for (const auto& [buffer, address] : fixed) filler_.take(address, program.buffers.at(buffer), platform.npu);
    for (const Buffer& buffer : program.buffers) placement_.locations.push_back({.role = buffer.role});
  }

  Placement place() && {
    // What can run on into another memory takes the room that the rest leaves.
    for (const bool runs_on : {false, true}) {
      for (size_t index = 0; index < program_.buffers.size(); ++index) {
        const std::optional<PlacedPart> part = placed_part_of(program_.buffers[index]);
        if (part && (homes_[*part].memories.size() > 1) == runs_on) place(index, homes_[*part]);
      }
    }
    add_runtime();
    check_npu();
    list_uses();
    return std::move(placement_);
  }

 private:
  struct Use {
    uint64_t network = 0;
    uint64_t chosen = 0;  ///< Of those, the bytes that the user put there.
    uint64_t runtime = 0;
  };

  void place(size_t index, const Home& home) {
    const Buffer& buffer = program_.buffers[index];
    Location& location = placement_.locations[index];
    location.port = home.port;
    location.is_counted = true;
    const bool is_npus = buffer.role != Buffer::Role::host;
    const auto fixed = fixed_.contains(index) ? std::optional(fixed_.at(index)) : std::nullopt;
    for (const MemoryWindow& piece : filler_.place(buffer, home, platform_.npu, fixed)) {
      const MemoryDescription* memory = platform_.find_memory(piece.memory);
      if (is_npus && location.memory.empty()) location.address = piece.base_address;
      if (is_npus) placement_.windows.push_back(piece);
      location.memory += (location.memory.empty() ? "" : "+") + piece.memory;
      uses_[memory].network += piece.size_bytes;
      uses_[memory].chosen += home.is_users_choice ? piece.size_bytes : 0;
      placement_.used_bytes[memory->port == "sram" ? Port::sram : Port::ext] += piece.size_bytes;
    }
  }

  /// A bare stream has no runtime, and that of a CPU with an operating system is in the system's memory.
  void add_runtime() {
    if (program_.outputs.empty() || platform_.cpu.kernels == "tflite") return;
    const uint64_t bytes = estimate_runtime_bytes(program_);
    uses_[&filler_.with_room_for(bytes, homes_[PlacedPart::arena])].runtime = bytes;
  }

  void check_npu() {
    const NpuDescription& npu = platform_.npu;
    std::vector<Finding>& findings = placement_.findings;
    if (!platform_.is_built_with(npu.name)) {
      findings.push_back({FindingKind::other_npu, fmt::format("the network is for {}, but {} is built with {}",
                                                              npu.name, platform_.name, platform_.npus[0])});
    }
    // Only a memory mode gets this far with such a home.
    const Home& arena = homes_[PlacedPart::arena];
    if (arena.port == Port::ext && !npu.can_write_external) {
      findings.push_back({FindingKind::read_only_port,
                          "Dedicated_Sram puts the arena on ext, through which a real Ethos-U55 cannot write"});
    } else if (const MemoryDescription& memory = *arena.memories.front(); !memory.is_writable()) {
      findings.push_back({FindingKind::read_only_port,
                          fmt::format("the memory mode puts the arena in {}, which is read-only", memory.name)});
    }
  }

  void list_uses() {
    for (const MemoryDescription& memory : platform_.memories) {
      const Use use = uses_[&memory];
      const uint64_t size = memory.size_bytes;
      if (use.network + use.runtime != 0) placement_.memories.push_back({memory.name, use.network, use.runtime, size});
      if (size == 0 || use.network <= size) continue;
      placement_.findings.push_back(
          {FindingKind::does_not_fit,
           fmt::format("the network does not fit: it needs {} bytes of {}, and {} has {}", with_commas(use.network),
                       memory.name, platform_.name, with_commas(size))});
      if (use.chosen <= size) continue;
      placement_.refusal = fmt::format("cannot place {} bytes in {}; {}", with_commas(use.chosen), memory.name,
                                       list_memories(platform_));
    }
  }

  const Program& program_;
  const Platform& platform_;
  const std::map<size_t, Address>& fixed_;
  MemoryFiller filler_;
  EnumArray<PlacedPart, Home, kPlacedPartNames.size()> homes_{};
  std::map<const MemoryDescription*, Use> uses_;
  Placement placement_;
};

bool is_in_memory(const Platform& platform, Address start, uint64_t size) {
  uint64_t found = 0;
  for (const Platform::Part& part : platform.parts_in_memory({start, static_cast<int64_t>(size)}))
    found += part.run.bytes;
  return found == size;
}

/// That of the nearest memory that starts at or before the address.
Port port_at(const Platform& platform, Address address) {
  const auto distance = [&](const MemoryDescription& memory) {
    return address - (memory.base_address & ~memory.alias_mask);
  };
  return std::ranges::min_element(platform.memories, {}, distance)->is_external() ? Port::ext : Port::sram;
}

Finding outside_memories(std::string_view name, uint64_t size, Address address) {
  return {FindingKind::does_not_fit, fmt::format("{} ({} bytes at {:#x}) is not within a memory of the platform", name,
                                                 with_commas(size), address)};
}

/// The ends of runs of a buffer's bytes, by their starts.
using Spans = std::multimap<uint64_t, uint64_t>;

/// Generated code has one buffer for all its on-chip pools, of which it uses what its tensors cover.
Spans spans_in_use(const Program& program, size_t buffer, bool is_all_pools) {
  const auto lists_results = [](const auto& epoch) { return !epoch.second.results.empty(); };
  if (!is_all_pools || std::ranges::count_if(program.epochs, lists_results) < 2) {
    return {{0, program.buffers[buffer].size_without_slack()}};
  }
  Spans spans;
  for (const Tensor& tensor : program.tensors) {
    if (tensor.data.buffer == buffer) spans.emplace(tensor.data.offset, tensor.data.offset + tensor.data.size);
  }
  return spans;
}

/// How many bytes from `first` up to `last` lie in any of the spans, which count from `base`.
uint64_t bytes_covered(const Spans& spans, Address base, Address first = 0, Address last = UINT64_MAX) {
  uint64_t covered = 0, reached = first;
  for (const auto& [start, end] : spans) {
    const Address from = std::clamp(base + start, reached, last);
    reached = std::clamp(base + end, reached, last);
    covered += reached - from;
  }
  return covered;
}

/// Adds a buffer at a fixed address to the use of each memory that it lies in.
void count_in_memories(const Platform& platform, const Spans& spans, Location& location, std::vector<MemoryUse>& uses) {
  for (size_t index = 0; index < uses.size(); ++index) {
    const MemoryDescription& memory = platform.memories[index];
    uint64_t bytes = 0;
    for (const Address base : std::set{memory.base_address, memory.base_address ^ memory.alias_mask}) {
      bytes += bytes_covered(spans, location.address, base, base + memory.size_bytes);
    }
    uses[index].network_bytes += bytes;
    if (bytes != 0) location.memory += (location.memory.empty() ? "" : "+") + memory.name;
  }
}

Placement locate_buffers(const Program& program, const Platform& platform) {
  Placement placement;
  for (const MemoryDescription& memory : platform.memories) {
    placement.memories.push_back({.name = memory.name, .size_bytes = memory.size_bytes});
  }
  for (const Buffer& buffer : program.buffers) {
    Location& location = placement.locations.emplace_back(Location{.role = buffer.role});
    if (buffer.role == Buffer::Role::host) continue;
    location.address = buffer.address.value();
    location.port = port_at(platform, location.address);
    if (buffer.role == Buffer::Role::commands) continue;
    const uint64_t size = buffer.size_without_slack();
    const bool is_all_pools = location.port == Port::sram && !program.guest;
    const Spans spans = spans_in_use(program, placement.locations.size() - 1, is_all_pools);
    placement.used_bytes[location.port] += bytes_covered(spans, 0);
    count_in_memories(platform, spans, location, placement.memories);
    const std::vector<Platform::Part> parts = platform.parts_in_memory({location.address, static_cast<int64_t>(size)});
    if (program.guest && buffer.role == Buffer::Role::arena &&
        !std::ranges::all_of(parts, &Platform::Part::is_writable)) {
      placement.refusal = fmt::format("{} at {:#x} must be written, but {} is read-only", buffer.name, location.address,
                                      location.memory);
    }
    if (!is_all_pools && !is_in_memory(platform, location.address, size)) {
      placement.findings.push_back(outside_memories(buffer.name, size, location.address));
    }
  }
  std::erase_if(placement.memories, [](const MemoryUse& use) { return use.network_bytes == 0; });
  // A network may leave its pools partly empty, so on the chip it is the tensors that must fit.
  for (const Tensor& tensor : program.tensors) {
    const Location& location = placement.locations[tensor.data.buffer];
    const Address address = location.address + tensor.data.offset;
    if (program.guest || location.role == Buffer::Role::host || location.port != Port::sram) continue;
    if (is_in_memory(platform, address, tensor.data.size)) continue;
    placement.findings.push_back(
        outside_memories(tensor.name.empty() ? "a tensor" : tensor.name, tensor.data.size, address));
    break;
  }
  return placement;
}

}  // namespace

std::vector<Run> runs_in_use(const Program& program, size_t buffer, const Location& location) {
  std::vector<Run> runs;
  for (const auto& [start, end] : spans_in_use(program, buffer, location.port == Port::sram && !program.guest)) {
    runs.push_back({location.address + start, static_cast<int64_t>(end - start)});
  }
  return runs;
}

Placement place_buffers(const Program& program, const Platform& platform, const std::map<size_t, Address>& fixed) {
  return platform.memory_mode ? Placer(program, platform, fixed).place() : locate_buffers(program, platform);
}

}  // namespace npuemu
