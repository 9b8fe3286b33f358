// A whole NPU family, added from outside the library. docs/extending.md points here.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "emulator/chip/chip.h"
#include "emulator/chip/npu_block.h"
#include "emulator/monitor/monitor.h"
#include "emulator/platform/presets.h"

namespace npuemu {
namespace {

enum ToyRegister : uint8_t { kAddress = 0, kLength = 4, kStart = 8 };

/// A job is two commands: one doubles each byte of a buffer, and one adds 1 to each.
class ToyBlock final : public NpuBlock {
 public:
  ToyBlock(const sc_core::sc_module_name& name, const NpuWiring& wiring)
      : NpuBlock(name), wiring_(wiring), process_("job", wiring.domain) {}

 private:
  std::optional<uint32_t> access(uint32_t address, std::optional<uint32_t> value) override {
    if (address > kStart) return std::nullopt;
    if (value) registers_[address / 4] = *value;
    if (value && address == kStart) process_.start(run());
    return registers_[address / 4];
  }
  uint32_t interrupts() const override { return is_done_ ? 1 : 0; }
  bool is_running() override { return registers_[kStart / 4] != 0; }
  std::optional<Error> fault() const override { return std::nullopt; }
  void reset() override { registers_ = {}; }

  Task run() {
    is_done_ = false;
    const MutableByteView bytes = wiring_.memory.from(registers_[kAddress / 4]).first(registers_[kLength / 4]);
    Outline outline;
    outline.add({.offset = 0, .kind = "double", .label = "double"});
    outline.add({.offset = 1, .kind = "add", .label = "add"});
    wiring_.observer.job_begins(process_.now(), [&] { return outline; });
    for (const Outline::Entry& command : outline.entries) {
      for (uint8_t& byte : bytes) byte = command.offset == 0 ? 2 * byte : byte + 1;
      Cost cost{.start = process_.now()};
      cost.cycles[Cause::mac] = bytes.size() * std::any_cast<int>(wiring_.platform.npu_settings);
      cost.end = cost.start + cost.share();
      co_await process_.until(cost.end);
      wiring_.observer.command_done({command.kind, command.offset, bytes.size()}, cost);
    }
    wiring_.observer.job_ends();
    registers_[kStart / 4] = 0;
    is_done_ = true;
    wiring_.on_change();
  }

  NpuWiring wiring_;
  std::array<uint32_t, 3> registers_{};
  bool is_done_ = false;
  Process process_;
};

class ToyFamily final : public NpuFamily {
  std::vector<std::string_view> npus() const override { return {"toy"}; }
  void set_up(Platform& platform, std::string_view npu) const override {
    platform.npu.name = npu;
    platform.npu_settings = 1;
  }
  void add_keys(Platform& platform, Keys& keys) const override {
    keys.add_cache_and_clock();
    keys.add({{"npu.cycles_per_byte", std::any_cast<int>(&platform.npu_settings), 1, 100, "Of each command"}});
  }
  std::unique_ptr<NpuBlock> build(const NpuWiring& wiring) const override {
    return std::make_unique<ToyBlock>("toy", wiring);
  }
};

TEST(ToyNpu, GetsAProfileAndATrace) {
  const ToyFamily family;
  const Platform platform =
      resolve_platform({.overrides = {"npu.cycles_per_byte=5", "npu.clock_hz=1e6"}}, family, "toy");
  Monitor monitor(platform, false);
  monitor.record("toy", true);
  Chip chip(platform, monitor);
  Bytes bytes{1, 2, 3};
  chip.map(0x1000, bytes);
  chip.write_register(kAddress, 0x1000);
  chip.write_register(kLength, 3);
  for (int job = 0; job < 2; ++job) {
    chip.write_register(kStart, 1);
    chip.run_until([&] { return !chip.is_running(); });
  }
  EXPECT_EQ(bytes, (Bytes{7, 11, 15}));
  EXPECT_EQ(chip.now(), 60);

  const auto written = [&](FileKind kind) {
    std::stringstream text;
    monitor.recording()->write(kind, "toy.json", text);
    return nlohmann::json::parse(text);
  };
  const nlohmann::json profile = written(FileKind::profile);
  EXPECT_EQ(profile["npu"], "toy");
  EXPECT_EQ(profile["platform"]["npu.cycles_per_byte"], 5);
  EXPECT_EQ(profile["counters"]["npu_active_cycles"], 60);
  ASSERT_EQ(profile["layers"].size(), 4);
  EXPECT_EQ(profile["layers"][3]["name"], "add_3");
  EXPECT_EQ(profile["layers"][3]["start_cycle"], 45);

  // At 1 MHz a cycle is one of the trace's microseconds.
  const nlohmann::json events = written(FileKind::trace)["traceEvents"];
  EXPECT_TRUE(std::any_of(events.begin(), events.end(), [](const nlohmann::json& event) {
    return event.value("name", "") == "double_2" && event.value("ts", 0.0) == 30 && event.value("dur", 0.0) == 15;
  }));
}

}  // namespace
}  // namespace npuemu
