#include "emulator/cpu/scalar/branch_steps.h"

namespace npuemu::cpu::scalar {
namespace {

uint32_t label_of(const Op& op) { return visible_pc(op) + op.i; }
uint32_t register_or_pc(const Core& core, const Op& op, unsigned number) {
  return number == kPc ? visible_pc(op) : core.r[number];
}

template <unsigned kCondition>
void branch_if(Core& core, const Op& op) {
  if (core.passes(kCondition)) core.branch(label_of(op));
}

constexpr auto kConditionalBranches =
    tabulate<14>([]<unsigned kCondition>() { return &with_step<branch_if<kCondition>, step_branch_if<kCondition>>; });

void branch_to_label(Core& core, const Op& op) { core.branch(label_of(op)); }

void call_label(Core& core, const Op& op) {
  core.r[kLr] = op.next_pc() | 1;
  core.branch(label_of(op));
}

void branch_on_zero(Core& core, const Op& op) {
  if ((core.r[op.n] != 0) == op.o) core.branch(label_of(op));
}

template <bool kCalls>
void branch_to_register(Core& core, const Op& op) {
  core.branch_exchange(register_or_pc(core, op, op.m));
  if (kCalls) core.r[kLr] = op.next_pc() | 1;
}

template <bool kCalls>
void step_to_register(Core& core, const Op& op) {
  const Op* const target = Steps::find_target(core, op, register_or_pc(core, op, op.m));
  if (!target) return Steps::run_plainly(core, op);
  if (kCalls) core.r[kLr] = op.next_pc() | 1;
  Steps::branch(core, op, *target);
}

uint32_t table_entry(const Core& core, const Op& op) { return register_or_pc(core, op, op.n) + (core.r[op.m] << op.h); }

template <typename T>
void branch_by_table(Core& core, const Op& op) {
  core.branch(visible_pc(op) + 2 * core.memory.read<T>(table_entry(core, op)));
}

template <typename T>
void step_by_table(Core& core, const Op& op) {
  const uint8_t* entry = core.memory.readable_at_once(table_entry(core, op), sizeof(T), op.memory_hint);
  const Op* const target = entry ? Steps::find_target(core, op, visible_pc(op) + 2 * load<T>(entry) + 1) : nullptr;
  target ? Steps::branch(core, op, *target) : Steps::run_plainly(core, op);
}

void start_loop(Core& core, const Op& op) {
  core.r[kLr] = core.r[op.n];
  if (op.z != kNoTailPredication) core.ltpsize = op.z;
}

enum LoopEnd : uint8_t { kCounted, kTailPredicated, kEndless };

template <LoopEnd kKind>
void end_loop(Core& core, const Op& op) {
  if (kKind != kTailPredicated && core.ltpsize != kNoTailPredication) raise_fault(StopReason::invalid_state);
  if (kKind != kEndless) {
    const uint32_t count = count_of_pass(core);
    if (core.r[kLr] <= count) {
      core.ltpsize = kNoTailPredication;
      return;
    }
    core.r[kLr] -= count;
  }
  core.jump(label_of(op));
}

}  // namespace

void add_branches(Handlers& handlers) {
  add_all(handlers, {"b.conditional.narrow", "b.conditional"}, [](Op& op) { return kConditionalBranches[op.c](op); });
  add_all(handlers, {"b.narrow", "b"}, with_step<branch_to_label, step_branch>);
  handlers.add("bl", with_step<call_label, step_call>);
  handlers.add("bx", with_step<branch_to_register<false>, step_to_register<false>>);
  handlers.add("blx", with_step<branch_to_register<true>, step_to_register<true>>);
  handlers.add("mov.pc", [](Core& core, const Op& op) { core.branch(register_or_pc(core, op, op.m) & ~1U); });
  handlers.add("add.pc", [](Core& core, const Op& op) { core.branch((visible_pc(op) + core.r[op.m]) & ~1U); });
  handlers.add("cbz", with_step<branch_on_zero, step_branch_on_zero>);
  handlers.add("tbb", [](Op& op) {
    return op.h ? with_step<branch_by_table<uint16_t>, step_by_table<uint16_t>>(op)
                : with_step<branch_by_table<uint8_t>, step_by_table<uint8_t>>(op);
  });
  handlers.add("it", [](Op& op) {
    op.next_it = op.c << 4 | op.k;
    return pure<do_nothing>(op);
  });

  handlers.add("dls", pure<start_loop>);
  handlers.add("wls",
               [](Core& core, const Op& op) { core.r[op.n] ? start_loop(core, op) : core.branch(label_of(op)); });
  handlers.add("le", [](Op& op) {
    return std::array{with_step<end_loop<kCounted>, step_loop_end<false>>,
                      with_step<end_loop<kTailPredicated>, step_loop_end<true>>,
                      with_step<end_loop<kEndless>, Steps::run_plainly>}[op.o](op);
  });
  handlers.add("lctp", [](Core& core, const Op& /*op*/) { core.ltpsize = kNoTailPredication; });
  add_all(handlers, {"bf", "bfl", "bf.register", "bfcsel"}, pure<do_nothing>);
}

}  // namespace npuemu::cpu::scalar
