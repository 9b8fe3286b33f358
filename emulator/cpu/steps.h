// The quick way to run a block. An op's `step` does its work and ends in a call of the next op's step, which a compiler
// makes a jump. A taken branch goes on into the next block likewise, so the core's loop is seldom come back to.
//
// A step takes a shortcut through the common case of its instruction. Whatever may fault, wait, stop or reach a device
// is left to the op's `run`, by way of Steps::run_plainly, so only that has to say where the core is.
#pragma once

#include <span>

#include "emulator/cpu/core.h"

namespace npuemu::cpu {

/// Does all that the op's `run` would, or returns false and has changed nothing.
using Shortcut = bool (*)(Core&, const Op&);

struct Steps {
  /// In instructions. It bounds the stack in a build that makes no jumps of calls.
  static constexpr uint64_t kMaxChain = 1024;

  /// The step of an op that has no shortcut, and the way out of one that fails.
  [[gnu::noinline]] static void run_plainly(Core& core, const Op& op);

  [[gnu::always_inline]] static void run(Core& core, const Op& op) { op.step(core, op); }
  [[gnu::always_inline]] static void run_next(Core& core, const Op& op) { run(core, (&op)[1]); }

  /// Whether this branch may leave its block without the core's loop.
  static bool may_chain(const Core& core, const Op& branch) {
    return branch.link && core.instructions_ + branch.count <= core.chain_limit_;
  }

  /// For a branch to an address whose bit 0 is the Thumb bit: the block to chain to, or null.
  static const Op* find_target(const Core& core, const Op& branch, uint32_t address) {
    return may_chain(core, branch) ? core.blocks_.find_recent(address ^ 1) : nullptr;
  }

  /// These count the branch's block and enter the next, as Core::jump and Core::branch lead to.
  [[gnu::always_inline]] static void jump(Core& core, const Op& from, const Op& to, uint64_t lost_cycles = 0) {
    core.instructions_ += from.count;
    core.cycles_ += from.cycles + lost_cycles;
    run(core, to);
  }
  [[gnu::always_inline]] static void branch(Core& core, const Op& from, const Op& to) {
    jump(core, from, to, core.taken_branch_cycles_);
  }
};

/// If `kThen` is a step itself, the two instructions cost one jump.
template <Shortcut kShortcut, Handler kThen = Steps::run>
[[gnu::flatten]] void step(Core& core, const Op& op) {
  if (!kShortcut(core, op)) [[unlikely]] {
    return Steps::run_plainly(core, op);
  }
  kThen(core, (&op)[1]);
}

/// A handler that cannot fault, branch or reach memory is its own shortcut.
template <Handler kRun>
bool always(Core& core, const Op& op) {
  kRun(core, op);
  return true;
}

/// The step of an op in an IT block.
template <unsigned kCondition>
void step_if(Core& core, const Op& op) {
  core.passes(kCondition) ? op.step_if_passed(core, op) : Steps::run_next(core, op);
}

// Choosers, for Handlers::add.

template <Handler kRun, Handler kStep>
Handler with_step(Op& op) {
  op.step = kStep;
  return kRun;
}

template <Handler kRun>
Handler pure(Op& op) {
  return with_step<kRun, step<always<kRun>>>(op);
}

template <typename Lambda>
void run_lambda(Core& core, const Op& op) {
  Lambda{}(core, op);
}

template <typename Lambda>
constexpr auto pure_lambda(Lambda /*lambda*/) {
  return &pure<run_lambda<Lambda>>;
}

/// Makes a block's steps ready to run: none goes past its end, and neighbours share one where they can.
void join_steps(std::span<Op> block);

/// The step that does the work of both, or null.
Handler paired_step(Handler first, Handler second);

}  // namespace npuemu::cpu
