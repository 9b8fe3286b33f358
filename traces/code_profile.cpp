#include "traces/code_profile.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"
#include "traces/table.h"

namespace npuemu {
namespace {

constexpr uint64_t kPicosecondsInSecond = 1'000'000'000'000;

uint64_t rescaled(uint64_t count, uint64_t from_hertz, uint64_t to_hertz) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<uint64_t>((Wide{count} * to_hertz + from_hertz - 1) / from_hertz);
}

}  // namespace

void CodeProfile::set_clock(uint64_t cycle, uint64_t hertz) {
  clocks.push_back({cycle, clocks.empty() ? 0 : time_of(cycle, kPicosecondsInSecond), hertz});
}

uint64_t CodeProfile::time_of(uint64_t cycle, uint64_t per_second) const {
  // A change's own cycle belongs to the clock before it, so that rounding never lets time go back.
  const Clock& clock = std::ranges::lower_bound(clocks.begin() + 1, clocks.end(), cycle, {}, &Clock::from_cycle)[-1];
  return rescaled(clock.from_picosecond, kPicosecondsInSecond, per_second) +
         rescaled(cycle - clock.from_cycle, clock.hertz, per_second);
}

std::string code_tables(const CodeProfile& code, size_t most_functions) {
  const uint64_t working = code.cycles - code.waiting_cycles;
  const auto share = [&](uint64_t cycles) {
    return fmt::format("{:.1f}%",
                       100.0 * static_cast<double>(cycles) / static_cast<double>(std::max<uint64_t>(working, 1)));
  };
  const size_t shown = std::min(most_functions, code.functions.size());
  Table functions({">own cycles", ">share", ">with callees", ">calls", ">waiting", "function"});
  for (const CodeProfile::Function& one : std::span(code.functions).first(shown)) {
    functions.add({with_commas(one.own_cycles), share(one.own_cycles), with_commas(one.total_cycles),
                   with_commas(one.calls), one.waiting_cycles == 0 ? "" : with_commas(one.waiting_cycles), one.name});
  }
  Table interrupts({">cycles", ">share", ">count", "interrupt"});
  for (const CodeProfile::Interrupt& one : code.interrupts) {
    interrupts.add({with_commas(one.cycles), share(one.cycles), with_commas(one.count), one.name});
  }
  return fmt::format("The CPU works for {} of its cycles, and waits for {}. The {} costliest of {} functions:\n{}{}",
                     with_commas(working), with_commas(code.waiting_cycles), shown, with_commas(code.functions.size()),
                     functions.text(), code.interrupts.empty() ? "" : '\n' + interrupts.text());
}

}  // namespace npuemu
