// A workload made real: its networks loaded, and placed together in the memories of its chip.
#pragma once

#include "emulator/workload/description.h"
#include "traces/figures.h"

namespace npuemu::workload {

/// A finding, about one task or about none.
struct Note {
  std::string task;
  std::string kind;
  std::string message;
};

struct MemoryTally {
  std::map<std::string, uint64_t> users;  ///< Bytes, by who takes them.
  uint64_t runtime_bytes = 0;             ///< An estimate, which does not decide whether they fit.

  uint64_t used_bytes() const {
    uint64_t sum = 0;
    for (const auto& user : users) sum += user.second;
    return sum;
  }
  bool fits_in(const MemoryDescription& memory) const {
    return memory.size_bytes == 0 || used_bytes() <= memory.size_bytes;
  }
};

struct Network {
  size_t task = 0;
  Installation installed;
  size_t weights_of = 0;  ///< The first network of the same file, whose copy of the constants it uses.
};

struct Product {
  Description description;
  std::vector<Platform> platforms;  ///< For each NPU, without masters.
  /// The first of those, with the memories of all and with the streams as its masters.
  Platform chip;
  std::vector<Figures> figures;  ///< For each NPU. Without a file of them, they give nothing.
  std::vector<Network> networks;
  std::vector<size_t> arena_of;  ///< For each task, the first task that has the same arena.
  std::map<std::string, MemoryTally> memories;
  Strings misfits;  ///< Why it does not fit.
  std::vector<Note> findings;
  Paths files_read;

  const Task& task_of(const Network& network) const { return description.tasks[network.task]; }
  /// Null for a task of the CPU alone.
  const Network* network_of(size_t task) const;
  /// For people: "the arena of detect and classify".
  std::string name_of_arena(size_t first_task) const;
};

Product assemble(Description description);

// The two ways to lay networks out. Each adds to the product's memories, misfits and findings.

/// Gives addresses to networks that can lie anywhere, as a linker would.
void link_together(Product& product);
/// For networks that were compiled for fixed addresses. Those whose tensors overlap come to share an arena.
void overlay(Product& product);

}  // namespace npuemu::workload
