// Fits a program to a platform: its memory mode, its addresses and its layers.
#pragma once

#include <map>
#include <vector>

#include "emulator/monitor/layer_plan.h"
#include "emulator/operators/host_operators.h"
#include "emulator/runtime/memory_mode.h"
#include "emulator/runtime/placement.h"

namespace npuemu {

/// For one inference of a relocatable binary.
inline constexpr uint64_t kDefaultMaxInstructions = 4'000'000'000;

struct InstallOptions {
  const DebugDatabase* debug_database = nullptr;
  std::map<size_t, Address> addresses;  ///< For buffers that must lie at a given place.
  uint64_t max_instructions = kDefaultMaxInstructions;
  LayerNames layer_names;
  bool checks_memory = false;
  std::vector<VelaSummary> summaries;
  std::shared_ptr<const Figures> figures;  ///< Resolved for the same platform.
};

/// All that is settled about a program on a platform before anything runs.
struct Installation {
  Program program;  ///< Its buffers hold all their bytes.
  Platform platform;
  std::vector<Location> locations;  ///< For each buffer.
  LayerPlan plan;
  RunDescription description;
  uint64_t max_instructions = kDefaultMaxInstructions;
  bool checks_memory = false;
  std::vector<Slice> blank;  ///< What the file gives no value.
  std::map<size_t, Address> fixed_addresses;
  CustomOperators operators;
};

/// Chooses the memory mode, places the buffers and finds the layers, for which it runs the set-up code of a relocatable
/// binary. The platform must be for the program's NPU.
Installation install(Program program, Platform platform, const InstallOptions& options = {});

}  // namespace npuemu
