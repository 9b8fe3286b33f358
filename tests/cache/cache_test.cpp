#include <gtest/gtest.h>

#include "cache/cache_registers.h"
#include "dma/axi_master.h"
#include "emulator/chip/simulation_context.h"
#include "memory/banks.h"

namespace npuemu {
namespace {

constexpr Cycle kLatency = 100;
constexpr Address kWayBytes = 256;

/// Four sets of four 64-byte lines, before a memory that moves a byte a cycle.
class Cached {
  SimulationContext context_;
  SimulationContext::Scope scope_{context_};
  AxiMaster master_{"master", Clock(1'000'000'000), {.sockets = {1, 0}, .stripe_bytes = {64, 64}, .beat_bytes = 8}};
  Bank memory_;

 public:
  explicit Cached(int write_back = 1, int command_ns = 0)
      : memory_("memory", {.bytes_per_second = 1'000'000'000, .latency_ns = kLatency, .command_ns = command_ns},
                1'000'000'000),
        cache("cache", {.size_bytes = 1024, .ways = 4, .hit_cycles = 2, .write_back = write_back}, 8) {
    master_.socket(Port::sram, 0).bind(cache.target);
    cache.initiator.bind(memory_.target);
    context_.elaborate();
  }

  /// Each returns how long the burst took on an idle bus.
  Cycle read(Address address, const Route& route = {}, int beats = 1) { return send(address, beats, false, route); }
  Cycle write(Address address, int beats = 8) { return send(address, beats, true, {}); }
  bool holds(Address address) { return read(address, {.allocates = false}) < kLatency; }
  uint64_t count(CacheEvent event) const { return cache.counts()[event]; }

  Cache cache;
  Cycle now = 0;

 private:
  Cycle send(Address address, int beats, bool write, const Route& route) {
    now += 1000;
    return master_.send(route, address, beats, write, now).done - now;
  }
};

TEST(Cache, AMissFetchesTheWholeLineAndItsNeighboursThenHit) {
  Cached bench;
  EXPECT_EQ(bench.read(8), 64 + kLatency);
  EXPECT_EQ(bench.read(56), 2 + 1);
  EXPECT_EQ(bench.read(56, {}, 2), 64 + kLatency) << "its second beat is in the next line";
  EXPECT_EQ(bench.count(CacheEvent::read_hit), 2);
  EXPECT_EQ(bench.count(CacheEvent::read_allocate_miss), 2);
}

TEST(Cache, TheLinesThatOneBurstMissesAreFetchedByOneBurst) {
  Cached bench(1, 10);
  EXPECT_EQ(bench.read(0, {}, 16), 10 + 128 + kLatency);
  EXPECT_EQ(bench.read(512, {.allocates = false}, 16), 10 + 128 + kLatency);
  EXPECT_EQ(bench.read(64, {}, 16), 10 + 64 + kLatency) << "its first line is there";
}

TEST(Cache, EachBurstSaysWhetherToLookAndWhetherToAllocate) {
  Cached bench;
  EXPECT_EQ(bench.read(0, {.allocates = false}), 8 + kLatency);
  EXPECT_FALSE(bench.holds(0));
  bench.read(0);
  EXPECT_TRUE(bench.holds(0));
  EXPECT_EQ(bench.read(0, {.cacheable = false}), 8 + kLatency);
  EXPECT_EQ(bench.count(CacheEvent::read_miss), 3);
}

TEST(Cache, TheTreePointsAwayFromTheLastUse) {
  Cached bench;
  for (const Address way : {0, 1, 2, 3, 0}) bench.read(way * kWayBytes);
  bench.read(4 * kWayBytes);
  // True LRU would have dropped the second line; the tree turns to the other half, and drops its older line.
  EXPECT_TRUE(bench.holds(1 * kWayBytes));
  EXPECT_FALSE(bench.holds(2 * kWayBytes));
  EXPECT_TRUE(bench.holds(0));
}

TEST(Cache, WriteBackDefersTheWriteUntilTheLineIsReplaced) {
  Cached bench;
  EXPECT_EQ(bench.write(0), 2 + 8);
  EXPECT_EQ(bench.write(kWayBytes, 1), 64 + kLatency) << "the rest of the line is read first";
  bench.read(2 * kWayBytes);
  bench.read(3 * kWayBytes);
  EXPECT_EQ(bench.read(4 * kWayBytes), 64 + 64 + kLatency);
  EXPECT_EQ(bench.count(CacheEvent::eviction), 1);
}

TEST(Cache, WriteThroughAlwaysGoesToMemory) {
  Cached bench(0);
  bench.read(0);
  EXPECT_EQ(bench.write(0), 64 + kLatency);
  EXPECT_EQ(bench.count(CacheEvent::write_through), 1);
  EXPECT_EQ(bench.cache.clean(0, 1023, false, bench.now), bench.now);
}

TEST(CacheRegisters, ARangeCommandIsBusyWhileItWritesDirtyLines) {
  using R = CacheRegisters;
  Cached bench;
  CacheRegisters registers(bench.cache);
  EXPECT_EQ(bench.write(0), 64 + kLatency) << "it starts disabled";
  registers.write(R::kControl, R::kEnable, 0);
  for (const Address line : {0, 64, 128}) bench.write(line);

  const Cycle start = bench.now + 1000;
  registers.write(R::kRangeStart, 63, start);
  registers.write(R::kRangeEnd, 64, start);
  registers.write(R::kCommand, R::kStartCommand | R::kCleanAndInvalidate, start);
  EXPECT_EQ(registers.read(R::kStatus, start + 2 * 64 + kLatency - 1), R::kCommandBusy);
  EXPECT_EQ(registers.read(R::kStatus, start + 2 * 64 + kLatency), R::kCommandEnded);
  EXPECT_FALSE(bench.holds(64));
  EXPECT_TRUE(bench.holds(128));
  registers.write(R::kControl, R::kEnable | R::kInvalidateAll, bench.now);
  EXPECT_FALSE(bench.holds(128));
}

TEST(CacheRegisters, AMonitorCountsOnlyWhileItIsEnabled) {
  using R = CacheRegisters;
  Cached bench;
  CacheRegisters registers(bench.cache);
  registers.write(R::kControl, R::kEnable, 0);
  bench.read(0);
  bench.read(0);
  registers.write(R::kControl, R::kEnable | 1 << 16, 0);
  bench.read(0);
  bench.read(64);
  EXPECT_EQ(registers.read(R::kMonitors, 0), 1);
  EXPECT_EQ(registers.read(R::kMonitors + 4, 0), 0);
  registers.write(R::kControl, R::kEnable | 1 << 18, 0);
  EXPECT_EQ(registers.read(R::kMonitors, 0), 0);
}

}  // namespace
}  // namespace npuemu
