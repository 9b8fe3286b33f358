#include "emulator/cpu/core.h"

#include <algorithm>
#include <utility>

#include "emulator/cpu/handlers.h"
#include "emulator/cpu/steps.h"

namespace npuemu::cpu {
namespace {

/// Steps use the host's floating point, where that is sure to give Arm's results.
bool host_rounds_to_nearest() {
  const volatile float tiny = 0x1p-100F;
  return 1 + tiny == 1 - tiny;
}

}  // namespace

Core::Core(Bus& bus, const PipelineModel& model)
    : memory(
          bus, [this] { drop_blocks(); }, [this] { return current_ ? std::optional(instructions()) : std::nullopt; }),
      model_(model) {}

void Core::set_trap_range(uint32_t base, uint32_t size) {
  trap_base_ = base;
  trap_size_ = size;
  drop_blocks();
}

void Core::drop_blocks() {
  dropped_instructions_ += blocks_.size();
  blocks_.clear();
  memory.forget_code();
  leaves_block_ = true;
}

void Core::stop_after(StopReason reason) {
  if (!current_) return;
  pending_stop_ = Stop{.reason = reason, .pc = current_->pc, .encoding = current_->encoding};
  needs_attention_ = true;
  leaves_block_ = true;
}

Stop Core::run(uint64_t max_instructions) {
  r[kPc] &= ~1U;
  if ((it & 15) == 0) it = 0;
  needs_attention_ = !thumb;
  if (follower) follower->resumes();
  const Stop stop = run_until_stop(max_instructions);
  if (follower) follower->pauses(stop);
  return stop;
}

inline Stop Core::run_until_stop(uint64_t max_instructions) {
  try {
    const bool is_plain = follower || gate || !host_rounds_to_nearest();
    return is_plain ? run_blocks<true>(max_instructions) : run_blocks<false>(max_instructions);
  } catch (const Fault& fault) {
    const Op* const op = current_;
    abandon_instruction();
    // An instruction that lacks its floating-point context is run again.
    const size_t reached = op ? op->count - (fault.reason == StopReason::no_fp_context ? 1 : 0) : 0;
    if (follower && reached != 0) follower->ran({op + 1 - op->count, reached});
    return {fault.reason, r[kPc], fault.address, op ? op->encoding : 0};
  } catch (...) {
    abandon_instruction();
    throw;
  }
}

void Core::abandon_instruction() {
  pending_stop_.reset();
  if (!current_) return;
  r[kPc] = current_->pc;
  it = current_->it;
  instructions_ = instructions();
  cycles_ = issue_cycles();
  current_ = nullptr;
}

inline const Op& Core::run_block(const Op* op, const Op* end) {
  do {
    current_ = op;
    op->run(*this, *op);
  } while (++op != end && !leaves_block_);
  current_ = nullptr;
  return op[-1];
}

// The steps count every block but the last, of which they leave the last op that ran in `current_`.
inline const Op& Core::run_chain(const Op& first, uint64_t max_instructions) {
  const uint64_t allowed = std::min(max_instructions, Steps::kMaxChain);
  chain_limit_ = instructions_ + allowed - std::min<uint64_t>(allowed, BlockCache::kMaxBlockOps);
  first.step(*this, first);
  return *std::exchange(current_, nullptr);
}

template <bool kIsPlain>
Stop Core::run_blocks(uint64_t max_instructions) {
  const uint64_t start = instructions_;
  for (const Op* branch = nullptr;;) {
    const uint64_t left = max_instructions - (instructions_ - start);
    if (needs_attention_ || left == 0 || memory.waits.has_passed_limit()) [[unlikely]] {
      return stop_before_block().value_or(Stop{.reason = StopReason::budget_used, .pc = r[kPc]});
    }
    BlockCache::Block block = blocks_.find(r[kPc], it);
    if (block.empty()) [[unlikely]] {
      if (const std::optional<Stop> stop = stop_before_block()) return *stop;
      block = decode_block();
    } else if (!kIsPlain && branch) {  // Nothing has been decoded or dropped since it ran.
      branch->link = block.data();
    }
    size_t count = std::min<uint64_t>(block.size(), left);
    if (kIsPlain && gate && (count = gate->admit(block.first(count))) == 0) {
      return {.reason = StopReason::requested, .pc = r[kPc]};
    }
    branched_ = leaves_block_ = false;
    const Op& last = kIsPlain || count < block.size() ? run_block(block.data(), block.data() + count)
                                                      : run_chain(block.front(), left);
    block = {&last + 1 - last.count, last.count};
    branch = branched_ && !last.awaits_fetch ? &last : nullptr;
    if (!branched_) r[kPc] = last.next_pc();
    it = branched_ ? 0 : last.next_it;
    instructions_ += last.count;
    cycles_ += last.cycles;
    if (last.awaits_fetch) [[unlikely]] {
      memory.wait_for_code(block.front().pc, last.next_pc() - block.front().pc);
    }
    if (kIsPlain && follower && r[kPc] - follower->quiet_base >= follower->quiet_bytes) follower->ran(block);
  }
}

std::optional<Stop> Core::stop_before_block() {
  if (std::optional<Stop> stop = std::exchange(pending_stop_, std::nullopt)) {
    if (stop->reason == StopReason::requested) return Stop{.reason = stop->reason, .pc = r[kPc]};
    return stop;
  }
  if (is_trap(r[kPc])) return Stop{.reason = StopReason::trap, .pc = r[kPc]};
  if (!thumb) return Stop{.reason = StopReason::invalid_state, .pc = r[kPc]};
  return std::nullopt;
}

BlockCache::Block Core::decode_block() {
  if (blocks_.is_full()) drop_blocks();
  std::array<Op, BlockCache::kMaxBlockOps> ops;
  std::array<Demand, BlockCache::kMaxBlockOps> demands;
  size_t count = 0;
  uint32_t address = r[kPc];
  bool is_guarded = !has_system;
  for (bool ended = false; !ended && count < ops.size() && !is_trap(address);) {
    const std::optional<uint16_t> first = memory.fetch(address);
    const bool wide = first && arm::starts_wide_encoding(*first);
    const std::optional<uint16_t> last = wide ? memory.fetch(address + 2) : first;
    if (!last && count == 0) raise_fault(StopReason::wild_fetch, wide ? address + 2 : address);
    if (!last) break;
    const uint32_t encoding = wide ? uint32_t{*first} << 16 | *last : *last;
    Translation next = translate(encoding, address, count ? ops[count - 1].next_it : it);
    is_guarded = is_guarded || guard_fp_context(next.op);
    if (has_pacbti) guard_branch_target(next.op);
    demands[count] = next.demand;
    next.op.awaits_fetch = memory.code_waits();
    next.op.count = count + 1;
    ops[count++] = next.op;
    address = next.op.next_pc();
    ended = next.op.ends_block;
  }
  schedule(model_, {demands.data(), count}, {ops.data(), count});
  join_steps({ops.data(), count});
  return blocks_.add({ops.data(), count});
}

}  // namespace npuemu::cpu
