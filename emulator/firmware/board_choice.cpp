#include "emulator/firmware/board_choice.h"

#include <fmt/format.h>

#include "emulator/platform/key_effects.h"
#include "emulator/platform/platform_files.h"
#include "support/text.h"

namespace npuemu::firmware {
namespace {

std::string full_name(std::string_view board) {
  const std::string word = lower_case(board);
  const Preset* preset = find_preset("corstone-" + word.substr(word.starts_with("sse-") ? 4 : 0));
  return std::string(preset != nullptr ? preset->name : board);
}

/// A board by itself is as it comes out of reset: its timing adapters add no delay until firmware sets them.
Platform platform_at_reset(PlatformChoice choice, std::string_view npu) {
  const Preset* preset = find_preset(choice.name_or_file);
  if (!choice.name_or_file.empty() && (preset == nullptr || !preset->is_board)) return platform_for(choice, npu);
  for (const std::string_view port : kPortNames) {
    for (const char* key : {"read_latency_cycles", "write_latency_cycles", "max_reads", "max_writes", "bandwidth_cap",
                            "pulse_on_cycles", "pulse_off_cycles"}) {
      choice.overrides.insert(choice.overrides.begin(), fmt::format("{}.{}=0", port, key));
    }
  }
  Platform platform = platform_for(choice, npu);
  platform.name = platform.board;
  return platform;
}

void require_npu(const Platform& platform, std::string_view npu) {
  if (platform.is_built_with(npu)) return;
  fail(Status::bad_input, "{} is built with {}; it is not built with {}", platform.name,
       fmt::to_string(fmt::join(platform.npus, " or ")), npu);
}

/// There is one such chip, whose devices every platform gets that has none.
Platform as_stm32n6(Platform platform, const PlatformChoice& choice, const std::string& board) {
  if (!board.empty() && !platform_for({board}).npu.routes_by_address) {
    fail(Status::bad_input, "the platform {} is an STM32N6, but --board is {}", platform.name, board);
  }
  const std::string accuracy = platform.accuracy, description = platform.description;
  if (!platform.has_board()) apply_json(platform, find_preset("stm32n657")->json, "");
  platform.accuracy = accuracy;
  platform.description = description;
  finish_platform(platform, choice);
  return platform;
}

Platform platform_with_board(PlatformChoice choice, std::string_view board, std::string_view npu) {
  const std::string board_name = full_name(board);
  if (choice.name_or_file.empty()) choice.name_or_file = board_name;
  if (Platform named = platform_for({choice.name_or_file, choice.system_config}, npu); named.npu.routes_by_address) {
    return as_stm32n6(std::move(named), choice, board_name);
  }
  Platform platform = platform_at_reset(choice, npu);
  require_npu(platform, platform.npu.name);
  const bool has_board = platform.has_board();
  if (has_board && platform.cpu.model == "none") {
    fail(Status::bad_input, "{} has peripherals but no cpu.model, which a board needs", platform.name);
  }
  if (has_board && platform.cpu.model == "cortex-a55") {
    fail(Status::not_modelled, "{}: firmware runs only on a Cortex-M55 or M85", platform.name);
  }
  if (has_board && (board.empty() || choice.name_or_file == board_name)) return platform;

  // With no NPU named by the user or the platform, the board has its own.
  const bool is_open = npu.empty() && platform.npus.empty() && platform.default_npu.empty();
  if (is_open && !board.empty()) platform = platform_for(choice, platform_for({board_name}).npu.name);
  const Platform lender = platform_at_reset({choice.name_or_file == board_name ? "" : board_name}, platform.npu.name);
  if (has_board && (platform.board.empty() || platform.board != lender.board)) {
    fail(Status::bad_input, "the platform {} is a {}, but --board is {}", platform.name,
         platform.board.empty() ? "board of its own" : platform.board, board_name);
  }
  if (has_board) return platform;
  if (!lender.has_board()) fail(Status::bad_input, "{} has no peripherals, so it is no board", lender.name);
  require_npu(lender, platform.npu.name);
  const uint64_t cpu_clock_hz = platform.cpu.clock_hz;
  platform.cpu = lender.cpu;
  if (cpu_clock_hz != 0) platform.cpu.clock_hz = cpu_clock_hz;
  // The board's memories are as fast as those that the platform has behind the same ports.
  std::vector<MemoryDescription> memories = lender.memories;
  for (MemoryDescription& memory : memories) {
    if (memory.kind == "tcm" || memory.timing.takes_time()) continue;
    memory.timing = platform.memory_behind(memory.is_external() ? Port::ext : Port::sram).timing;
  }
  platform.memories = std::move(memories);
  platform.ext_memory = lender.ext_memory;
  platform.places = lender.places;
  platform.peripherals = lender.peripherals;
  return platform;
}

}  // namespace

Platform choose_board(PlatformChoice choice, std::string_view board, std::string_view npu) {
  Platform platform = platform_with_board(std::move(choice), board, npu);
  refuse_keys_without_effect(platform, PlatformUse::firmware);
  return platform;
}

}  // namespace npuemu::firmware
