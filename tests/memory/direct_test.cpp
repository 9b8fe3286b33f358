// A master whose bursts are watched sends each as a transaction. One that calls its memories directly must agree.

#include <gtest/gtest.h>

#include <random>

#include "dma/axi_master.h"
#include "emulator/chip/simulation_context.h"

namespace npuemu {
namespace {

class DirectCalls : public testing::TestWithParam<int> {
 protected:
  int up_to(int most) { return static_cast<int>(random_() % (most + 1)); }
  /// Half of the time it is 0.
  int sometimes(int most) { return up_to(1) * up_to(most); }

  /// Gives the masters the same limits, and watches the second.
  void prepare(AxiMaster& direct, AxiMaster& watched) {
    context_.elaborate();
    for (int counter = 0; counter < 2; ++counter) {
      const int reads = sometimes(8), writes = sometimes(8);
      for (AxiMaster* master : {&direct, &watched}) master->set_limits(counter, reads, writes);
    }
    watched.on_burst = [this](const BurstEvent& /*burst*/) { ++transactions; };
  }

  static constexpr int kBursts = 2000;
  int transactions = 0;

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  SimulationContext context_;
  SimulationContext::Scope scope_{context_};
};

struct AdapterChain : sc_core::sc_module {
  AdapterChain(const sc_core::sc_module_name& name, const PortSettings& settings)
      : sc_module(name), adapters{{{"adapter0", settings}, {"adapter1", settings}}} {
    for (int n = 0; n < 2; ++n) {
      master.socket(Port::sram, n).bind(adapters[n].target);
      adapters[n].initiator.bind(memories[n].target);
    }
  }

  AxiMaster master{"master", Clock(1'000'000'000), {{2, 0}, {64, 64}, 8, 12}};
  std::array<TimingAdapter, 2> adapters;
  std::array<Memory, 2> memories{Memory("memory0"), Memory("memory1")};
};

TEST_P(DirectCalls, OfAnAdapterAndItsMemoryTakeTheTimeOfATransaction) {
  const PortSettings settings{up_to(50),     up_to(50), sometimes(8), sometimes(8),
                              sometimes(99), up_to(20), sometimes(50)};
  AdapterChain direct("direct", settings), watched("watched", settings);
  prepare(direct.master, watched.master);
  Cycle time = 0;
  for (int n = 0; n < kBursts; ++n, time += sometimes(40)) {
    const Route route{.counter = up_to(1)};
    const Address address = up_to(4095);
    const int beats = 1 + up_to(7);
    const bool write = up_to(1) == 1;
    const BurstTimes expected = watched.master.send(route, address, beats, write, time);
    const BurstTimes times = direct.master.send(route, address, beats, write, time);
    ASSERT_EQ(std::pair(times.accepted, times.done), std::pair(expected.accepted, expected.done)) << n;
  }
  EXPECT_EQ(transactions, kBursts);
}

/// Two banks, then a memory that is no bank, then nothing.
struct BankChain : sc_core::sc_module {
  static constexpr int kWindowBytes = 4096;

  BankChain(const sc_core::sc_module_name& name, const BankSettings& settings)
      : sc_module(name), banks{{{"bank0", settings, 800'000'000}, {"bank1", settings, 800'000'000}}} {
    master.socket(Port::sram, 0).bind(port.target);
    port.initiator.bind(router.target);
    router.attach(0, kWindowBytes, banks[0]);
    router.attach(kWindowBytes, kWindowBytes, banks[1]);
    router.attach(Address{2} * kWindowBytes, kWindowBytes, memory);
  }

  AxiMaster master{"master", Clock(800'000'000), {{1, 0}, {64, 64}, 8, 3}};
  SharedPort port{"port"};
  Router router{"router"};
  std::array<Bank, 2> banks;
  Memory memory{"memory"};
};

TEST_P(DirectCalls, OfAPortAndABankTakeTheTimeOfATransaction) {
  const BankSettings settings{.bytes_per_second = uint64_t{1'000'003} * up_to(9000),
                              .latency_ns = up_to(30),
                              .command_ns = sometimes(3),
                              .seek_ns = sometimes(9),
                              .word_bytes = 1 << up_to(5)};
  BankChain direct("direct", settings), watched("watched", settings);
  prepare(direct.master, watched.master);
  Cycle time = 0;
  for (int n = 0; n < kBursts; ++n, time += sometimes(40)) {
    const Route route{.counter = up_to(1)};
    const Address address = up_to(4 * BankChain::kWindowBytes);
    const int beats = 1 + up_to(7);
    const bool write = up_to(1) == 1;
    const BankPath path = direct.master.path_to_bank(route, address, write);
    ASSERT_EQ(path.leads_to(address), address < Address{2} * BankChain::kWindowBytes);
    ASSERT_FALSE(path.leads_to(address + BankChain::kWindowBytes));
    ASSERT_FALSE(watched.master.path_to_bank(route, address, write).leads_to(address));
    const BurstTimes expected = watched.master.send(route, address, beats, write, time);
    const BurstTimes times = path.leads_to(address) ? path.send(address, beats, write, time)
                                                    : direct.master.send(route, address, beats, write, time);
    ASSERT_EQ(std::pair(times.accepted, times.done), std::pair(expected.accepted, expected.done)) << n;
  }
}

TEST_P(DirectCalls, ARefreshThatNeverComesChangesNoBurst) {
  BankSettings settings{.bytes_per_second = uint64_t{1'000'003} * (100 + up_to(9000)),
                        .latency_ns = up_to(30),
                        .command_ns = sometimes(3),
                        .word_bytes = 1 << up_to(5),
                        .refresh_interval_ns = 100'000'000};
  BankTimer even(settings, 800'000'000);
  settings.refresh_ns = 1;
  BankTimer uneven(settings, 800'000'000);
  Address address = 0;
  Cycle time = 0;
  for (int n = 0; n < kBursts; ++n, time += sometimes(40)) {
    const int bytes = 8 + 8 * up_to(7);
    const bool write = up_to(1) == 1;
    ASSERT_EQ(even.serve(time, address, bytes, write), uneven.serve(time, address, bytes, write)) << n;
    address += bytes + 8 * sometimes(9);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, DirectCalls, testing::Range(0, 12));

}  // namespace
}  // namespace npuemu
