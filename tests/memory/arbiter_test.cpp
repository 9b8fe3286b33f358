#include "memory/arbiter.h"

#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "memory/wait_log.h"
#include "tests/expect_error.h"

namespace npuemu {
namespace {

constexpr uint64_t kClockHz = 1'000'000'000;
/// A byte in each cycle.
constexpr BankSettings kPlainMemory{.bytes_per_second = kClockHz};
constexpr int kNpuBursts = 20'000, kNpuPending = 16;
constexpr double kCyclesAlone = 64.0 * kNpuBursts;
constexpr std::array kArbitrations{Arbitration::first_come, Arbitration::round_robin, Arbitration::priority};

MasterSettings at_share(double share) {
  return {.name = "camera", .bytes_per_second = static_cast<uint64_t>(share * kClockHz), .priority = 1};
}

struct Outcome {
  double cycles = 0;
  double cycles_lost = 0;
  std::vector<MasterTraffic> traffic;

  double share_of(size_t master) const { return traffic[master].moved_bytes / cycles; }
};

/// An NPU that reads a long stream, and offers each burst as soon as it has a pending place.
Outcome read_stream(Arbiter& arbiter, Cycle start = 0) {
  arbiter.take_traffic(start);
  std::deque<Cycle> pending(kNpuPending, start);
  double lost = 0;
  for (Address burst = 0; burst < kNpuBursts; ++burst, pending.pop_front()) {
    const Arbiter::Served served = arbiter.serve(pending.front(), 64 * burst, 64, false);
    pending.push_back(served.done);
    lost += served.cycles_lost;
  }
  return {static_cast<double>(pending.back() - start), lost, arbiter.take_traffic(pending.back())};
}

Outcome read_beside(std::vector<MasterSettings> masters, const InterconnectSettings& interconnect,
                    const BankSettings& memory = kPlainMemory) {
  Arbiter arbiter(memory, interconnect, std::move(masters), kClockHz);
  return read_stream(arbiter);
}

TEST(Arbiter, AStreamAtAShareSlowsTheNpuByOneOverTheRest) {
  for (const Arbitration arbitration : kArbitrations) {
    for (const double share : {0.01, 0.25, 0.45}) {
      const Outcome run = read_beside({at_share(share)}, {arbitration});
      EXPECT_NEAR(run.cycles / kCyclesAlone, 1 / (1 - share), 0.002) << share;
      EXPECT_DOUBLE_EQ(run.cycles_lost, run.cycles - kCyclesAlone);
      EXPECT_EQ(run.traffic[0].moved_bytes, run.traffic[0].asked_bytes);
      EXPECT_NEAR(run.share_of(0), share, 1e-6);
    }
  }
}

TEST(Arbiter, SaturatingMastersShareByTheirTurns) {
  const Outcome run = read_beside({{.weight = 2}, {.burst_bytes = 256}}, {Arbitration::round_robin, 0, 4});
  // A round is 4 x 64 + 2 x 64 + 256 bytes.
  EXPECT_NEAR(kCyclesAlone / run.cycles, 0.4, 0.001);
  EXPECT_NEAR(run.share_of(0), 0.2, 0.001);
  EXPECT_NEAR(run.share_of(1), 0.4, 0.001);
}

TEST(Arbiter, FirstComeSharesByWhatEachKeepsPending) {
  const Outcome run = read_beside({{.max_pending = 3 * kNpuPending}}, {});
  EXPECT_NEAR(kCyclesAlone / run.cycles, 0.25, 0.001);
  EXPECT_NEAR(run.share_of(0), 0.75, 0.001);
}

TEST(Arbiter, AStreamThatAsksForMoreThanItsTurnsLosesTheRest) {
  const Outcome run = read_beside({at_share(0.8)}, {Arbitration::round_robin});
  EXPECT_NEAR(run.traffic[0].asked_bytes / run.cycles, 0.8, 1e-6);
  EXPECT_NEAR(run.share_of(0), 0.5, 0.003);
}

TEST(Arbiter, TheHighestPriorityTakesAll) {
  const Outcome run = read_beside({{}, at_share(0.5)}, {Arbitration::priority, 2});
  EXPECT_EQ(run.cycles, kCyclesAlone);
  EXPECT_EQ(run.share_of(0), 0);
  EXPECT_NEAR(run.share_of(1), 0, 0.004) << "all but what its buffer holds";
}

TEST(Arbiter, EqualPrioritiesTakeTurnsBelowAHigherOne) {
  const Outcome run = read_beside({{}, at_share(0.5)}, {Arbitration::priority});
  EXPECT_NEAR(run.share_of(0), 0.25, 0.001);
  EXPECT_NEAR(kCyclesAlone / run.cycles, 0.25, 0.001);
}

TEST(Arbiter, StarvingTheNpuIsAnError) {
  for (const MasterSettings& master : {MasterSettings{.name = "camera", .priority = 1}, at_share(0.99999)}) {
    EXPECT_TRUE(
        fails_with(Status::bad_input, "masters.camera", [&] { read_beside({master}, {Arbitration::priority}); }));
  }
}

TEST(Arbiter, AFrameTakesOnlyItsPartOfThePeriod) {
  const MasterSettings frames{.priority = 1, .max_pending = 1, .period_ns = 25'600, .active_ns = 6'400};
  const Outcome run = read_beside({frames}, {Arbitration::priority});
  EXPECT_NEAR(run.share_of(0), 0.25, 0.004);
  EXPECT_NEAR(kCyclesAlone / run.cycles, 0.75, 0.004);
}

TEST(Arbiter, InterleavingCostsEachSideASeek) {
  BankSettings flash = kPlainMemory;
  flash.seek_ns = 100;
  EXPECT_NEAR(read_beside({{}}, {Arbitration::round_robin}, flash).cycles, kNpuBursts * 2 * (64 + 100), 200);
  const Outcome long_turns = read_beside({{.weight = 8}}, {Arbitration::round_robin, 0, 8}, flash);
  EXPECT_NEAR(long_turns.cycles, kNpuBursts * 2 * (64 + 100.0 / 8), 700);
  EXPECT_NEAR(long_turns.cycles_lost, long_turns.cycles - kCyclesAlone, 100) << "the NPU's own seeks are their doing";
}

TEST(Arbiter, InterleavingClosesTheOnlyOpenRow) {
  const BankSettings dram{.bytes_per_second = kClockHz, .row_ns = 40, .row_banks = 1};
  EXPECT_NEAR(read_beside({{}}, {Arbitration::round_robin}, dram).cycles, kNpuBursts * 2 * (64 + 40), 200);
}

TEST(Arbiter, RefreshComesOffTheTop) {
  const BankSettings dram{.bytes_per_second = kClockHz, .refresh_ns = 200, .refresh_interval_ns = 1000};
  EXPECT_NEAR(kCyclesAlone / read_beside({at_share(0.3)}, {}, dram).cycles, 0.8 - 0.3, 0.002);
}

// Burst by burst, a day would take hours.
TEST(Arbiter, ADayOfIdlenessPassesAtOnceAndChangesNothing) {
  constexpr Cycle kDay = 86'400 * kClockHz;
  for (const Arbitration arbitration : kArbitrations) {
    Arbiter arbiter(kPlainMemory, {arbitration}, {at_share(0.25), {}}, kClockHz);
    const Outcome first = read_stream(arbiter);
    const std::vector<MasterTraffic> idle = arbiter.take_traffic(kDay);
    EXPECT_NEAR(idle[0].moved_bytes / kDay, 0.25, 1e-6);
    EXPECT_NEAR(idle[1].moved_bytes / kDay, 0.75, 1e-6);
    EXPECT_NEAR(read_stream(arbiter, 2 * kDay).cycles / first.cycles, 1, 0.002);
  }
}

TEST(Arbiter, ExtremeFiguresEnd) {
  Arbiter arbiter({.bytes_per_second = 1'000'000'000'000'000}, {},
                  {{.burst_bytes = 4}, {.bytes_per_second = 1, .period_ns = 1'000'000'000'000, .active_ns = 1}},
                  kClockHz);
  for (const Cycle start : {Cycle{1}, Cycle{1} << 40, Cycle{1} << 54}) {
    EXPECT_NEAR(arbiter.serve(start, 0, 64, false).done, start, 8);
  }
}

TEST(Shares, TheClosedFormSaysWhatTheArbiterDoes) {
  std::mt19937 random(1);
  const auto upto = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int trial = 0; trial < 30; ++trial) {
    const InterconnectSettings interconnect{kArbitrations[trial % 3], 1, upto(4)};
    std::vector<MasterSettings> masters{at_share(0.01 * upto(25)), at_share(0.01 * upto(90)), {}};
    for (MasterSettings& master : masters) {
      master.burst_bytes = 16 << upto(3);
      master.weight = upto(4);
      master.priority = 1;
    }
    masters[0].priority = 2;
    const BankSettings memory{.bytes_per_second = kClockHz, .command_ns = upto(10)};
    const Outcome run = read_beside(masters, interconnect, memory);
    masters.push_back({.priority = 1, .weight = interconnect.npu_weight, .max_pending = kNpuPending});
    const std::vector<MasterShare> shares = share_memory(memory, interconnect.arbitration, masters);
    double load = shares[3].load;
    for (size_t n = 0; n < 3; ++n) {
      EXPECT_NEAR(shares[n].bytes_per_second / kClockHz, run.share_of(n), 0.01) << trial << ", master " << n;
      load += shares[n].load;
    }
    EXPECT_NEAR(shares[3].bytes_per_second / kClockHz, kCyclesAlone / run.cycles, 0.01) << trial;
    EXPECT_NEAR(load, 1, 1e-9);
  }
}

TEST(Shares, AMasterIsStarvedIfItGetsLessThanItsRate) {
  const std::vector<MasterSettings> masters{at_share(0.2), at_share(0.9), {}, at_share(0)};
  const std::vector<MasterShare> shares = share_memory(kPlainMemory, Arbitration::priority, masters);
  EXPECT_NEAR(shares[1].bytes_per_second, 0.8 * kClockHz, 1);
  for (size_t n = 0; n < masters.size(); ++n) EXPECT_EQ(shares[n].is_starved, n == 1 || n == 2) << n;
}

TEST(WaitLog, ALongCommandLosesOnlyDetail) {
  WaitLog log;
  for (Cycle time = 1; time <= 1'000'000; ++time) log.add(time, {1, 0.5});
  const WaitLog::Waits early = log.take(250'000), late = log.take(1'000'000);
  EXPECT_NEAR(early.cycles, 250'000, 1000);
  EXPECT_EQ(early.lost + late.lost, 500'000);
}

}  // namespace
}  // namespace npuemu
