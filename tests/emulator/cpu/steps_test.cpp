// Holds the steps, which chain blocks and take shortcuts, to the plain handlers, which are held to QEMU.

#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>

#include "emulator/cpu/core.h"
#include "emulator/cpu/float/arithmetic.h"
#include "isa/arm/dataflow.h"
#include "tools/cpudiff/cases/cases.h"
#include "tools/cpudiff/cases/values.h"

namespace npuemu::cpu {
namespace {

using cpudiff::Random;

constexpr uint32_t kPage = 4096;
/// A page each. The one between the data and the code belongs to a device.
constexpr uint32_t kQuickData = 0, kSlowData = kPage, kDevice = 2 * kPage, kCode = 3 * kPage, kEnd = 4 * kPage;

/// Random code mostly leaves these alone, and takes its addresses from them.
constexpr arm::RegisterSet kPointers = 1 << 5 | 1 << 6 | 1 << 7 | 1 << kSp | 1 << kPc;

/// What compilers use most.
constexpr std::array kUsualRows{
    "mov.high",  "add.high",      "add.narrow",    "add.imm8",           "mov.imm8",    "cmp.imm8",   "cmp.narrow",
    "alu",       "alu.immediate", "tst.immediate", "shift.narrow",       "addw",        "mla",        "ldr.narrow",
    "ldr.stack", "ldr.indexed",   "ldr.indexed",   "ldr.literal.narrow", "push.narrow", "pop.narrow", "fp.vadd"};

const arm::Form& form_named(std::string_view name) {
  return *std::ranges::find(arm::forms(), name, [](const arm::Form& form) { return form.row().name; });
}

uint32_t likely_encoding(const arm::Form& form, Random& random) {
  for (int attempt = 0;; ++attempt) {
    const uint32_t encoding = cpudiff::random_encoding(form, random).value_or(0xbf00);
    const std::optional<arm::Instruction> instruction = arm::decode(encoding);
    const arm::Dataflow flow = instruction ? arm::dataflow_of(*instruction) : arm::Dataflow{};
    if (attempt == 20 || (!(flow.results & kPointers) && !(flow.addresses & ~kPointers))) return encoding;
  }
}

struct Program {
  Bytes memory = Bytes(kEnd);
  std::vector<uint32_t> starts;  ///< Of its instructions.
  bool code_waits = false;
  bool has_system = false;

  uint32_t any_start(Random& random) const { return starts[random.below(starts.size())] | 1; }
};

/// A loop of usual instructions, with branches and IT blocks, in which one row is frequent.
Program random_program(const arm::Form& featured, Random& random) {
  static const std::vector<uint32_t> usual = [] {
    Random own(1);
    std::vector<uint32_t> encodings;
    for (size_t n = 0; n < 2000; ++n)
      encodings.push_back(likely_encoding(form_named(kUsualRows[n % kUsualRows.size()]), own));
    return encodings;
  }();
  Program program{.code_waits = random.one_in(8), .has_system = random.one_in(2)};
  uint32_t pc = kCode;
  const auto emit = [&](uint32_t encoding) {
    program.starts.push_back(pc);
    if (encoding >> 16) store<uint16_t>(&program.memory[std::exchange(pc, pc + 2)], encoding >> 16);
    store<uint16_t>(&program.memory[std::exchange(pc, pc + 2)], encoding);
  };
  const auto emit_branch = [&] {
    const uint32_t target = program.any_start(random), halfwords = (target - 1 - pc - 4) / 2, back = -halfwords & 0x7ff;
    const uint32_t condition = random.below(14), ahead = random.below(3);
    emit(random.one_of({0xd000 | condition << 8 | (halfwords & 0xff), 0xd000 | condition << 8 | ahead,  // b<condition>
                        0xd100 | (halfwords & 0xff), 0xb100 | (condition & 1) << 11 | ahead << 3,       // bne, cbz
                        0xf7fff800 | (halfwords & 0x7ff),                                               // bl
                        0xf00fc001 | (condition & 1) << 20 | (back & 1) << 11 | (back & ~1U)}));        // le, letp
  };
  for (uint32_t left = random.one_of({3, 8, 8, 20, 80}); left != 0; --left) {
    emit(random.one_in(4) ? likely_encoding(featured, random) : usual[random.below(usual.size())]);
    if (random.one_in(12)) {
      emit_branch();
    } else if (random.one_in(12)) {
      const uint32_t condition = random.below(14);
      emit(0xbf00 | condition << 4 | random.one_of({8, 8, 4, 12, 1}));
    }
  }
  if (random.one_in(2)) emit_branch();
  emit(0xe000 | ((kCode - pc - 4) / 2 & 0x7ff));
  for (uint32_t at = 0; at < kDevice; at += 4) {
    store<uint32_t>(&program.memory[at], random.one_in(2) ? program.any_start(random) : random.bits() & 0x3f030103);
  }
  return program;
}

State random_state(const Program& program, Random& random) {
  State state;
  for (uint32_t number = 0; number < kPc; ++number) {
    state.r[number] = random.one_in(4) ? program.any_start(random) : cpudiff::register_value(random);
    if (!(kPointers >> number & 1)) continue;
    const uint32_t page = random.one_in(8) ? random.one_of({kSlowData, kDevice, kCode}) : kQuickData;
    state.r[number] = page + random.below(256) * 4 + (number == kSp ? kPage / 2 : random.one_in(16));
  }
  if (random.one_in(2)) state.r[kLr] = random.below(40);
  state.r[kPc] = kCode;
  state.set_nzcv(random.bits());
  state.stack_limit = random.one_in(4) ? state.r[kSp] - 64 : 0;
  state.trap_division_by_zero = random.one_in(2);
  state.ltpsize = random.one_in(8) ? random.below(4) : kNoTailPredication;
  cpudiff::fill_lanes(random, state.vector_bytes, true);
  state.fpscr = random.one_in(4) ? cpudiff::fpscr_value(random) : 0;
  if (!random.one_in(4)) state.fpscr |= fp::kInexact;
  return state;
}

/// A core with its memory. It notes where the core says it is, at each access that is seen from outside.
class Machine : Bus, Follower {
 public:
  Machine(const Program& program, bool is_plain) : memory(program.memory), code_waits_(program.code_waits) {
    if (is_plain) core.follower = this;
    core.has_system = program.has_system;
    core.memory.set_watchpoints({{.address = 512, .bytes = 8, .sees_reads = true, .sees_writes = true}});
    core.memory.on_watched = [this](const Watchpoint&) { note(0); };
  }

  auto run(uint64_t instructions) {
    const Stop stop = core.run(instructions);
    return std::tuple(stop.reason, stop.pc, stop.address, core.instructions(), core.cycles(),
                      core.dropped_instructions(), std::exchange(notes_, 0));
  }

  Bytes memory;
  Core core{*this};

 private:
  Window window(uint32_t address) override {
    const uint32_t page = address / kPage * kPage;
    if (page == kDevice || page >= kEnd) return {};
    const uint32_t cycles = page == kSlowData || (page == kCode && code_waits_) ? 3 : 0;
    return {.base = page,
            .bytes = std::span(memory).subspan(page, kPage),
            .writable = true,
            .executable = page == kCode,
            .timing = {cycles, cycles}};
  }
  std::optional<uint32_t> read(uint32_t address, unsigned /*size*/) override {
    return address < kEnd ? std::optional(note(address)) : std::nullopt;
  }
  bool write(uint32_t address, unsigned /*size*/, uint32_t value) override {
    if (note(value) % 4 == 0) core.request_stop();
    return address < kEnd;
  }
  uint32_t note(uint32_t value) {
    for (const uint64_t part : {uint64_t{value}, uint64_t{core.pc()}, core.instructions(), core.cycles()}) {
      notes_ = notes_ * 1000003 + part;
    }
    return notes_;
  }

  void resumes() override {}
  void ran(std::span<const Op> /*ops*/) override {}
  void pauses(const Stop& /*stop*/) override {}

  bool code_waits_;
  uint64_t notes_ = 0;
};

void compare_runs(const arm::Form& featured, uint64_t seed, uint64_t& instructions) {
  SCOPED_TRACE(testing::Message() << featured.row().name << ", seed " << seed);
  Random random(seed);
  const Program program = random_program(featured, random);
  Machine quick(program, false), plain(program, true);
  for (int round = 0, is_stuck = true; round < 40; ++round) {
    if (is_stuck || random.one_in(2)) quick.core.state() = plain.core.state() = random_state(program, random);
    const uint64_t budget = random.one_in(8) ? random.below(3000) : random.below(300);
    const uint64_t wait = random.one_in(4) ? random.below(50) : UINT64_MAX;
    quick.core.has_fp_context = plain.core.has_fp_context = !random.one_in(16);
    quick.core.memory.waits.allow(wait);
    plain.core.memory.waits.allow(wait);
    const auto expected = plain.run(budget);
    ASSERT_EQ(quick.run(budget), expected);
    ASSERT_TRUE(quick.core.state() == plain.core.state());
    ASSERT_TRUE(quick.memory == plain.memory);
    is_stuck = std::get<StopReason>(expected) >= StopReason::breakpoint;
  }
  instructions += quick.core.instructions();
}

bool is_helium(const arm::Form& form) { return form.row().cost >= arm::Cost::predicate; }
bool is_float(const arm::Form& form) { return form.row().name.starts_with("fp."); }

TEST(Steps, RandomCodeRunsAsItDoesPlainly) {
  uint64_t seed = 0, instructions = 0;
  for (const arm::Form& form : arm::forms()) {
    for (int n = 0; n < (is_helium(form) ? 1 : 8) && !HasFailure(); ++n) compare_runs(form, ++seed, instructions);
  }
  EXPECT_GT(instructions, 1000 * seed) << "the code should not stop at its first instructions";
}

/// A square, what rounding takes from it, and a quotient, for operands of every exponent.
template <typename Real>
void compare_extremes() {
  constexpr uint16_t kWide = sizeof(Real) == 8 ? 0x100 : 0;
  // vmul s2, s0, s0; vfms s2, s0, s0; vdiv s4, s0, s6; b .  Or the same with d1, d0, d2 and d3.
  constexpr std::array<uint16_t, 7> kHalfwords{0xee20, 0x1a00 | kWide, 0xeea0, 0x1a40 | kWide,
                                               0xee80, 0x2a03 | kWide, 0xe7fe};
  Program program;
  store(&program.memory[kCode], kHalfwords);
  Machine quick(program, false), plain(program, true);
  using Limits = std::numeric_limits<Real>;
  for (int exponent = Limits::min_exponent; exponent < Limits::max_exponent - 2; ++exponent) {
    State state;
    state.r[kPc] = kCode;
    state.fpscr = fp::kFlush | fp::kInexact;
    state.set_fp(0, std::ldexp(1 + Limits::epsilon(), exponent));
    state.set_fp(24 / sizeof(Real), std::ldexp(Real{1}, -exponent));
    quick.core.state() = plain.core.state() = state;
    ASSERT_EQ(quick.run(4), plain.run(4));
    ASSERT_TRUE(quick.core.state() == plain.core.state()) << "exponent " << exponent;
  }
}

TEST(Steps, LeaveResultsAtTheEndsOfTheRangeToTheHandlers) {
  compare_extremes<float>();
  compare_extremes<double>();
}

TEST(Steps, TheHostsRoundingChangesNoResult) {
  uint64_t seed = 0, instructions = 0;
  for (const arm::Form& form : arm::forms()) {
    if (!is_float(form)) continue;
    std::fesetround(std::array{FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[++seed % 3]);
    compare_runs(form, seed, instructions);
  }
  std::fesetround(FE_TONEAREST);
}

}  // namespace
}  // namespace npuemu::cpu
