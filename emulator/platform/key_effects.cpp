#include "emulator/platform/key_effects.h"

#include <algorithm>

#include "emulator/platform/homes.h"
#include "emulator/platform/npu_family.h"
#include "support/error.h"

namespace npuemu {
namespace {

/// A key is "GROUP.NAME". A master's group has a dot of its own.
struct KeyParts {
  explicit KeyParts(std::string_view key)
      : group(key.substr(0, key.rfind('.'))), name(key.substr(key.rfind('.') + 1)) {}

  bool is(std::initializer_list<std::string_view> names) const { return std::ranges::count(names, name) != 0; }
  bool is_of_masters() const {
    return group.starts_with("masters.") ||
           (group == "interconnect" && is({"arbitration", "npu_priority", "npu_weight"}));
  }
  bool is_speed() const {
    return !is_of_masters() && is({"bytes_per_second", "write_bytes_per_second", "latency_ns", "command_ns", "seek_ns",
                                   "word_bytes", "row_ns", "row_bytes", "row_banks", "refresh_ns",
                                   "refresh_interval_ns", "bytes_per_kilocycle", "latency_cycles", "seek_cycles"});
  }

  std::string_view group;
  std::string_view name;
};

bool is_set_by_user(const Platform& platform, std::string_view key) {
  const auto origin = platform.origins.find(key);
  return origin != platform.origins.end() && origin->second == kSetByUser;
}

[[noreturn]] void refuse(std::string_view key, std::string_view reason) {
  fail(Status::bad_input, "{} can have no effect: {}", key, reason);
}

const MemoryDescription* memory_of(const Platform& platform, const KeyParts& key) {
  return key.group == "ext" && platform.memory_mode ? &platform.memory_behind(Port::ext)
                                                    : platform.find_memory(key.group);
}

std::string why_memory_ignores(const Platform& platform, const MemoryDescription& memory, const KeyParts& key) {
  const BankSettings& bank = memory.timing;
  const auto while_zero = [&](std::string_view name) {
    const std::string other = fmt::format("{}.{}", key.group, name);
    return unless_user_set(platform, other, other + " is 0");
  };
  if (!key.is_speed()) return {};
  if (!is_fitted(platform, memory)) return while_zero("size_bytes");
  if (key.is({"row_bytes", "row_banks"}) && bank.row_ns == 0) return while_zero("row_ns");
  if (key.is({"refresh_interval_ns"}) && bank.refresh_ns == 0) return while_zero("refresh_ns");
  if (key.is({"word_bytes"}) && bank.bytes_per_second == 0 && bank.write_bytes_per_second == 0) {
    return while_zero("bytes_per_second");
  }
  if (key.is({"write_bytes_per_second"}) && bank.write_bytes_per_second != 0 && !memory.is_writable()) {
    return unless_user_set(platform, memory.name + ".rights", memory.name + " is read-only");
  }
  return {};
}

std::string why_cpu_ignores(const Platform& platform, const KeyParts& key) {
  const CpuDescription& cpu = platform.cpu;
  if (key.is({"model"}) && (cpu.model == "cortex-a55") != (cpu.kernels == "tflite")) {
    return unless_user_set(platform, "cpu.kernels",
                           "a Cortex-A55 is timed with LiteRT's kernels, and only it is; set cpu.kernels too, to " +
                               std::string(cpu.kernels == "tflite" ? "tflite-micro" : "tflite"));
  }
  if (key.is({"pacbti"}) && cpu.pacbti != 0 && cpu.model != "cortex-m85") {
    return unless_user_set(platform, "cpu.model", "only a Cortex-M85 has pointer authentication");
  }
  return {};
}

std::string why_arbitration_ignores(const Platform& platform, const KeyParts& key) {
  const Arbitration arbitration = platform.interconnect.arbitration;
  const bool is_ignored = (key.is({"priority", "npu_priority"}) && arbitration != Arbitration::priority) ||
                          (key.is({"weight", "npu_weight"}) && arbitration == Arbitration::first_come);
  if (!is_ignored) return {};
  return unless_user_set(
      platform, "interconnect.arbitration",
      fmt::format("interconnect.arbitration is {}", kArbitrationNames[static_cast<size_t>(arbitration)]));
}

std::string why_platform_ignores(const Platform& platform, const KeyParts& key) {
  if (key.is_of_masters()) return why_arbitration_ignores(platform, key);
  if (const MemoryDescription* memory = memory_of(platform, key)) return why_memory_ignores(platform, *memory, key);
  if (key.group == "cpu") return why_cpu_ignores(platform, key);
  if (key.group == "cache" && !key.is({"size_bytes"}) && platform.cache.size_bytes == 0) {
    return unless_user_set(platform, "cache.size_bytes", "there is no cache, since cache.size_bytes is 0");
  }
  return {};
}

bool is_of_board(const Platform& platform, const KeyParts& key) {
  if (key.group == "cpu") {
    return key.is({"vector_table", "nonsecure_vector_table", "mpu_regions", "nonsecure_mpu_regions", "sau_regions",
                   "pacbti", "instruction_cache_bytes", "data_cache_bytes", "device_alias_mask"});
  }
  if (const MemoryDescription* memory = memory_of(platform, key)) {
    if (key.is({"npu_address"}) && platform.npu.routes_by_address) return true;
    return key.is({"kind"}) || (key.is_speed() && memory->reached_by == "cpu");
  }
  return std::ranges::count(platform.peripherals, key.group, &PeripheralDescription::name) != 0 &&
         key.is({"type", "base_address", "size_bytes", "interrupts", "options"});
}

/// Whether it stands for what a runtime and a driver do.
bool is_of_software(const Platform& platform, const KeyParts& key) {
  if (key.group == "cpu")
    return !is_of_board(platform, key) && !key.is({"model", "clock_hz", "register_access_cycles"});
  return key.group == "driver" || key.group == "place" || key.group == "memory_mode";
}

/// Whether it is a detail of the memory map, which does not count where npuemu chooses a network's addresses.
bool is_beside_placement(const Platform& platform, const KeyParts& key) {
  if (!platform.memory_mode || memory_of(platform, key) == nullptr) return false;
  const bool has_places = std::ranges::any_of(platform.places, [](const std::string& place) { return !place.empty(); });
  return key.is({"alias_mask", "npu_address"}) || (key.is({"reached_by"}) && !has_places);
}

std::string why_use_ignores(const Platform& platform, const KeyParts& key, PlatformUse use) {
  using enum PlatformUse;
  if (use == any) return {};
  if (key.is_of_masters() && platform.masters.empty())
    return "there are no other masters; masters.NAME.memory adds one";
  if (use != firmware && is_of_board(platform, key)) return "it describes the board, which only 'npuemu firmware' runs";
  if (use == no_board) return {};
  if (use == network) return is_beside_placement(platform, key) ? "npuemu chooses the network's addresses itself" : "";
  if (is_of_software(platform, key)) {
    return use == firmware ? "the firmware has its own runtime, driver and linker script"
                           : "the program that drives the NPU is the runtime and the driver";
  }
  if (use != firmware && key.group == "cpu") return "there is no CPU";
  if (use == tlm_module && key.is_speed()) return "the memories belong to the program's own simulation";
  return {};
}

}  // namespace

std::string unless_user_set(const Platform& platform, std::string_view other, std::string reason) {
  return is_set_by_user(platform, other) ? "" : std::move(reason);
}

void refuse_keys_without_effect(const Platform& platform, PlatformUse use) {
  for (const std::string& key : platform.users_keys) {
    if (!is_set_by_user(platform, key)) continue;
    const KeyParts parts(key);
    for (const std::string& reason : {platform.family->why_no_effect(platform, key),
                                      why_use_ignores(platform, parts, use), why_platform_ignores(platform, parts)}) {
      if (!reason.empty()) refuse(key, reason);
    }
  }
}

void refuse_place_of_missing_part(const Platform& platform, PlacedPart part, std::string_view why_missing) {
  const std::string key = fmt::format("place.{}", kPlacedPartNames[static_cast<size_t>(part)]);
  if (is_set_by_user(platform, key) && !platform.places[part].empty()) refuse(key, why_missing);
}

}  // namespace npuemu
