// The steps of branches to a label.
#pragma once

#include "emulator/cpu/scalar/scalar.h"

namespace npuemu::cpu::scalar {

[[gnu::always_inline]] inline void take_branch(Core& core, const Op& op) {
  Steps::may_chain(core, op) ? Steps::branch(core, op, *op.link) : Steps::run_plainly(core, op);
}

template <unsigned kCondition>
void step_branch_if(Core& core, const Op& op) {
  core.passes(kCondition) ? take_branch(core, op) : Steps::run_next(core, op);
}

inline void step_branch(Core& core, const Op& op) { take_branch(core, op); }

inline void step_call(Core& core, const Op& op) {
  core.r[kLr] = op.next_pc() | 1;
  take_branch(core, op);
}

inline void step_branch_on_zero(Core& core, const Op& op) {
  (core.r[op.n] != 0) == op.o ? take_branch(core, op) : Steps::run_next(core, op);
}

/// What a pass of a low-overhead loop takes from LR.
inline uint32_t count_of_pass(const Core& core) { return 16 >> std::min(core.ltpsize, kNoTailPredication); }

template <bool kIsTailPredicated>
void step_loop_end(Core& core, const Op& op) {
  if (!kIsTailPredicated && core.ltpsize != kNoTailPredication) return Steps::run_plainly(core, op);
  const uint32_t count = count_of_pass(core);
  if (core.r[kLr] <= count) {
    core.ltpsize = kNoTailPredication;
    return Steps::run_next(core, op);
  }
  if (!Steps::may_chain(core, op)) return Steps::run_plainly(core, op);
  core.r[kLr] -= count;
  Steps::jump(core, op, *op.link);
}

}  // namespace npuemu::cpu::scalar
