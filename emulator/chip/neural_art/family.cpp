// The defaults and keys of a platform that has a Neural-ART.

#include "emulator/chip/neural_art/family.h"

#include <cmath>

#include "emulator/chip/npu_block.h"
#include "emulator/neural_art/parameters.h"
#include "emulator/platform/platform_files.h"
#include "isa/neural_art/registers.h"

namespace npuemu::neural_art {
namespace {

bool starts_within(const MemoryDescription& one, const MemoryDescription& other) {
  return &one != &other && one.size_bytes != 0 && other.holds(one.base_address);
}

/// Turns the figures that were given in the NPU's cycles into physical ones.
void convert_cycles(Platform& platform, MemoryDescription& memory) {
  const auto hz = static_cast<double>(platform.clock_hz);
  const auto convert = [&](const char* from, const char* to, auto& figure, double value) {
    const auto origin = platform.origins.find(memory.name + from);
    if (origin == platform.origins.end()) return;
    figure = std::llround(value);
    platform.origins[memory.name + to] = origin->second;
  };
  const auto& [rate, latency, seek] = memory.in_cycles;
  convert(".bytes_per_kilocycle", ".bytes_per_second", memory.timing.bytes_per_second, rate * hz / 1000);
  convert(".latency_cycles", ".latency_ns", memory.timing.latency_ns, latency * 1e9 / hz);
  convert(".seek_cycles", ".seek_ns", memory.timing.seek_ns, seek * 1e9 / hz);
}

class NeuralArtFamily final : public NpuFamily {
  std::vector<std::string_view> npus() const override { return {kNpuName}; }

  /// There is one chip, so every platform starts from its preset.
  void set_up(Platform& platform, std::string_view name) const override {
    platform.npu = {.name = std::string(kNpuName),
                    .beat_bytes = kBeatBytes,
                    .register_base = kSecureBase,
                    .register_bytes = kPages * kPageBytes,
                    .routes_by_address = true};
    platform.npu_settings = default_timing();
    apply_preset(platform, *find_preset(default_preset(name)));
  }

  std::unique_ptr<NpuBlock> build(const NpuWiring& wiring) const override { return make_block(wiring); }

  std::string_view default_preset(std::string_view /*npu*/) const override { return "stm32n6"; }

  void add_keys(Platform& platform, Keys& keys) const override {
    constexpr uint64_t kWindow = 1 << 28, kMaxCycles = Keys::kMaxCycles;
    // clang-format off
    for (MemoryDescription& memory : platform.memories) {
      const std::string& name = memory.name;
      MemoryDescription::InCycles& given = memory.in_cycles;
      keys.add({
        {name + ".base_address", &memory.base_address, kWindow, 15 * kWindow, "Where the memory starts"},
        {name + ".size_bytes", &memory.size_bytes, 0, kWindow, "0 if it is not fitted"},
        {name + ".bytes_per_kilocycle", &given.bytes_per_kilocycle, 1, 1'000'000, "The rate in 1000 cycles of the NPU", {}, {}, true, name + ".bytes_per_second"},
        {name + ".latency_cycles", &given.latency_cycles, 0, kMaxCycles, "The latency in the NPU's cycles", {}, {}, true, name + ".latency_ns"},
        {name + ".seek_cycles", &given.seek_cycles, 0, kMaxCycles, "The seek in the NPU's cycles", {}, {}, true, name + ".seek_ns"},
        {.name = name + ".port", .value = &memory.port, .meaning = "ext is behind the cache", .choices = " sram ext "},
      });
      keys.add_speed(memory);
    }
    keys.add_cache_and_clock();
    keys.add({
      {"cpu.clock_hz", &platform.cpu.clock_hz, 1'000'000, 10'000'000'000, "Of the CPU"},
      {"cpu.register_access_cycles", &platform.cpu.register_access_cycles, 0, kMaxCycles, "Added to an access to the NPU"},
      {"cpu.driver_access_cycles", &platform.cpu.driver_access_cycles, 0, kMaxCycles, "The driver's code for each such access, where that code is not run"},
      {"cpu.hybrid_call_cycles", &platform.cpu.hybrid_call_cycles, 0, kMaxCycles, "To check and plan a hybrid operator"},
      {"cpu.callback_cycles", &platform.cpu.callback_cycles, 0, kMaxCycles, "For each call of the runtime"},
      {"cpu.cache_line_cycles", &platform.cpu.cache_line_cycles, 0, kMaxCycles, "To clean or invalidate 32 bytes"},
      {"cpu.hybrid_cycles_per_kilobyte", &platform.cpu.hybrid_cycles_per_kilobyte, 0, kMaxCycles, "For 1000 bytes or runs that a hybrid operator moves on the CPU"},
    });
    // clang-format on
    keys.add_timing(timing_keys(), std::any_cast<TimingParameters&>(platform.npu_settings));
  }

  void settle(Platform& platform) const override {
    platform.npu.macs_per_cycle =
        std::any_cast<const TimingParameters&>(platform.npu_settings).macs_per_unit * kConvacc.count;
    for (MemoryDescription& memory : platform.memories) convert_cycles(platform, memory);
    // A bank that was made larger takes the place of the cache's RAM, which few boards use as memory.
    MemoryDescription& cache_ram = *std::ranges::find(platform.memories, "cacheram", &MemoryDescription::name);
    for (const MemoryDescription& other : platform.memories) {
      if (starts_within(cache_ram, other) || starts_within(other, cache_ram)) cache_ram.size_bytes = 0;
    }
    for (const MemoryDescription& one : platform.memories) {
      for (const MemoryDescription& other : platform.memories) {
        if (starts_within(other, one)) fail(Status::bad_input, "{}.base_address lies within {}", other.name, one.name);
      }
    }
  }

  /// That of the fastest memory.
  double peak_bytes_per_cycle(const Platform& platform, Port port) const override {
    double peak = 0;
    for (const MemoryDescription& memory : platform.memories) {
      if (memory.size_bytes == 0 || memory.port != name_of(port)) continue;
      const uint64_t rate = memory.timing.bytes_per_second;
      peak = std::max(peak, rate == 0 ? kBeatBytes : 1.0 * rate / platform.clock_hz);
    }
    return peak;
  }

  /// ST's compiler fixes all addresses, which leaves the clocks. The default preset has those of overdrive.
  std::vector<PlatformChange> changes_to_try(const Platform& platform) const override {
    const Platform fastest = resolve_platform({}, *this, kNpuName);
    PlatformChange overdrive{"Run the chip in overdrive, which takes more power"};
    const auto raise = [&](const std::string& key, uint64_t value, uint64_t to) {
      if (value != 0 && value < to) overdrive.keys.emplace_back(key, std::to_string(to));
    };
    raise("npu.clock_hz", platform.clock_hz, fastest.clock_hz);
    raise("cpu.clock_hz", platform.cpu.clock_hz, fastest.cpu.clock_hz);
    if (overdrive.keys.empty()) return {};
    for (const char* bank : {"axisram3", "axisram4", "axisram5", "axisram6"}) {
      raise(bank + std::string(".bytes_per_second"), platform.find_memory(bank)->timing.bytes_per_second,
            fastest.find_memory(bank)->timing.bytes_per_second);
    }
    return {overdrive};
  }
};

}  // namespace

const NpuFamily& family() {
  static const NeuralArtFamily kFamily;
  return kFamily;
}

}  // namespace npuemu::neural_art
