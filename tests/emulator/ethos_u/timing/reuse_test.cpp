// A chip whose observer wants bursts times every job anew, so it is the reference for one that reuses timing.

#include <gtest/gtest.h>

#include <random>

#include "emulator/chip/families.h"
#include "isa/ethos_u/registers.h"
#include "tests/emulator/cost_numbers.h"
#include "tests/emulator/ethos_u/bench.h"

namespace npuemu::ethos_u {
namespace {

/// A chip that counts events and each memory's bytes, and all that can be seen of it.
struct WatchedBench : Bench {
  WatchedBench(const Platform& platform, bool is_fresh)
      : Bench(platform, true), pmu(settings_of(platform).config->is_u85() ? reg::kPmuOffset85 : 0) {
    wants_bursts = is_fresh;
    reset();
  }

  void reset() {
    machine.write_register(reg::kReset, 0);
    constexpr std::array<uint32_t, 4> kEvents{0x23, 0x30, 0x87, 0x182};
    for (uint32_t n = 0; n < kEvents.size(); ++n) machine.write_register(pmu + reg::kPmuEventType + 4 * n, kEvents[n]);
    machine.write_register(pmu + reg::kPmuEnableSet, UINT32_MAX);
    machine.write_register(pmu + reg::kPmuControl, 1);
  }

  void finish() {
    while (machine.is_running()) {
      machine.write_register(reg::kCmd, reg::kCmdClearIrq);
      machine.advance(std::nullopt);
    }
  }

  std::vector<uint64_t> take_numbers() {
    operations.insert(operations.end(), transfers.begin(), transfers.end());
    operations.push_back(job);
    transfers.clear();
    std::vector<uint64_t> numbers = numbers_of(std::exchange(operations, {}));
    numbers.insert(numbers.end(),
                   {machine.now(), take_findings().size(), machine.read_register(reg::kStatus),
                    machine.read_register(reg::kQueueRead), machine.read_register(pmu + reg::kPmuCycles)});
    for (uint32_t n = 0; n < 4; ++n) numbers.push_back(machine.read_register(pmu + reg::kPmuEventCount + 4 * n));
    return numbers;
  }

  uint32_t pmu;
};

/// Jobs that differ in little: a length, an address, a wait, an interrupt or a fault.
std::string random_job(const NpuConfig& npu, std::mt19937& random) {
  const auto rarely = [&] { return random() % 8 == 0; };
  std::string text = fmt::format("DMA0_SRC {};", rarely() ? 0x2000 : 0);
  text += copy_in(rarely() ? 4096 : 2048);
  if (!rarely()) text += "DMA_WAIT;";
  if (rarely()) text += random() % 2 == 0 ? "IRQ;" : "PMU_MASK enable=1;";
  if (random() % 2 == 0) text += max_pool(npu, 0x4000, rarely() ? 0x8010 : 0x8000, 0);
  return text + (random() % 16 == 0 ? "" : "STOP");
}

struct ReuseCase {
  std::string npu;
  PlatformChoice platform;
};

class TimingReuse : public testing::TestWithParam<ReuseCase> {
 protected:
  const Platform platform = platform_for(GetParam().platform, GetParam().npu);
  const NpuConfig& npu = *settings_of(platform).config;
};

TEST_P(TimingReuse, GivesWhatFreshTimingGivesWhateverHappensBetweenJobs) {
  std::array<WatchedBench, 2> benches{WatchedBench(platform, true), WatchedBench(platform, false)};
  std::mt19937 random(1);
  for (int job = 0; job < 400; ++job) {
    const std::string commands = random_job(npu, random);
    const uint32_t event = random() % 32, pause = random() % 4 == 0 ? random() % 8 : 0;
    for (WatchedBench& bench : benches) {
      if (event < 12) bench.machine.pass(2'000'000);
      if (event < 11) bench.machine.begin_inference();
      bench.machine.pass(pause);
      if (job == 300) bench.machine.configure_port(Port::ext, {.read_latency_cycles = 77, .max_reads = 3});
      bench.start(commands);
      if (event == 30 || event == 31) bench.machine.pass(700);
      if (event == 31) bench.reset();
      bench.finish();
    }
    ASSERT_EQ(benches[1].take_numbers(), benches[0].take_numbers()) << "job " << job << ": " << commands;
    if (!benches[0].machine.fault()) continue;
    for (WatchedBench& bench : benches) bench.reset();
  }
  EXPECT_EQ(benches[0].machine.reused_timings(), 0);
  EXPECT_GT(benches[1].machine.reused_timings(), 30);
}

// In slices of one cycle, no engine is ever ahead of the kernel.
TEST_P(TimingReuse, EnginesThatRunAheadGiveTheCyclesOfThoseInStep) {
  WatchedBench in_step(platform, false), ahead(platform, false);
  const std::string commands =
      copy_in(8192) + max_pool(npu, 0x4000, 0x8000, 0) + max_pool(npu, 0x8000, 0xc000, 1) + "STOP";
  ahead.run(commands);
  in_step.start(commands);
  while (in_step.machine.is_running()) in_step.machine.advance(1);
  ahead.machine.pass(in_step.machine.now() - ahead.machine.now());
  EXPECT_EQ(ahead.take_numbers(), in_step.take_numbers());
}

INSTANTIATE_TEST_SUITE_P(
    Platforms, TimingReuse,
    testing::Values(ReuseCase{"ethos-u55-128"}, ReuseCase{"ethos-u85-1024"}, ReuseCase{"ethos-u65-256", {"imx93"}},
                    ReuseCase{"ethos-u55-256", {"renesas-ra8p1", "", "", {"npu.clock_hz=333333333"}}},
                    ReuseCase{"ethos-u65-512", {"", "", "", {"cache.size_bytes=4096", "cache.ways=1"}}}));

TEST(TimingBesideAnotherMaster, IsNeverReused) {
  const Platform platform =
      platform_for({"himax-we2", "", "", {"masters.camera.memory=sram", "masters.camera.bytes_per_second=700000000"}},
                   "ethos-u55-64");
  std::array<WatchedBench, 2> benches{WatchedBench(platform, true), WatchedBench(platform, false)};
  for (int job = 0; job < 4; ++job) {
    for (WatchedBench& bench : benches) {
      bench.machine.pass(2'000'001);
      bench.machine.begin_inference();
      bench.start(copy_in(8192) + "STOP");
      bench.finish();
    }
    EXPECT_GT(benches[1].job.masters.at(0).moved_bytes, 0);
    EXPECT_EQ(benches[1].take_numbers(), benches[0].take_numbers());
  }
  EXPECT_EQ(benches[1].machine.reused_timings(), 0);
}

TEST(Phases, StartAgainOnlyAfterAnInferenceOfManyPeriods) {
  Platform platform = Bench::settings("u55-128");
  platform.ports[Port::ext] = {.pulse_on_cycles = 500, .pulse_off_cycles = 500};
  for (const auto& [periods, is_held] : {std::pair(100, true), std::pair(200, false)}) {
    Bench bench(platform);
    bench.machine.pass(periods * 1000 + 600);
    bench.machine.begin_inference();
    bench.run("STOP");
    EXPECT_EQ(bench.job.end - bench.job.start >= 400, is_held);
  }
}

}  // namespace
}  // namespace npuemu::ethos_u
