// From the name or file that a user gives to a whole platform.
#pragma once

#include <span>

#include "emulator/platform/npu_family.h"

namespace npuemu {

/// A file of models/platforms, built into the library.
struct Preset {
  std::string_view name;
  std::string_view json;
  bool is_board = false;  ///< It leaves the NPU's timing to the presets that are based on it.
};

std::span<const Preset> presets();
/// Letter case is ignored. Null if there is none.
const Preset* find_preset(std::string_view name);

/// A platform as a user asks for it.
struct PlatformChoice {
  std::string name_or_file;            ///< Empty for the NPU's default.
  std::string system_config;           ///< A section of a Vela .ini; may be empty if it has only one.
  std::string memory_mode;             ///< One of the three, or a section of that .ini; empty to leave it open.
  std::vector<std::string> overrides;  ///< Each "KEY=VALUE".
};

/// A board's name stands for the preset that has this NPU on it. A platform for another family is an error of the kind
/// FindingKind::other_npu.
Platform resolve_platform(const PlatformChoice& choice, const NpuFamily& family, std::string_view npu);

}  // namespace npuemu
