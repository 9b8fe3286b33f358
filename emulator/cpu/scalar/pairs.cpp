// Steps that run two or three instructions for one jump. They are made for the forms that compilers use most.

#include "emulator/cpu/scalar/alu.h"
#include "emulator/cpu/scalar/branch_steps.h"
#include "emulator/cpu/scalar/transfer_steps.h"

namespace npuemu::cpu::scalar::pairs {
namespace {

using enum Alu;
using enum Source;
using enum Addressing;

template <Alu kAlu, Source kSource>
constexpr Shortcut kQuiet = always<run_alu<kAlu, kSource, false>>;
template <Alu kAlu, Source kSource>
constexpr Shortcut kFlagging = always<run_alu<kAlu, kSource, true>>;

/// What most often comes just before a condition is used.
constexpr std::array kTests{kFlagging<cmp, immediate>, kFlagging<cmp, plain>,      kFlagging<sub, immediate>,
                            kFlagging<tst, immediate>, kFlagging<and_, immediate>, kFlagging<mov, lsl>};

// clang-format off
constexpr std::array kCommon{
    kQuiet<mov, plain>, kQuiet<add, plain>, kQuiet<sub, plain>, kQuiet<and_, plain>, kQuiet<eor, plain>,
    kQuiet<add, immediate>, kQuiet<sub, immediate>, kQuiet<add, lsl>, kQuiet<mov, lsr>,
    kFlagging<mov, immediate>, kFlagging<add, immediate>, kFlagging<sub, immediate>, kFlagging<add, plain>,
    kFlagging<sub, plain>, kFlagging<mov, lsr>, &always<multiply_and_add<false>>,
    &load_at_once<uint32_t, offset>, &load_at_once<uint32_t, indexed>, &load_at_once<uint32_t, literal>,
    &load_at_once<uint8_t, offset>, &load_at_once<uint8_t, indexed>, &load_at_once<int8_t, indexed>,
    &store_at_once<uint32_t, offset>, &store_at_once<uint32_t, indexed>, &store_at_once<uint8_t, indexed>};
// clang-format on

constexpr unsigned kConditions = 14;

/// A step for each of `kFirsts` followed by each of the steps `kSeconds`.
template <const auto& kFirsts, const auto& kSeconds>
Handler find_pair(Handler first, Handler second) {
  constexpr size_t kRows = kFirsts.size(), kColumns = kSeconds.size();
  static constexpr auto kAlone = tabulate<kRows>([]<unsigned kRow>() -> Handler { return step<kFirsts[kRow]>; });
  static constexpr auto kPairs = tabulate<kRows * kColumns>(
      []<unsigned kIndex>() -> Handler { return step<kFirsts[kIndex / kColumns], kSeconds[kIndex % kColumns]>; });
  const size_t row = std::ranges::find(kAlone, first) - kAlone.begin();
  const size_t column = std::ranges::find(kSeconds, second) - kSeconds.begin();
  return row < kRows && column < kColumns ? kPairs[row * kColumns + column] : nullptr;
}

constexpr std::array kIt{&always<do_nothing>};
constexpr std::array kItAlone{&step<kIt[0]>};
constexpr auto kInItBlock = tabulate<kConditions>([]<unsigned kCondition>() { return &step_if<kCondition>; });
constexpr auto kItBlocks =
    tabulate<kConditions>([]<unsigned kCondition>() { return &step<kIt[0], step_if<kCondition>>; });
constexpr auto kBranches = tabulate<kConditions>([]<unsigned kCondition>() { return &step_branch_if<kCondition>; });
constexpr auto kCommonSteps = tabulate<kCommon.size()>([]<unsigned kIndex>() { return &step<kCommon[kIndex]>; });
constexpr Handler kIfEqual = step_branch_if<0>, kIfUnequal = step_branch_if<1>;
/// With the tests that most often end a loop.
constexpr std::array kBlockEnds{&step_branch,
                                &step_call,
                                &step_branch_on_zero,
                                &step_loop_end<false>,
                                &step<kFlagging<cmp, immediate>, kIfEqual>,
                                &step<kFlagging<cmp, immediate>, kIfUnequal>,
                                &step<kFlagging<cmp, plain>, kIfUnequal>,
                                &step<kFlagging<sub, immediate>, kIfUnequal>};

}  // namespace
}  // namespace npuemu::cpu::scalar::pairs

npuemu::cpu::Handler npuemu::cpu::paired_step(Handler first, Handler second) {
  using namespace scalar::pairs;
  for (const auto find :
       {find_pair<kIt, kInItBlock>, find_pair<kTests, kItAlone>, find_pair<kTests, kItBlocks>,
        find_pair<kTests, kBranches>, find_pair<kCommon, kCommonSteps>, find_pair<kCommon, kBlockEnds>}) {
    if (const Handler both = find(first, second)) return both;
  }
  return nullptr;
}
