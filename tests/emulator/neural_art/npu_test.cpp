#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "cache/cache_registers.h"
#include "emulator/chip/chip.h"
#include "emulator/chip/families.h"
#include "emulator/chip/neural_art/family.h"
#include "emulator/neural_art/debug_counters.h"
#include "emulator/neural_art/epoch_timer.h"
#include "isa/neural_art/blob.h"
#include "isa/neural_art/registers.h"
#include "tests/emulator/cost_numbers.h"
#include "tests/expect_error.h"

namespace npuemu::neural_art {
namespace {

constexpr uint32_t kBlob = 0x3400'0000;
constexpr uint32_t kSource = 0x3420'0000;
constexpr uint32_t kDestination = 0x3427'0000;
constexpr uint32_t kFlash = 0x7000'0000;
constexpr int kBytes = 1 << 16;

/// Starts an epoch in which engine 0 reads a frame of bytes and engine 5 writes it.
std::string start_copy(uint32_t from, int bytes, std::string_view more = "") {
  std::string text = "write STRSWITCH.STRENG5 EN0=1 LINK0=STRENG0\nwrite STRSWITCH.CTRL.EN 1\n";
  for (const auto& [engine, address] : {std::pair(0, from), std::pair(5, kDestination)}) {
    text += fmt::format(
        "write STRENG{0}.CTRL RAW=1 SIZE0=8 DIR={1}\nwrite STRENG{0}.ADDR {2}\nwrite STRENG{0}.FSIZE {3}\n"
        "write STRENG{0}.LIMITEN FRAMELIMIT=1\nwrite STRENG{0}.LIMIT 1\n",
        engine, engine == 0 ? 0 : 1, address, bytes);
  }
  return text + fmt::format("{}\nwrite STRENG5.CTRL.EN 1\nwrite STRENG0.CTRL.EN 1\n", more);
}

std::string copy(uint32_t from, int bytes, std::string_view more = "") {
  return start_copy(from, bytes, more) +
         "poll STRENG5.CTRL.RUNNING 0\nwrite STRENG0.CTRL CONFCLR=1\nwrite STRENG5.CTRL CONFCLR=1\n";
}

class Bench : private ChipObserver {
 public:
  explicit Bench(const std::vector<std::string>& settings = {}, bool is_metered = false)
      : chip(platform_for({.overrides = settings}, kNpuName), observer(is_metered)) {
    std::iota(source.begin(), source.end(), 1);
    chip.memory().map(kSource, source);
    chip.memory().map(kFlash, source);
    chip.memory().map(kDestination, destination);
    chip.write_register(kCacheBase, CacheRegisters::kEnable);
  }

  uint32_t read(uint32_t offset) { return chip.read_register(kSecureBase + offset); }
  void write(uint32_t offset, uint32_t value) { chip.write_register(kSecureBase + offset, value); }
  void wait_for(uint32_t control) {
    EXPECT_TRUE(chip.run_until([&] { return kRunning.get(read(control)) == 0; }));
  }

  void start(const std::string& text) {
    chip.memory().unmap(kBlob);
    blob_ = assemble(text);
    chip.memory().map(kBlob, blob_);
    write(kEpochctrl.offset(0, epochctrl::kAddr), kBlob);
    write(kEpochctrl.offset(0), kEn.mask());
  }
  void run(const std::string& text) {
    start(text);
    wait_for(kEpochctrl.offset(0));
  }

  using ChipObserver::wants_bursts;

  Bytes source = Bytes(kBytes);
  Bytes destination = Bytes(kBytes);
  Chip chip;
  std::vector<Cost> epochs;

 private:
  ChipObserver& observer(bool is_metered) {
    wants_moved_bytes = is_metered;
    return *this;
  }
  void command_done(const FinishedCommand& /*command*/, const Cost& cost) override { epochs.push_back(cost); }

  Bytes blob_;
};

TEST(NeuralArt, UnitsAnswerAtTheirSecureAndNonSecureAddresses) {
  Bench bench;
  EXPECT_EQ(bench.chip.read_register(0x580e5004), 0x003e5001);
  EXPECT_EQ(bench.chip.read_register(0x480ef004), 0x00065117);
  EXPECT_EQ(bench.chip.read_register(0x580fe004) & 0xffff, 0x1121);
  EXPECT_TRUE(
      fails_with(Status::guest_fault, "0x58100000 is not aligned, or is no register", [&] { bench.read(0x20000); }));
}

TEST(NeuralArt, TheEpochControllerRunsABlobAndInterrupts) {
  Bench bench;
  bench.write(kIntctrl.offset(0), kEn.mask());
  bench.write(kIntctrl.offset(0, intctrl::kOrMask0), ~(1U << 28));
  EXPECT_FALSE(bench.chip.interrupts() >> 0 & 1);
  bench.run("label 1\n" + copy(kSource, 64) + "label 2\n" + copy(kSource, kBytes));
  EXPECT_EQ(bench.destination, bench.source);
  EXPECT_EQ(bench.read(kEpochctrl.offset(0, epochctrl::kLabel)), 2);
  ASSERT_EQ(bench.epochs.size(), 2);
  EXPECT_EQ(bench.epochs[0].share() + bench.epochs[1].share(), bench.chip.now());
  EXPECT_TRUE(bench.chip.interrupts() >> 0 & 1);
  EXPECT_FALSE(bench.chip.interrupts() >> 1 & 1);
  bench.write(kIntctrl.offset(0, intctrl::kClear), 1U << 28);
  EXPECT_FALSE(bench.chip.interrupts() >> 0 & 1);
}

TEST(NeuralArt, ADriversEpochRunsUntilItsTimeHasPassed) {
  Bench bench;
  bench.write(kIntctrl.offset(0), kEn.mask());
  bench.write(kIntctrl.offset(0, intctrl::kAndMask0), ~(1U << 0 | 1U << 5));
  const char* events = "write STRENG0.EVENT EN_OFLOW_FRM=1\nwrite STRENG5.EVENT EN_OFLOW_FRM=1";
  for (const Access& access : decode_blob(assemble(start_copy(kSource, kBytes, events)))) {
    if (access.kind != Access::Kind::write) continue;
    bench.write(access.offset, (bench.read(access.offset) & ~access.mask) | access.value);
  }
  EXPECT_NE(kRunning.get(bench.read(kStreng.offset(5))), 0);
  EXPECT_FALSE(bench.chip.interrupts() >> 0 & 1);
  bench.wait_for(kStreng.offset(5));
  EXPECT_GT(bench.chip.now(), kBytes);
  EXPECT_EQ(bench.destination, bench.source);
  EXPECT_TRUE(bench.chip.interrupts() >> 0 & 1);
}

TEST(NeuralArt, AStreamEngineInterruptsOnlyIfItsEventIsEnabled) {
  for (const auto& [event, raised] : {std::pair("EN_ILLCFG", 0U), std::pair("EN_OFLOW_FRM", 1U << 5)}) {
    Bench bench;
    bench.run(start_copy(kSource, 64, fmt::format("write STRENG5.EVENT {}=1", event)) + "poll STRENG5.CTRL.RUNNING 0");
    EXPECT_EQ(bench.read(kIntctrl.offset(0, intctrl::kStatus)), 1U << 28 | raised);
    // The engine's own flag is raw, and a write of it clears it.
    const uint32_t flags = kStreng.offset(5, streng::kIrq);
    EXPECT_EQ(bench.read(flags), 1U << 3);
    bench.write(flags, 1U << 3);
    EXPECT_EQ(bench.read(flags), 0);
  }
}

TEST(NeuralArt, APollThatNothingWillSatisfyIsAFaultAndAResetRecovers) {
  Bench bench;
  EXPECT_TRUE(fails_with(Status::guest_fault, "epoch 7 (offset 0xc): it waits for bits 0x1 of ARITH0.CTRL",
                         [&] { bench.run("label 7\npoll ARITH0.CTRL.EN 1"); }));
  EXPECT_EQ(bench.read(kIntctrl.offset(0, intctrl::kStatus)), 1U << 30);
  bench.chip.reset_npu();
  bench.run(copy(kSource, kBytes));
  EXPECT_EQ(bench.destination, bench.source);
}

/// What the second half of a copy adds, which leaves out its start and its end.
Cycle cycles_for_half(uint32_t from, const std::vector<std::string>& settings) {
  Bench bench(settings);
  bench.run("label 1\n" + copy(from, kBytes / 2) + "label 2\n" + copy(from, kBytes) + "label 3");
  return bench.epochs[1].share() - bench.epochs[0].share();
}

TEST(NeuralArtTiming, ALinkCarriesAnElementACycle) { EXPECT_EQ(cycles_for_half(kSource, {}), kBytes / 2); }

TEST(NeuralArtTiming, ASlowMemorySetsThePace) {
  EXPECT_EQ(cycles_for_half(kFlash, {"xspi2.bytes_per_kilocycle=125", "npu.slice_cycles=64"}), kBytes / 2 * 8);
}

// The link has a byte a cycle, so either flash is a little faster or a little slower than the datapath.
TEST(NeuralArtTiming, AnEpochIsBlamedOnItsMemoryOnlyIfThatIsTheSlower) {
  constexpr std::string_view kThroughAUnit =
      "write ARITH0.CTRL OBYTES=1\nwrite ARITH0.INSHIFTER FBYTESX=1 FOBYTESX=1\nwrite ARITH0.COEFFAC A=1\n"
      "write STRSWITCH.ARITH0_0 EN0=1 LINK0=STRENG0\nwrite STRSWITCH.STRENG5 EN0=1 LINK0=ARITH0\nwrite ARITH0.CTRL.EN "
      "1";
  const auto cost = [&](uint64_t bytes_per_second, int link_beats) {
    Bench bench({fmt::format("xspi2.bytes_per_second={}", bytes_per_second),
                 fmt::format("npu.link_beats_per_cycle={}", link_beats)});
    bench.run(copy(kFlash, kBytes, kThroughAUnit));
    return bench.epochs.at(0);
  };
  const Cost slow = cost(800'000'000, 1);
  EXPECT_EQ(slow.cycles[Cause::output_unit], 0);
  EXPECT_NEAR(slow.cycles[Cause::input], kBytes / 0.8, 1000);
  EXPECT_NEAR(cost(800'000'000, 2).share(), slow.share(), 1000);

  const Cost fast = cost(1'250'000'000, 1);
  EXPECT_EQ(fast.cycles[Cause::output_unit], kBytes);
  EXPECT_NEAR(fast.share() - cost(1'250'000'000, 2).share(), kBytes - kBytes / 1.25, 1000);
}

TEST(NeuralArtTiming, WhatAnEngineAllocatesIsAHitNextTime) {
  for (const int allocates : {0, 1}) {
    Bench bench;
    const std::string epoch =
        copy(kFlash, kBytes, fmt::format("write STRENG0.CID_CACHE CACHEABLE=1 ALLOC={}", allocates));
    bench.run(fmt::format("label 1\n{0}label 2\n{0}", epoch));
    EXPECT_EQ(bench.epochs[0].traffic[Port::ext].read.cache_misses, kBytes / 64);
    EXPECT_EQ(bench.epochs[1].traffic[Port::ext].read.cache_hits, allocates * kBytes / 64);
    EXPECT_EQ(bench.epochs[1].share() < bench.epochs[0].share() / 2, allocates == 1);
  }
}

TEST(NeuralArtTiming, AConvolutionUnitHasSeventyTwoMultipliersForThreeByThreeTaps) {
  const auto cycles = [](int side, bool wide) {
    return unit_cycles(
        {.products = uint64_t{7200} * side * side, .kernel_height = side, .kernel_width = side, .wide_features = wide},
        default_timing());
  };
  EXPECT_EQ(cycles(3, false), 900);
  EXPECT_EQ(cycles(3, true), 1800);
  EXPECT_EQ(cycles(1, false), 100);
}

// The boards' figures are from Magnus3327/stm32n6-edge-ai-benchmarks: epochs 8 and 1 of MobileNetV2 224.
TEST(NeuralArtTiming, AOneByOneConvolutionKeepsUpWithItsLinkAsOnABoard) {
  constexpr int kOutputs = 56 * 56 * 144;
  const UnitWork unit{
      .output_beats = kOutputs, .products = uint64_t{24} * kOutputs, .kernel_height = 1, .kernel_width = 1};
  EXPECT_NEAR(unit_cycles(unit, default_timing()) / 454'718.0, 1, 0.01);
}

TEST(NeuralArtTiming, InterleavingChannelsTakesATransferForEachByteAsOnABoard) {
  constexpr int kSide = 128;
  constexpr int kPixels = kSide * kSide;
  Bench bench;
  bench.run(copy(kSource, kPixels,
                 fmt::format("write STRENG0.FOFFSET {1}\nwrite STRENG0.LIMIT 3\nwrite STRENG5.CTRL SIZE0=8 DIR=1\n"
                             "write STRENG5.FSIZE WIDTH={0} HEIGHT={0}\nwrite STRENG5.DEPTH SIZE=1 OFFSET=3\n"
                             "write STRENG5.STRD LOFF={2}\nwrite STRENG5.FOFFSET 1\nwrite STRENG5.LIMIT 3",
                             kSide, kPixels, 3 * kSide)));
  EXPECT_EQ(bench.destination[3 * 5 + 2], bench.source[2 * kPixels + 5]);
  EXPECT_EQ(bench.epochs[0].traffic[Port::sram].write.beats, 3 * kPixels);
  const double cycles_a_byte = static_cast<double>(bench.epochs[0].share()) / (3 * kPixels);
  EXPECT_NEAR(cycles_a_byte, 173'230.0 / (224 * 224 * 3), 0.03);
}

TEST(NeuralArtDebugCounters, MeasureAnEpochAndCountItsBeatsAndBursts) {
  using D = DebugCounters;
  constexpr uint32_t kHigh = 1 << 14;
  constexpr uint32_t kRising = 2 << 14;
  constexpr uint32_t kBetweenFirstTwo = 1 << 19 | 1 << 20 | 0 << 21 | 1 << 25;
  const std::array<uint32_t, 6> settings{D::kSourceValid << 1 | kRising,
                                         (D::kInterrupt + 5) << 1 | kRising,
                                         D::kAlwaysHigh << 1 | kHigh | kBetweenFirstTwo,
                                         (D::kDestinationStalled + 5) << 1,
                                         (D::kReadBursts + 6) << 1 | kHigh,
                                         (D::kWriteBursts + 7) << 1 | kHigh};
  Bench bench;
  for (uint32_t n = 0; n < settings.size(); ++n)
    bench.write(kDebugTrace.offset(0, D::kObservers + 4 * n), settings[n] | 1);
  bench.run(copy(kSource, kBytes, "write STRENG5.EVENT EN_OFLOW_FRM=1"));
  const auto count = [&](uint32_t n) { return bench.read(kDebugTrace.offset(0, D::kCounts + 4 * n)); };
  EXPECT_EQ(count(1), 1);
  EXPECT_EQ(count(2), bench.epochs[0].share() - bench.epochs[0].cycles[Cause::command_fetch]);
  EXPECT_EQ(count(3), kBytes);
  EXPECT_EQ(count(4), kBytes / 64);
  EXPECT_EQ(count(5), kBytes / 64);
}

// Or the epoch that they delay would lend its timing to later ones.
TEST(NeuralArt, AResetForgetsThePendingBursts) {
  const auto cycles_after_reset = [](Cycle pause) {
    Bench bench({"axisram3.latency_ns=50000", "npu.pending_bursts=1"});
    bench.start(copy(kSource, 64));
    bench.chip.pass(20'000);
    EXPECT_TRUE(bench.chip.is_running());
    bench.chip.reset_npu();
    bench.chip.pass(pause);
    bench.run(copy(kSource, 64));
    return bench.epochs.at(0).share();
  };
  EXPECT_EQ(cycles_after_reset(0), cycles_after_reset(10'000'000));
}

/// Epochs that differ in little: a length, a memory, or what they ask of the cache.
std::string random_epochs(std::mt19937& random) {
  std::string text;
  for (uint32_t label = 1, count = 1 + random() % 3; label <= count; ++label) {
    const uint32_t from = (random() % 2 == 0 ? kSource : kFlash) + random() % 2 * 4096;
    const int bytes = random() % 4 == 0 ? 3000 : 1024;
    const std::string use = fmt::format("write STRENG0.CID_CACHE CACHEABLE=1 ALLOC={}", random() % 2);
    text += fmt::format("label {}\n", label) + copy(from, bytes, from >= kFlash ? use : "");
  }
  return text;
}

// A chip whose observer wants bursts times every epoch anew.
TEST(NeuralArt, ReusedTimingIsThatOfFreshTimingWhateverTheCacheHolds) {
  constexpr uint32_t kCountingCache = CacheRegisters::kEnable | 0x3333'0000;
  const auto take_numbers = [](Bench& bench) {
    std::vector<uint64_t> numbers = numbers_of(std::exchange(bench.epochs, {}));
    numbers.push_back(bench.chip.now());
    for (uint32_t n = 0; n < 8; ++n)
      numbers.push_back(bench.chip.read_register(kCacheBase + CacheRegisters::kMonitors + 4 * n));
    return numbers;
  };
  for (const char* setting : {"cache.size_bytes=262144", "cache.size_bytes=4096", "xspi2.refresh_ns=300"}) {
    std::array<Bench, 2> benches{Bench({setting}, true), Bench({setting}, true)};
    benches[0].wants_bursts = true;
    std::mt19937 random(1);
    for (int job = 0; job < 300; ++job) {
      const std::string epochs = random_epochs(random);
      const uint32_t event = random() % 8;
      for (Bench& bench : benches) {
        if (event < 4) bench.chip.pass(2'000'000);
        if (event < 4) bench.chip.begin_inference();
        bench.chip.write_register(kCacheBase,
                                  event == 0 ? 0 : kCountingCache | (event < 3 ? CacheRegisters::kInvalidateAll : 0));
        if (job == 200) bench.chip.set_clocks(600'000'000, 800'000'000);
        bench.run(epochs);
      }
      ASSERT_EQ(take_numbers(benches[1]), take_numbers(benches[0])) << setting << ", job " << job;
    }
    EXPECT_EQ(benches[0].chip.reused_timings(), 0);
    EXPECT_GT(benches[1].chip.reused_timings(), 50) << setting;
  }
}

}  // namespace
}  // namespace npuemu::neural_art
