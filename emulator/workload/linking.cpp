// Places networks that can lie anywhere, one after another.

#include <algorithm>

#include "emulator/runtime/memory_filler.h"
#include "emulator/workload/product.h"
#include "support/integers.h"

namespace npuemu::workload {
namespace {

/// Of each buffer within a block that networks share.
constexpr uint64_t kTensorAlignment = 16;

class Linker {
 public:
  explicit Linker(Product& product) : product_(product) {}

  void link() {
    for (const auto& [memory, tally] : product_.memories) filler_.reserve(memory, tally.used_bytes());
    for (Network& network : product_.networks) network.installed.platform.windows.clear();
    // What can run on into another memory takes the room that the rest leaves.
    for (const bool runs_on : {false, true}) {
      for (Network& network : product_.networks) {
        with_place(product_.task_of(network).place, [&] { place_buffers_of(network, runs_on); });
      }
    }
    for (const Network& network : product_.networks) {
      for (const MemoryUse& use : network.installed.description.memories) {
        const Home home = home_of(network.installed.platform, PlacedPart::arena);
        product_.memories[filler_.with_room_for(use.runtime_bytes, home).name].runtime_bytes += use.runtime_bytes;
      }
    }
  }

 private:
  using Pieces = std::vector<MemoryWindow>;
  using Sharers = std::vector<const Network*>;

  void place_buffers_of(Network& network, bool runs_on) {
    Installation& installed = network.installed;
    EnumArray<PlacedPart, uint64_t, kPlacedPartNames.size()> offsets{};
    std::array<Home, kPlacedPartNames.size()> homes;
    for (size_t part = 0; part < homes.size(); ++part)
      homes[part] = home_of(installed.platform, static_cast<PlacedPart>(part));
    for (size_t index = 0; index < installed.program.buffers.size(); ++index) {
      const Buffer& buffer = installed.program.buffers[index];
      const std::optional<PlacedPart> placed_part = placed_part_of(buffer);
      if (!placed_part) continue;
      const PlacedPart part = *placed_part;
      const Home& home = homes[static_cast<size_t>(part)];
      if ((home.memories.size() > 1) != runs_on) continue;
      const Sharers sharers = sharers_of(network, part);
      // Constants are shared buffer by buffer. The rest is one block, which each network divides in its own way.
      const bool is_block = sharers.size() > 1 && part != PlacedPart::constants;
      Pieces& pieces = pieces_[{sharers.front()->task, part, is_block ? 0 : index}];
      if (pieces.empty()) {
        const Buffer room{buffer.name, is_block ? Buffer::Role::arena : buffer.role,
                          is_block ? bytes_of_block(sharers, part) : buffer.size};
        pieces = filler_.place(room, home, installed.platform.npu);
        for (const MemoryWindow& piece : pieces) {
          product_.memories[piece.memory].users[name_of_user(*sharers.front(), part)] += piece.size_bytes;
        }
      }
      if (is_block) require_same_home(network, *sharers.front(), part);
      const uint64_t offset = is_block ? offsets[part] : 0;
      offsets[part] += round_up(buffer.size, kTensorAlignment);
      if (buffer.role == Buffer::Role::host) continue;
      installed.locations[index].address = pieces.front().base_address + offset;
      installed.platform.windows.insert(installed.platform.windows.end(), pieces.begin(), pieces.end());
    }
  }

  /// A job needs the fast scratch only while it runs, so an NPU has one for all its networks.
  Sharers sharers_of(const Network& network, PlacedPart part) const {
    const auto group_of = [&](const Network& one) {
      if (part == PlacedPart::constants) return one.weights_of;
      return part == PlacedPart::arena ? product_.arena_of[one.task] : product_.task_of(one).npu;
    };
    const auto is_of_part = [&](const Buffer& buffer) { return placed_part_of(buffer) == part; };
    Sharers sharers;
    for (const Network& other : product_.networks) {
      if (group_of(other) != group_of(network) || std::ranges::none_of(other.installed.program.buffers, is_of_part))
        continue;
      if (part != PlacedPart::cache || memories_of(other, part) == memories_of(network, part))
        sharers.push_back(&other);
    }
    return sharers;
  }

  static std::string memories_of(const Network& network, PlacedPart part) {
    std::string names;
    for (const MemoryDescription* memory : home_of(network.installed.platform, part).memories) {
      names += (names.empty() ? "" : "+") + memory->name;
    }
    return names;
  }

  void require_same_home(const Network& network, const Network& first, PlacedPart part) const {
    if (memories_of(network, part) == memories_of(first, part)) return;
    fail(Status::bad_input, "its arena is in {}, so it cannot share that of {}, which is in {}",
         memories_of(network, part), product_.task_of(first).name, memories_of(first, part));
  }

  /// Variable tensors last from one inference to the next, so no other network can use their bytes.
  static uint64_t bytes_of_block(const Sharers& sharers, PlacedPart part) {
    uint64_t largest = 0, all_variables = 0;
    for (const Network* network : sharers) {
      const Program& program = network->installed.program;
      uint64_t bytes = 0, variables = 0;
      for (const Buffer& buffer : program.buffers) {
        if (placed_part_of(buffer) == part) bytes = round_up(bytes, kTensorAlignment) + buffer.size;
      }
      for (const size_t variable : program.variables) {
        const Slice& data = program.tensors[variable].data;
        if (placed_part_of(program.buffers[data.buffer]) == part) variables += data.size;
      }
      largest = std::max(largest, bytes - std::min(bytes, variables));
      all_variables += variables;
    }
    return largest + all_variables;
  }

  std::string name_of_user(const Network& first, PlacedPart part) const {
    const Task& task = product_.task_of(first);
    if (part == PlacedPart::constants) return "the constants of " + task.name;
    if (part == PlacedPart::arena) return product_.name_of_arena(product_.arena_of[first.task]);
    return "the fast scratch of " + product_.description.npus[task.npu].name;
  }

  Product& product_;
  MemoryFiller filler_;
  std::map<std::tuple<size_t, PlacedPart, size_t>, Pieces> pieces_;  ///< By the first task, the part and the buffer.
};

}  // namespace

void link_together(Product& product) { Linker(product).link(); }

}  // namespace npuemu::workload
