#include "emulator/cpu/scalar/alu.h"

namespace npuemu::cpu::scalar {
namespace {

template <Alu kAlu, Source kSource>
void run_alu_on_sp(Core& core, const Op& op) {
  const AluResult result = calculate<kAlu, kSource>(core, op);
  core.set_register(kSp, result.value);
  if (op.s) set_alu_flags(core, result);
}

template <Alu kAlu>
bool move_sp(Core& core, const Op& op) {
  const uint32_t sp = calculate<kAlu, Source::immediate>(core, op).value & ~3U;
  if (sp < core.stack_limit) return false;
  core.r[kSp] = sp;
  return true;
}

template <Alu kAlu, Source kSource>
Handler choose_alu_on_sp(Op& op) {
  if (kSource == Source::immediate && !op.s) op.step = step<move_sp<kAlu>>;
  return run_alu_on_sp<kAlu, kSource>;
}

/// A bit for each value of NZCV that passes the condition.
uint32_t passing_flags(unsigned condition) {
  uint32_t passing = 0;
  State state;
  for (uint32_t flags = 0; flags < 16; ++flags) {
    state.set_nzcv(flags << 28);
    passing |= uint32_t{state.passes(condition)} << flags;
  }
  return passing;
}

/// Code uses IT and CSEL where a branch would be hard to predict, so their steps have none.
uint32_t pick_if(bool condition, uint32_t chosen, uint32_t otherwise) {
  return otherwise ^ ((chosen ^ otherwise) & -uint32_t{condition});
}

template <Alu kAlu, Source kSource>
void run_alu_if(Core& core, const Op& op) {
  const bool passes = op.j >> (core.n * 8 + core.z * 4 + core.c * 2 + core.v) & 1;
  core.r[op.d] = pick_if(passes, calculate<kAlu, kSource>(core, op).value, core.r[op.d]);
}

template <Alu kAlu, Source kSource, bool kSetsFlags>
Handler choose_alu_step(Op& op) {
  const Handler run = pure<run_alu<kAlu, kSource, kSetsFlags || only_compares(kAlu)>>(op);
  if constexpr (!kSetsFlags && !only_compares(kAlu)) {
    if (!op.in_it_block()) return run;
    op.j = passing_flags(op.it >> 4);
    op.step_if_passed = std::exchange(op.step, step<always<run_alu_if<kAlu, kSource>>>);
  }
  return run;
}

bool sets_flags(const Op& op) { return op.s == 1 || (op.s == 2 && !op.in_it_block()); }

template <Source kSource>
Handler choose_alu(Op& op) {
  static constexpr auto kChoosers =
      tabulate<32>([]<unsigned kIndex>() { return &choose_alu_step<Alu{kIndex / 2}, kSource, kIndex % 2 == 1>; });
  if (op.d != kSp) return kChoosers[op.o * 2 + sets_flags(op)](op);
  if (Alu{op.o} == Alu::mov) return choose_alu_on_sp<Alu::mov, kSource>(op);
  return Alu{op.o} == Alu::add ? choose_alu_on_sp<Alu::add, kSource>(op) : choose_alu_on_sp<Alu::sub, kSource>(op);
}

Handler choose_register_alu(Op& op) {
  if (op.m == kPc) {
    op.i = visible_pc(op);
    return choose_alu<Source::immediate>(op);
  }
  static constexpr auto kChoosers = tabulate<5>([]<unsigned kKind>() { return &choose_alu<Source{kKind}>; });
  return op.t == kLsl && op.h == 0 ? choose_alu<Source::plain>(op) : kChoosers[op.t](op);
}

template <unsigned kKind, bool kSetsFlags>
void shift_by_register(Core& core, const Op& op) {
  bool carry = core.c;
  core.r[op.d] = shift(core.r[op.n], kKind, core.r[op.m] & 0xff, carry);
  if (kSetsFlags) set_alu_flags(core, {core.r[op.d], carry, core.v});
}

constexpr auto kShiftsByRegister =
    tabulate<8>([]<unsigned kIndex>() { return &pure<shift_by_register<kIndex / 2, kIndex % 2 == 1>>; });

template <unsigned kCondition>
void select_conditionally(Core& core, const Op& op) {
  const uint32_t n = register_or_zero(core, op.n), m = register_or_zero(core, op.m);
  const uint32_t otherwise = (op.o & 2 ? ~m : m) + (op.o & 1);
  core.r[op.d] = pick_if(core.passes(kCondition), n, otherwise);
}

constexpr auto kSelections =
    tabulate<16>([]<unsigned kCondition>() { return &pure<select_conditionally<kCondition>>; });

}  // namespace

void add_alu(Handlers& handlers) {
  add_all(handlers,
          {"add.imm3", "mov.imm8", "cmp.imm8", "add.imm8", "neg.narrow", "add.from_sp", "add.to_sp", "alu.immediate",
           "add.sp.immediate", "mov.immediate", "tst.immediate", "cmp.immediate", "addw", "movw"},
          choose_alu<Source::immediate>);
  add_all(
      handlers,
      {"movs.narrow", "shift.narrow", "add.narrow", "and.narrow", "adc.narrow", "tst.narrow", "cmp.narrow",
       "orr.narrow", "mvn.narrow", "add.high", "cmp.high", "mov.high", "alu", "add.sp", "mov", "mov.sp", "tst", "cmp"},
      choose_register_alu);
  add_all(handlers, {"shift.register.narrow", "shift.register"},
          [](Op& op) { return kShiftsByRegister[op.t * 2 + sets_flags(op)](op); });
  add_all(handlers, {"adr.narrow", "adr"},
          pure_lambda([](Core& core, const Op& op) { core.r[op.d] = literal_base(op) + op.i; }));
  handlers.add("movt",
               pure_lambda([](Core& core, const Op& op) { core.r[op.d] = op.i << 16 | (core.r[op.d] & 0xffff); }));
  handlers.add("csel", [](Op& op) { return kSelections[op.c](op); });
}

}  // namespace npuemu::cpu::scalar
