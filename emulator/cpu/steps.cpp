#include "emulator/cpu/steps.h"

namespace npuemu::cpu {

void Steps::run_plainly(Core& core, const Op& op) {
  const Op* at = &op;
  bool leaves = false;
  do {
    core.current_ = at;
    at->run(core, *at);
    leaves = core.leaves_block_ || at->ends_block;
  } while (!leaves && (++at)->step == run_plainly);
  if (leaves) return;
  if (core.memory.waits.has_passed_limit()) core.chain_limit_ = 0;
  run(core, *at);
}

void join_steps(std::span<Op> block) {
  Op& last = block.back();
  // Only an op that is sure to branch ends a block by itself.
  if (!last.ends_block || last.in_it_block()) last.step = Steps::run_plainly;
  last.ends_block = true;
  Handler next_alone = last.step;
  for (size_t index = block.size() - 1; index-- > 0;) {
    const Handler alone = block[index].step;
    for (const Handler next : {next_alone, block[index + 1].step}) {
      if (const Handler both = paired_step(alone, next)) block[index].step = both;
    }
    next_alone = alone;
  }
}

}  // namespace npuemu::cpu
