#include "emulator/platform/presets.h"

#include <algorithm>

#include "emulator/platform/key_effects.h"
#include "emulator/platform/masters.h"
#include "emulator/platform/platform_files.h"
#include "support/files.h"
#include "support/text.h"

namespace npuemu {
namespace {

constexpr uint64_t kMaxPlatformFileBytes = 1 << 20;

constexpr Preset kPresets[] = {
#include "platforms.inc"
};

/// JSON starts with a brace or a comment, whatever else it mentions.
bool is_vela_ini(std::string_view text) {
  if (trim(text).starts_with('{') || trim(text).starts_with('/')) return false;
  return lower_case(text).find("[system_config.") != std::string::npos;
}

/// Returns whether the file settled the chosen memory mode.
bool apply_file(Platform& platform, const PlatformChoice& choice) {
  const std::filesystem::path path = choice.name_or_file;
  if (std::error_code ignored; !path.has_extension() && !path.has_parent_path() && !exists(path, ignored)) {
    std::string names;
    for (const Preset& preset : kPresets) names.append(preset.name).append(", ");
    fail(Status::bad_input, "unknown platform '{}'; choose from {}or give a file", choice.name_or_file, names);
  }
  const Bytes file = read_file(path, kMaxPlatformFileBytes);
  return with_place(path.string(), [&] {
    const std::string_view text = decode_text(file);
    platform.name = path.stem();
    if (is_vela_ini(text)) return apply_vela_ini(platform, text, choice);
    if (lower_case(path.extension().string()) == ".ini") fail(Status::bad_input, "it has no [System_Config.NAME]");
    (is_mpool(text) ? apply_mpool : apply_json)(platform, text, path.filename().string());
    return false;
  });
}

/// The NPU's default if that is on this board, else the one that is named after the NPU's generation, else the board.
const Preset& preset_on(const Preset& board, const Platform& platform) {
  const Preset* found = &board;
  for (const Preset& preset : kPresets) {
    if (preset.is_board || !preset.name.starts_with(board.name)) continue;
    if (preset.name == platform.family->default_preset(platform.npu.name)) return preset;
    if (platform.npu.name.find(preset.name.substr(board.name.size())) != std::string::npos) found = &preset;
  }
  return *found;
}

void check_cache(const CacheSettings& cache) {
  require_power_of_two("cache.size_bytes", std::max(cache.size_bytes, 1));
  require_power_of_two("cache.line_bytes", cache.line_bytes);
  require_power_of_two("cache.ways", cache.ways);
  if (cache.size_bytes != 0 && cache.size_bytes < cache.line_bytes * cache.ways) {
    fail(Status::bad_input, "cache.size_bytes is {}, which is less than a line in each way", cache.size_bytes);
  }
}

void apply_overrides(Platform& platform, const PlatformChoice& choice, bool file_has_mode) {
  if (!choice.memory_mode.empty()) {
    if (!file_has_mode) Keys(platform).set("memory_mode", choice.memory_mode, kSetByUser);
    platform.memory_mode_is_fixed = true;
  }
  for (const std::string_view setting : choice.overrides) {
    const size_t equals = setting.find('=');
    if (equals == std::string_view::npos) fail(Status::bad_input, "the setting '{}' is not KEY=VALUE", setting);
    Keys(platform).set(setting.substr(0, equals), setting.substr(equals + 1), kSetByUser);
    platform.memory_mode_is_fixed |= lower_case(trim(setting.substr(0, equals))) == "memory_mode";
  }
}

}  // namespace

std::span<const Preset> presets() { return kPresets; }

const Preset* find_preset(std::string_view name) {
  const auto* const preset = std::ranges::find(kPresets, lower_case(name), &Preset::name);
  return preset == std::end(kPresets) ? nullptr : preset;
}

void apply_preset(Platform& platform, const Preset& preset) {
  if (platform.preset != preset.name) with_place(preset.name, [&] { apply_json(platform, preset.json, ""); });
  platform.preset = preset.name;
  platform.users_keys.clear();
  if (preset.is_board) platform.board = preset.name;
}

void fail_other_family(const Platform& platform, std::string_view meant_for) {
  throw Error(Status::bad_input,
              fmt::format("this platform is for {}, but the NPU is {}", meant_for, platform.npu.name),
              FindingKind::other_npu);
}

void finish_platform(Platform& platform, const PlatformChoice& choice, bool file_has_mode) {
  apply_overrides(platform, choice, file_has_mode);
  with_place(platform.name, [&] {
    check_cache(platform.cache);
    platform.family->settle(platform);
    std::ranges::for_each(platform.memories, check_speed);
    check_masters(platform);
    refuse_keys_without_effect(platform, PlatformUse::any);
  });
}

Platform resolve_platform(const PlatformChoice& choice, const NpuFamily& family, std::string_view npu) {
  Platform platform{.name = "ideal memory", .family = &family};
  family.set_up(platform, npu);
  const bool is_default = choice.name_or_file.empty();
  bool file_has_mode = false;
  if (const Preset* preset = find_preset(is_default ? family.default_preset(platform.npu.name) : choice.name_or_file)) {
    apply_preset(platform, preset->is_board ? preset_on(*preset, platform) : *preset);
    platform.name = platform.preset;
  } else if (!is_default) {
    file_has_mode = apply_file(platform, choice);
  }
  if (!choice.system_config.empty() && !platform.name.starts_with("System_Config.")) {
    fail(Status::bad_input, "a system configuration is a section of a Vela .ini, but the platform is {}",
         platform.name);
  }
  finish_platform(platform, choice, file_has_mode);
  return platform;
}

}  // namespace npuemu
