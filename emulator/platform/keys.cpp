#include "emulator/platform/keys.h"

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <set>

#include "emulator/platform/masters.h"
#include "emulator/platform/npu_family.h"
#include "support/text.h"

namespace npuemu {
namespace {

constexpr std::string_view kMemoryModeKey = "memory_mode";
constexpr uint64_t kMaxClockHz = 10'000'000'000;

/// Clock rates are usually written like "400e6".
std::optional<uint64_t> parse_whole_number(std::string_view text) {
  if (const auto whole = parse_unsigned(text)) return whole;
  const auto real = parse_real(text);
  if (real && *real >= 0 && *real < 1e18 && *real == std::floor(*real)) return static_cast<uint64_t>(*real);
  return std::nullopt;
}

std::string_view group_of(std::string_view key) { return key.substr(0, key.find('.')); }

Key text_key(std::string name, std::string& value, std::string_view choices, std::string_view meaning) {
  return {.name = std::move(name), .value = &value, .meaning = meaning, .choices = choices};
}

Key rare(Key key) {
  key.is_rare = true;
  return key;
}

template <typename Enumeration>
Key choice_key(std::string name, Enumeration& value, std::string_view choices, std::string_view meaning) {
  static_assert(sizeof value == 1);
  return {.name = std::move(name), .value = reinterpret_cast<uint8_t*>(&value), .meaning = meaning, .choices = choices};
}

std::vector<std::string> choices_of(const Key& key) {
  std::vector<std::string> words;
  if (!key.choices.empty()) boost::split(words, trim(key.choices), [](char letter) { return letter == ' '; });
  return words;
}

void set_value(const Key& key, std::string_view value) {
  const std::vector<std::string> choices = choices_of(key);
  const size_t choice = std::ranges::find(choices, lower_case(value)) - choices.begin();
  const bool is_choice = choice < choices.size();
  std::string* const* text = std::get_if<std::string*>(&key.value);
  uint8_t* const* enumeration = std::get_if<uint8_t*>(&key.value);
  if (text != nullptr || enumeration != nullptr) {
    if (!choices.empty() && !is_choice) {
      fail(Status::bad_input, "{} is '{}', but must be one of: {}", key.name, value, trim(key.choices));
    }
    if (text != nullptr) **text = lower_case(value);
    if (enumeration != nullptr) **enumeration = static_cast<uint8_t>(choice);
    return;
  }
  const auto number = is_choice ? std::optional(UINT64_MAX) : parse_whole_number(value);
  if (!number || (!is_choice && (*number < key.min || *number > key.max))) {
    fail(Status::bad_input, "{} is '{}', but must be a whole number from {} to {}{}", key.name, value, key.min, key.max,
         choices.empty() ? "" : ", or " + choices.front());
  }
  if (int* const* small = std::get_if<int*>(&key.value)) {
    **small = static_cast<int>(*number);
  } else {
    *std::get<uint64_t*>(key.value) = *number;
  }
}

}  // namespace

Keys::Keys(Platform& platform, bool has_board) : platform_(platform), has_board_(has_board) { add_all(); }

void Keys::add_all() {
  constexpr size_t kUsualKeys = 512;
  keys_.clear();
  keys_.reserve(kUsualKeys);
  platform_.family->add_keys(platform_, *this);
  add_cpu();
  add_masters();
  if (has_board_) add_board();
}

void Keys::add(std::initializer_list<Key> keys) {
  for (const Key& key : keys) {
    if (std::ranges::count(keys_, key.name, &Key::name) == 0) keys_.push_back(key);
  }
}

// clang-format off
void Keys::add_cache_and_clock() {
  CacheSettings& cache = platform_.cache;
  add({{"cache.size_bytes", &cache.size_bytes, 0, 1 << 26, "Of the cache before external memory; 0 is none"},
       {"cache.line_bytes", &cache.line_bytes, 16, 1024, "What a miss fetches"},
       {"cache.ways", &cache.ways, 1, 64, "Lines in a set"},
       {"cache.hit_cycles", &cache.hit_cycles, 0, kMaxCycles, "From an address to its data"},
       {"cache.write_back", &cache.write_back, 0, 1, "0 writes through"},
       {"npu.clock_hz", &platform_.clock_hz, 1'000'000, kMaxClockHz, "Turns cycles into time"}});
}

void Keys::add_speed(MemoryDescription& memory) {
  constexpr uint64_t kMaxRate = 1'000'000'000'000'000, kMaxNs = 100'000'000;
  const std::string& name = memory.name;
  BankSettings& bank = memory.timing;
  add({{name + ".bytes_per_second", &bank.bytes_per_second, 0, kMaxRate, "For all ports together; 0 is no limit"},
       {name + ".latency_ns", &bank.latency_ns, 0, kMaxNs, "Added to every burst, while others are served"},
       rare({name + ".write_bytes_per_second", &bank.write_bytes_per_second, 0, kMaxRate, "If it is not that of reads"}),
       rare({name + ".command_ns", &bank.command_ns, 0, kMaxNs, "Lost for every burst"}),
       rare({name + ".seek_ns", &bank.seek_ns, 0, kMaxNs, "Lost when a burst does not follow on from the last"}),
       rare({name + ".word_bytes", &bank.word_bytes, 1, 1024, "It moves only whole words"}),
       rare({name + ".row_ns", &bank.row_ns, 0, kMaxNs, "Lost to open another row"}),
       rare({name + ".row_bytes", &bank.row_bytes, 16, 1 << 20, "In one row"}),
       rare({name + ".row_banks", &bank.row_banks, 1, 64, "Rows that can be open at once"}),
       rare({name + ".refresh_ns", &bank.refresh_ns, 0, kMaxNs, "Lost for each refresh"}),
       rare({name + ".refresh_interval_ns", &bank.refresh_interval_ns, 1, kMaxNs, "From one refresh to the next"})});
}

void Keys::add_cpu() {
  CpuDescription& cpu = platform_.cpu;
  add({text_key("cpu.model", cpu.model, " none cortex-m55 cortex-m85 cortex-a55 ", "With none, operators take an M55's time"),
       {"cpu.clock_hz", &cpu.clock_hz, 0, kMaxClockHz, "0 is the NPU's"},
       text_key("cpu.kernels", cpu.kernels, " tflite-micro tflite-micro-2022 tflite st ", "Of CPU operators; ExecuTorch programs have their own"),
       {"cpu.invoke_cycles", &cpu.invoke_cycles, 0, UINT32_MAX, "The runtime's, for each inference"},
       {"cpu.job_cycles", &cpu.job_cycles, 0, UINT32_MAX, "The driver's, for each job of the NPU"}});
}

void Keys::add_masters() {
  constexpr uint64_t kMaxRate = 1'000'000'000'000'000, kMaxNs = 1'000'000'000'000, kMaxPriority = 255, kMaxBursts = 256;
  InterconnectSettings& shared = platform_.interconnect;
  const auto listed_if = [](bool is_listed, const Key& key) { return is_listed ? key : rare(key); };
  const bool has_masters = !platform_.masters.empty();
  const bool has_priorities = has_masters && shared.arbitration == Arbitration::priority;
  const bool has_turns = has_masters && shared.arbitration != Arbitration::first_come;
  add({listed_if(has_masters, choice_key("interconnect.arbitration", shared.arbitration, " first_come round_robin priority ", "How a memory chooses among the masters that wait")),
       listed_if(has_priorities, {"interconnect.npu_priority", &shared.npu_priority, 0, kMaxPriority, "The higher wins"}),
       listed_if(has_turns, {"interconnect.npu_weight", &shared.npu_weight, 1, kMaxBursts, "Bursts in the NPU's turn"})});
  for (MasterSettings& master : platform_.masters) {
    const std::string name = "masters." + master.name;
    add({text_key(name + ".memory", master.memory, "", "Which it shares with the NPU"),
         {name + ".bytes_per_second", &master.bytes_per_second, 0, kMaxRate, "While it is active; max is as much as it can get", "default", " max "},
         {name + ".burst_bytes", &master.burst_bytes, 4, 4096, "In each of its bursts"},
         choice_key(name + ".direction", master.direction, " read write ", "Whether it reads the memory or writes it"),
         {name + ".max_pending", &master.max_pending, 1, kMaxBursts, "Bursts that can wait; what falls due beyond them is lost"},
         listed_if(has_priorities, {name + ".priority", &master.priority, 0, kMaxPriority, "The higher wins"}),
         listed_if(has_turns, {name + ".weight", &master.weight, 1, kMaxBursts, "Bursts in its turn"}),
         listed_if(master.period_ns != 0, {name + ".period_ns", &master.period_ns, 0, kMaxNs, "From one frame to the next; 0 if it is always active"}),
         listed_if(master.period_ns != 0, {name + ".active_ns", &master.active_ns, 0, kMaxNs, "The first part of each period, in which it is active"})});
  }
}

void Keys::add_board() {
  CpuDescription& cpu = platform_.cpu;
  add({{"cpu.vector_table", &cpu.vector_table, 0, UINT32_MAX, "Where it starts from"},
       {"cpu.mpu_regions", &cpu.mpu_regions, 0, 16, "0 is no MPU"},
       rare({"cpu.nonsecure_vector_table", &cpu.nonsecure_vector_table, 0, UINT32_MAX, "VTOR_NS at reset"}),
       rare({"cpu.nonsecure_mpu_regions", &cpu.nonsecure_mpu_regions, 0, 16, "0 is no MPU in Non-secure state"}),
       rare({"cpu.sau_regions", &cpu.sau_regions, 0, 8, "Of the security attribution unit"}),
       rare({"cpu.pacbti", &cpu.pacbti, 0, 1, "1 gives a Cortex-M85 pointer authentication and branch targets"}),
       {"cpu.instruction_cache_bytes", &cpu.instruction_cache_bytes, 0, 1 << 16, "Times firmware; 0 is none"},
       {"cpu.data_cache_bytes", &cpu.data_cache_bytes, 0, 1 << 16, "Likewise"},
       {"cpu.device_alias_mask", &cpu.device_alias_mask, 0, UINT32_MAX, "Address bits that peripherals ignore"}});
  for (const MemoryDescription& listed : platform_.memories) {
    const std::string& name = listed.name;
    MemoryDescription& memory = platform_.memory_of_keys(name);
    add({{name + ".base_address", &memory.base_address, 0, UINT32_MAX, "Where the memory starts"},
         {name + ".size_bytes", &memory.size_bytes, 0, UINT32_MAX, "0 if it is not fitted"},
         {name + ".alias_mask", &memory.alias_mask, 0, UINT32_MAX, "Flipping these address bits gives a second address"},
         {name + ".npu_address", &memory.npu_address, 0, UINT32_MAX, "Where firmware's NPU finds it; 0 is its base"},
         text_key(name + ".kind", memory.kind, " ram tcm ", "The CPU's cache leaves out a tcm"),
         text_key(name + ".rights", memory.rights, " r rw rx rwx ", "To read, write and execute"),
         text_key(name + ".reached_by", memory.reached_by, " all cpu npu ", "Who has it on their bus")});
    if (&memory != &listed) continue;
    add_speed(memory);
    if (name == "sram" || name == "ext") continue;
    add({text_key(name + ".port", memory.port, " sram ext both ", "By which the NPU reaches it")});
  }
  for (PeripheralDescription& device : platform_.peripherals) {
    // No other key has these names, and a board has many devices, so `add` need not look.
    keys_.insert(keys_.end(),
        {text_key(device.name + ".type", device.type, "", "What kind of device it is"),
         {device.name + ".base_address", &device.base_address, 0, UINT32_MAX, "Of its registers"},
         rare({device.name + ".size_bytes", &device.size_bytes, 0, 1 << 28, "Of its registers; 0 is its type's"}),
         text_key(device.name + ".interrupts", device.interrupts, "", "The CPU's lines that it drives"),
         rare(text_key(device.name + ".options", device.options, "", "Those of its type, each NAME=VALUE"))});
  }
}
// clang-format on

bool Keys::has_group(std::string_view group) const {
  return std::ranges::any_of(
      keys_, [&](const Key& key) { return key.name.starts_with(group) && key.name[group.size()] == '.'; });
}

void Keys::fail_unknown(std::string_view name) const {
  std::string known;
  std::set<std::string_view> seen;
  if (group_of(name) == "masters" && !has_group("masters")) {
    fail(Status::bad_input, "unknown key '{}'; a master's keys are like masters.NAME.memory", name);
  }
  const bool is_in_group = has_group(group_of(name));
  for (const Key& key : keys_) {
    const std::string_view group = group_of(key.name);
    if (is_in_group ? group != group_of(name) : !seen.insert(group).second) continue;
    known.append(known.empty() ? "" : ", ").append(is_in_group ? key.name : fmt::format("{}.", group));
  }
  const char* lead = is_in_group             ? ""
                     : platform_.memory_mode ? "memory_mode and those that start with "
                                             : "those that start with ";
  fail(Status::bad_input, "unknown key '{}'; there are {}{}", name, lead, known);
}

void Keys::set(std::string_view key, std::string_view value, std::string_view origin) {
  const std::string name = lower_case(trim(key));
  if (group_of(name) == "place" && !platform_.memory_mode) {
    std::string names;
    for (const MemoryDescription& memory : platform_.memories) names += (names.empty() ? "" : ", ") + memory.name;
    fail(Status::bad_input, "nothing can be placed on {}: its compiler fixes a network's addresses in {}",
         platform_.npu.name, names);
  }
  if (name == kMemoryModeKey) {
    if (!platform_.memory_mode) {
      fail(Status::bad_input, "{} has no memory modes; its networks have fixed addresses", platform_.npu.name);
    }
    platform_.memory_mode = find_memory_mode(value);
    if (!platform_.memory_mode) {
      fail(Status::bad_input, "unknown memory mode '{}'; choose from Shared_Sram, Dedicated_Sram, Sram_Only", value);
    }
  } else {
    if (add_master_of_key(platform_, name)) add_all();
    const auto found = std::ranges::find(keys_, name, &Key::name);
    if (found == keys_.end()) fail_unknown(name);
    set_value(*found, trim(value));
    for (const Key& other : keys_) {
      if (other.stands_for == name) platform_.origins.erase(other.name);
    }
  }
  platform_.origins[name] = origin;
  platform_.users_keys.insert(name);
}

std::vector<Setting> Keys::list() const {
  std::vector<Setting> settings;
  const auto add_setting = [&](const Key& key, decltype(Setting::value) value) {
    const auto stated = platform_.origins.find(key.name);
    settings.push_back({key.name, std::move(value), key.meaning,
                        stated == platform_.origins.end() ? std::string(key.origin) : stated->second});
  };
  if (platform_.memory_mode) {
    add_setting({.name = std::string(kMemoryModeKey), .meaning = "Used when the file does not show its own"},
                std::string(name_of(*platform_.memory_mode)));
  }
  for (const Key& key : keys_) {
    if (key.is_rare && !platform_.origins.contains(key.name)) continue;
    if (int* const* small = std::get_if<int*>(&key.value)) add_setting(key, static_cast<uint64_t>(**small));
    if (uint64_t* const* number = std::get_if<uint64_t*>(&key.value)) {
      **number == UINT64_MAX ? add_setting(key, choices_of(key).at(0)) : add_setting(key, **number);
    }
    if (uint8_t* const* choice = std::get_if<uint8_t*>(&key.value)) add_setting(key, choices_of(key).at(**choice));
    if (std::string* const* text = std::get_if<std::string*>(&key.value)) add_setting(key, **text);
  }
  return settings;
}

std::vector<Setting> list_settings(Platform platform, bool has_board) { return Keys(platform, has_board).list(); }

void check_speed(const MemoryDescription& memory) {
  constexpr uint64_t kMinRate = 1000;
  const BankSettings& bank = memory.timing;
  require_power_of_two(memory.name + ".word_bytes", bank.word_bytes);
  for (const auto& [key, rate] : {std::pair("bytes_per_second", bank.bytes_per_second),
                                  {"write_bytes_per_second", bank.write_bytes_per_second}}) {
    if (rate == 0 || rate >= kMinRate) continue;
    fail(Status::bad_input, "{}.{} is {}, but must be 0 or at least {}", memory.name, key, rate, kMinRate);
  }
  if (bank.refresh_ns >= bank.refresh_interval_ns) {
    fail(Status::bad_input, "{0}.refresh_ns is {1}, which leaves nothing of {0}.refresh_interval_ns", memory.name,
         bank.refresh_ns);
  }
}

void require_power_of_two(std::string_view key, unsigned value) {
  if (!std::has_single_bit(value)) fail(Status::bad_input, "{} is {}, but must be a power of two", key, value);
}

}  // namespace npuemu
