// The `platforms` command.

#include "emulator/cli/commands.h"
#include "emulator/cli/console.h"
#include "support/text.h"
#include "traces/figures_text.h"
#include "traces/table.h"

namespace npuemu::cli {
namespace {

std::string preset_table() {
  Table table({"name", "NPU", ">MHz", "memory mode", "description"});
  std::string boards;
  for (const Preset& preset : presets()) {
    if (preset.is_board) {
      boards.append(boards.empty() ? "" : ", ").append(preset.name);
      continue;
    }
    const Platform platform = platform_for({.name_or_file = std::string(preset.name)});
    table.add({platform.name, platform.npus.at(0), std::to_string(platform.clock_hz / 1'000'000),
               std::string(platform.memory_mode ? name_of(*platform.memory_mode) : "-"), platform.description});
  }
  return fmt::format(
      "{}\nA board's name stands for its preset that fits the NPU: {}.\n"
      "'npuemu platforms NAME' shows a platform's keys and where their values come from.\n",
      table.text(), boards);
}

bool is_address(std::string_view key) {
  return key.ends_with("address") || key.ends_with("mask") || key.ends_with("table");
}

std::string key_table(const Platform& platform) {
  // A board has many devices, with long values, so they come last and have columns of their own.
  Table table({"key", ">value", "meaning", "origin"}), devices({"key", "value", "meaning", "origin"});
  for (const Setting& setting : list_settings(platform, platform.has_board())) {
    const auto* number = std::get_if<uint64_t>(&setting.value);
    const std::string value = number == nullptr         ? std::get<std::string>(setting.value)
                              : is_address(setting.key) ? fmt::format("{:#x}", *number)
                                                        : std::to_string(*number);
    const std::string group = setting.key.substr(0, setting.key.find('.'));
    const bool is_of_device =
        group != "npu" && std::ranges::count(platform.peripherals, group, &PeripheralDescription::name) != 0;
    (is_of_device ? devices : table).add({setting.key, value, std::string(setting.meaning), setting.origin});
  }
  const std::string title = fmt::format("{} with {}{}{}", platform.name, platform.npu.name,
                                        platform.description.empty() ? "" : ": ", platform.description);
  return printable(title) + "\n\n" + table.text() + (platform.peripherals.size() > 1 ? "\n" + devices.text() : "");
}

}  // namespace

void show_platforms(const Options& options) {
  const bool names_one = !options.platform.name_or_file.empty() || !options.npu.empty();
  const PlatformChoice& choice = options.platform;
  if (!names_one && !(choice.overrides.empty() && choice.memory_mode.empty() && choice.system_config.empty() &&
                      options.figures.empty())) {
    fail(Status::bad_input, "name the platform that the options are for");
  }
  if (!names_one) return print(preset_table());
  const Platform platform = platform_for(options.platform, options.npu);
  const std::shared_ptr<const Figures> figures = requested_figures(options, platform);
  print(key_table(platform) + (figures ? "\n" + chip_text(*figures) : ""));
}

}  // namespace npuemu::cli
