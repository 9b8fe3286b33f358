// The defaults and keys of a platform that has an Ethos-U.

#include "emulator/chip/ethos_u/family.h"

#include "emulator/chip/npu_block.h"
#include "emulator/platform/homes.h"
#include "emulator/platform/key_effects.h"

namespace npuemu::ethos_u {
namespace {

/// The others keep inputs and accumulators in SHRAM, whose size is part of their commands, and have neither a fast
/// decoder nor a second port to write by.
bool is_only_of_u85(std::string_view key) {
  return std::ranges::count(std::array{"npu.stream_buffer_beats", "npu.input_ram_bytes", "npu.accumulator_ram_bytes",
                                       "npu.fast_weight_buffer_beats", "npu.fast_decoder_weights_per_cycle",
                                       "npu.fast_decoder_bytes_per_cycle", "npu.write_beats_per_cycle"},
                            key) != 0;
}

std::string why_port_ignores(const Platform& platform, Port port, std::string_view key) {
  const FamilySettings& own = settings_of(platform);
  const std::string name(name_of(port));
  const PortSettings& adapter = platform.ports[port];
  if (key == name + ".pulse_on_cycles" && adapter.pulse_off_cycles == 0 && adapter.bandwidth_cap == 0) {
    return unless_user_set(platform, name + ".pulse_off_cycles",
                           unless_user_set(platform, name + ".bandwidth_cap",
                                           fmt::format("{0}.pulse_off_cycles and {0}.bandwidth_cap are 0", name)));
  }
  const int longest = port == Port::sram ? own.timing.sram_burst_bytes : own.timing.ext_burst_bytes;
  const int always_allowed = own.config->is_u85() ? 64 : 8 * own.config->beat_bytes();
  if (key == "driver." + name + "_burst_bytes" && longest <= always_allowed) {
    const std::string limit = "npu." + name + "_burst_bytes";
    return unless_user_set(platform, limit,
                           fmt::format("{} is {}, which every setting of the driver allows", limit, longest));
  }
  return {};
}

/// A timing adapter may still be described whole, with the figures for reads beside those for writes.
std::string why_reader_ignores(const Platform& platform, std::string_view key) {
  const std::string reason = platform.npu.name + " cannot write through the port ext";
  if (key == "ext.write_latency_cycles") return unless_user_set(platform, "ext.read_latency_cycles", reason);
  if (key == "ext.max_writes") return unless_user_set(platform, "ext.max_reads", reason);
  return key == "driver.ext_max_writes" || key == "cache.write_back" ? reason : "";
}

void add_software_keys(Platform& platform, Keys& keys) {
  constexpr uint64_t kMaxRate = 1'000'000'000'000;
  CpuDescription& cpu = platform.cpu;
  std::string& maintained = std::any_cast<FamilySettings&>(platform.npu_settings).maintained_buffers;
  // clang-format off
  keys.add({
    {"cpu.job_ns", &cpu.job_ns, 0, UINT32_MAX, "For each job, whatever the clocks, as for a call to another core"},
    {.name = "cpu.maintained_buffers", .value = &maintained, .meaning = "Which the driver cleans and invalidates by address", .choices = " arena all "},
    {"cpu.cache_line_cycles", &cpu.cache_line_cycles, 0, Keys::kMaxCycles, "For 32 bytes of those buffers, before a job and again after"},
    {"cpu.input_bytes_per_second", &cpu.input_bytes_per_second, 0, kMaxRate, "To copy a job's inputs; 0 if they are not copied"},
    {"cpu.output_bytes_per_second", &cpu.output_bytes_per_second, 0, kMaxRate, "The same for its outputs"},
  });
  // clang-format on
  for (size_t part = 0; part < kPlacedPartNames.size(); ++part) {
    keys.add({{.name = fmt::format("place.{}", kPlacedPartNames[part]),
               .value = &platform.places[part],
               .meaning = "MEMORY[+MEMORY], in place of the memory mode's",
               .is_rare = true}});
  }
}

/// Where another memory is behind the port, none is called `ext`.
void settle_ext_memory(Platform& platform) {
  if (platform.find_memory(platform.ext_memory) == nullptr) {
    const std::string wanted = std::exchange(platform.ext_memory, "sram");
    fail(Status::bad_input, "ext.memory is '{}', but {}", wanted, list_memories(platform));
  }
  if (platform.ext_memory == "ext") return;
  std::erase_if(platform.memories, [](const MemoryDescription& memory) { return memory.name == "ext"; });
}

/// A port's latency and cap are all that the NPU sees. So one that the user gives replaces the preset's figure for the
/// memory behind the port, and does not add to it.
void give_way_to_port(Platform& platform, Port port) {
  MemoryDescription& memory = platform.memory_of_keys(platform.memory_behind(port).name);
  BankSettings& bank = memory.timing;
  const auto is_replaced = [&](std::string_view figure, std::string_view port_figure) {
    const std::string key = fmt::format("{}.{}", memory.name, figure);
    const std::string port_key = fmt::format("{}.{}", name_of(port), port_figure);
    return platform.users_keys.contains(port_key) && !platform.users_keys.contains(key);
  };
  const auto replace = [&](auto& value, std::string_view figure, std::string_view port_figure) {
    if (value == 0 || !is_replaced(figure, port_figure)) return;
    value = 0;
    platform.origins[fmt::format("{}.{}", memory.name, figure)] =
        fmt::format("replaced by {}.{}", name_of(port), port_figure);
  };
  if (is_replaced("latency_ns", "read_latency_cycles")) bank.write_latency_ns = bank.latency_ns;
  if (is_replaced("latency_ns", "write_latency_cycles")) bank.write_latency_ns = 0;
  replace(bank.latency_ns, "latency_ns", "read_latency_cycles");
  replace(bank.bytes_per_second, "bytes_per_second", "bandwidth_cap");
  replace(bank.write_bytes_per_second, "write_bytes_per_second", "bandwidth_cap");
  replace(bank.command_ns, "command_ns", "bandwidth_cap");
  replace(bank.seek_ns, "seek_ns", "bandwidth_cap");
  replace(bank.row_ns, "row_ns", "bandwidth_cap");
  replace(bank.refresh_ns, "refresh_ns", "bandwidth_cap");
}

class EthosUFamily final : public NpuFamily {
  std::vector<std::string_view> npus() const override {
    std::vector<std::string_view> names;
    for (const NpuConfig& config : npu_configs()) names.push_back(config.name);
    return names;
  }

  /// Memory that adds no delay, with the defaults of Arm's driver and of the timing model.
  void set_up(Platform& platform, std::string_view name) const override {
    constexpr std::array<reg::AxiLimits, 3> kSramLimits{{{64, 32, 16}, {64, 64, 32}, {256, 12, 16}}};
    constexpr std::array<reg::AxiLimits, 3> kExtLimits{{{64, 32, 16}, {64, 64, 32}, {256, 64, 32}}};
    const NpuConfig& npu = npu_by_name(name);
    const auto generation = static_cast<size_t>(npu.family);
    platform.npu = {.name = std::string(npu.name),
                    .macs_per_cycle = npu.macs,
                    .beat_bytes = npu.beat_bytes(),
                    .address_bits = npu.address_bits(),
                    .register_bytes = npu.is_u85() ? 0x2000U : 0x1000U,
                    .counter_prefixes = {{npu.is_u85() ? "sram" : "axi0", npu.is_u85() ? "ext" : "axi1"}},
                    .can_write_external = npu.family != Family::u55};
    platform.npu_settings =
        FamilySettings{&npu, default_timing(npu), {{kSramLimits[generation], kExtLimits[generation]}}};
    platform.memories = {{.name = "sram", .base_address = 0x3100'0000},
                         {.name = "ext", .base_address = 0x7000'0000, .port = "ext"}};
    platform.memory_mode = platform.npu.can_write_external ? MemoryMode::dedicated_sram : MemoryMode::shared_sram;
  }

  std::unique_ptr<NpuBlock> build(const NpuWiring& wiring) const override { return make_block(wiring); }

  /// The one that Arm's evaluation kit pairs with the NPU.
  std::string_view default_preset(std::string_view name) const override {
    const NpuConfig& npu = npu_by_name(name);
    if (!npu.is_u85()) return npu.family == Family::u55 ? "corstone-300-u55" : "corstone-300-u65";
    return npu.macs <= 256 ? "corstone-320-low" : npu.macs <= 1024 ? "corstone-320-mid" : "corstone-320-high";
  }

  void add_keys(Platform& platform, Keys& keys) const override {
    constexpr uint64_t kMaxPending = 1024, kMaxCycles = Keys::kMaxCycles;
    constexpr std::string_view kDriver = "documented: Arm's core driver";
    auto& own = std::any_cast<FamilySettings&>(platform.npu_settings);
    const uint64_t addresses = uint64_t{1} << platform.npu.address_bits;
    for (const Port port : {Port::sram, Port::ext}) {
      const std::string name(name_of(port));
      PortSettings& adapter = platform.ports[port];
      MemoryDescription& memory = platform.memory_of_keys(name);
      reg::AxiLimits& limits = own.axi_limits[port];
      // clang-format off
      keys.add({
        {name + ".read_latency_cycles", &adapter.read_latency_cycles, 0, kMaxCycles, "From a read's address to its data"},
        {name + ".write_latency_cycles", &adapter.write_latency_cycles, 0, kMaxCycles, "From a write's end to its answer"},
        {name + ".max_reads", &adapter.max_reads, 0, kMaxPending, "Reads that the memory accepts at once; 0 is no limit"},
        {name + ".max_writes", &adapter.max_writes, 0, kMaxPending, "Writes that it accepts at once; 0 is no limit"},
        {name + ".pulse_on_cycles", &adapter.pulse_on_cycles, 0, kMaxCycles, "Addresses pass for this long"},
        {name + ".pulse_off_cycles", &adapter.pulse_off_cycles, 0, kMaxCycles, "Then they are held for this long"},
        {name + ".bandwidth_cap", &adapter.bandwidth_cap, 0, kMaxCycles, "Beats in one such period; 0 is no limit"},
        {name + ".base_address", &memory.base_address, 0, addresses - 1, "Where the memory starts"},
        {name + ".size_bytes", &memory.size_bytes, 0, addresses, "Needing more gives a warning; 0 is no limit"},
        {"driver." + name + "_burst_bytes", &limits.burst_bytes, 64, 256, "Longest burst, if the NPU's own limit is not lower", kDriver},
        {"driver." + name + "_max_reads", &limits.reads, 1, 64, "Reads that the NPU keeps pending on a port", kDriver},
        {"driver." + name + "_max_writes", &limits.writes, 1, 32, "Writes that the NPU keeps pending on a port", kDriver},
      });
      // clang-format on
    }
    keys.add({{.name = "ext.memory",
               .value = &platform.ext_memory,
               .meaning = "The memory that the memory modes put behind ext",
               .is_rare = true}});
    // A board's other memories have their keys with the board's.
    for (MemoryDescription& memory : platform.memories) {
      if (&platform.memory_of_keys(memory.name) != &memory) continue;
      if (!memory.timing.takes_time() && memory.name != "sram" && memory.name != platform.ext_memory) continue;
      keys.add({{memory.name + ".size_bytes", &memory.size_bytes, 0, addresses, "Needing more gives a warning"}});
      keys.add_speed(memory);
    }
    add_software_keys(platform, keys);
    keys.add({{"driver.fast_memory_bytes", &own.fast_memory_bytes, 0, addresses,
               "What the firmware gives the driver for Dedicated_Sram; 0 is all that is asked for"}});
    keys.add_cache_and_clock();
    // A file may set what this NPU lacks, but it is not listed.
    for (const TimingKey& row : timing_keys()) {
      const std::string name = "npu." + std::string(row.name);
      if (own.config->is_u85() || !is_only_of_u85(name)) continue;
      keys.add({{.name = name,
                 .value = &(own.timing.*row.member),
                 .min = static_cast<uint64_t>(row.min),
                 .max = static_cast<uint64_t>(row.max),
                 .meaning = row.meaning,
                 .is_rare = true}});
    }
    keys.add_timing(timing_keys(), own.timing);
  }

  std::string why_no_effect(const Platform& platform, std::string_view key) const override {
    if (is_only_of_u85(key) && !settings_of(platform).config->is_u85()) {
      return fmt::format("only an Ethos-U85 has that part, and the NPU is {}", platform.npu.name);
    }
    if (key == "cpu.maintained_buffers" && platform.cpu.cache_line_cycles == 0) {
      return unless_user_set(platform, "cpu.cache_line_cycles", "cpu.cache_line_cycles is 0");
    }
    return why_port_ignores(platform, Port::sram, key) + why_port_ignores(platform, Port::ext, key) +
           (platform.npu.can_write_external ? "" : why_reader_ignores(platform, key));
  }

  void settle(Platform& platform) const override {
    settle_ext_memory(platform);
    for (const PlacedPart part : {PlacedPart::constants, PlacedPart::arena, PlacedPart::cache}) home_of(platform, part);
    const FamilySettings& own = settings_of(platform);
    require_power_of_two("npu.sram_burst_bytes", own.timing.sram_burst_bytes);
    require_power_of_two("npu.ext_burst_bytes", own.timing.ext_burst_bytes);
    require_power_of_two("npu.short_burst_bytes", own.timing.short_burst_bytes);
    for (const Port port : {Port::sram, Port::ext}) {
      const std::string_view name = name_of(port);
      give_way_to_port(platform, port);
      const PortSettings& memory = platform.ports[port];
      if (memory.pulse_on_cycles == 0 && memory.pulse_off_cycles != 0) {
        fail(Status::bad_input, "{0}.pulse_off_cycles is {1} and {0}.pulse_on_cycles is 0, so no access would pass",
             name, memory.pulse_off_cycles);
      }
      if (memory.pulse_on_cycles == 0 && memory.bandwidth_cap != 0) {
        fail(Status::bad_input, "{0}.bandwidth_cap is {1} beats a period, but there is none: set {0}.pulse_on_cycles",
             name, memory.bandwidth_cap);
      }
      if (const int burst = own.axi_limits[port].burst_bytes; !std::has_single_bit(static_cast<unsigned>(burst))) {
        fail(Status::bad_input, "driver.{}_burst_bytes is {}, but must be 64, 128 or 256", name, burst);
      }
    }
  }

  double peak_bytes_per_cycle(const Platform& platform, Port port) const override {
    const NpuConfig& npu = *settings_of(platform).config;
    const PortSettings& adapter = platform.ports[port];
    const bool is_capped = adapter.bandwidth_cap != 0 && adapter.pulse_on_cycles != 0;
    const double share =
        is_capped ? 1.0 * adapter.bandwidth_cap / (adapter.pulse_on_cycles + adapter.pulse_off_cycles) : 1;
    const double bus = std::min(share, 1.0) * npu.beat_bytes() * (port == Port::sram ? npu.sram_ports : npu.ext_ports);
    // That of the fastest memory which the network reaches by this port.
    double peak = 0;
    for (const PlacedPart part : {PlacedPart::constants, PlacedPart::arena, PlacedPart::cache}) {
      const Home home = home_of(platform, part);
      if (home.port != port) continue;
      const uint64_t rate = home.memories.front()->timing.bytes_per_second;
      peak = std::max(peak, rate == 0 ? bus : std::min(bus, 1.0 * rate / platform.clock_hz));
    }
    return peak == 0 ? bus : peak;
  }

  double bus_bytes_per_cycle(const Platform& platform, Port port) const override {
    const FamilySettings& own = settings_of(platform);
    const NpuConfig& npu = *own.config;
    const PortSettings& adapter = platform.ports[port];
    const double bus = npu.beat_bytes() * (port == Port::sram ? npu.sram_ports : npu.ext_ports);
    if (adapter.bandwidth_cap == 0 || adapter.pulse_on_cycles == 0) return bus;
    // The last burst of a period may overshoot the cap.
    const int burst_beats =
        (port == Port::sram ? own.timing.sram_burst_bytes : own.timing.ext_burst_bytes) / npu.beat_bytes();
    const double beats = adapter.bandwidth_cap + burst_beats - 1;
    return bus * std::min(1.0, beats / (adapter.pulse_on_cycles + adapter.pulse_off_cycles));
  }

  std::vector<PlatformChange> changes_to_try(const Platform& platform) const override {
    const FamilySettings& own = settings_of(platform);
    std::vector<PlatformChange> changes;
    PlatformChange bursts{"Have the driver allow the NPU's longest bursts"};
    for (const Port port : {Port::sram, Port::ext}) {
      const int longest = port == Port::sram ? own.timing.sram_burst_bytes : own.timing.ext_burst_bytes;
      if (own.axi_limits[port].burst_bytes >= longest) continue;
      bursts.keys.emplace_back(fmt::format("driver.{}_burst_bytes", name_of(port)), std::to_string(longest));
    }
    if (!bursts.keys.empty()) changes.push_back(std::move(bursts));
    if (own.maintained_buffers == "all") {
      changes.push_back({"Have the driver clean and invalidate only the arena in the CPU's cache",
                         {{"cpu.maintained_buffers", "arena"}}});
    }
    if (platform.cpu.kernels == "tflite-micro-2022") {
      changes.push_back({"Use a recent TFLite Micro, whose operators are faster", {{"cpu.kernels", "tflite-micro"}}});
    }
    return changes;
  }
};

}  // namespace

const NpuFamily& family() {
  static const EthosUFamily kFamily;
  return kFamily;
}

}  // namespace npuemu::ethos_u
