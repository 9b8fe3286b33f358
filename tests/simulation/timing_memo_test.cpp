#include "simulation/timing_memo.h"

#include <gmock/gmock.h>

#include "emulator/chip/simulation_context.h"

namespace npuemu {
namespace {

struct LargeOutcome {
  static size_t bytes() { return TimingMemo<LargeOutcome>::kMostBytes * 2 / 5; }
};

Task do_work(Process& process, std::vector<int> works, std::vector<bool>& were_known) {
  TimingMemo<LargeOutcome> memo;
  for (const int work : works) {
    WorkKey key;
    key.add(work);
    were_known.push_back(memo.find(process, std::move(key)) != nullptr);
    co_await process.until(process.now() + 10);
    were_known.back() ? memo.reuse(process) : memo.remember(process, {});
  }
}

/// Whether each work was known. The simulation runs in slices of so many cycles, or else with no limit.
std::vector<bool> known_among(const std::vector<int>& works, std::optional<Cycle> slice) {
  SimulationContext context;
  const SimulationContext::Scope scope(context);
  const Domain domain{Clock(1'000'000), context};
  Process process("process", domain);
  context.elaborate();
  std::vector<bool> were_known;
  process.start(do_work(process, works, were_known));
  while (were_known.size() < works.size()) context.advance(domain.clock, slice, [] { return false; });
  return were_known;
}

TEST(TimingMemo, ForgetsWhenItWouldPassItsLimit) {
  EXPECT_THAT(known_among({1, 2, 1, 2, 3, 3, 1}, std::nullopt),
              testing::ElementsAre(false, false, true, true, false, true, false));
}

TEST(TimingMemo, KeepsNothingWhileSoftwareCanInterfere) {
  EXPECT_THAT(known_among({1, 1}, 100), testing::ElementsAre(false, false));
}

}  // namespace
}  // namespace npuemu
