#pragma once

#include <optional>

#include "emulator/cpu/block_cache.h"
#include "emulator/cpu/bus.h"
#include "emulator/cpu/guest_memory.h"
#include "emulator/cpu/pipeline_models.h"
#include "emulator/cpu/state.h"
#include "emulator/cpu/stop.h"

namespace npuemu::cpu {

/// An Armv8.1-M processor without its exception model: whatever would take an exception stops it.
class Core : public State {
 public:
  explicit Core(Bus& bus, const PipelineModel& model = kCortexM55);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  /// Between runs it may be changed, saved and restored.
  State& state() { return *this; }
  const State& state() const { return *this; }

  /// Runs from r[kPc]. It must not be called from within a device access. If the bus throws, the state is that before
  /// the instruction, as for a fault.
  Stop run(uint64_t max_instructions);

  /// `run` stops before an instruction in this range, which need not be mapped.
  void set_trap_range(uint32_t base, uint32_t size);

  /// Goes to a function's or a return address, whose bit 0 is the Thumb bit. For use between runs.
  void set_pc(uint32_t address) {
    r[kPc] = address & ~1U;
    thumb = address & 1;
  }

  /// Within a device access these three are exact, and count up to the start of the instruction that makes it.
  uint32_t pc() const { return current_ ? current_->pc : r[kPc]; }
  uint64_t instructions() const { return instructions_ + (current_ ? current_->count - 1 : 0); }
  uint64_t cycles() const { return issue_cycles() + memory.waits.cycles(); }

  /// Decoded instructions that have been thrown away. Decoding costs the host far more than running.
  uint64_t dropped_instructions() const { return dropped_instructions_; }

  /// From a device access: `run` returns when this instruction is done.
  void request_stop() { stop_after(StopReason::requested); }

  /// Say so after anything but the core has written memory that may hold code. It costs little if that held none.
  void invalidate(uint32_t address, uint64_t size) { memory.note_change(address, size); }
  void invalidate(ByteView host_bytes) { memory.note_change(host_bytes); }

  /// Say so after the bus's windows have changed.
  void forget_windows() { memory.forget_windows(); }
  /// Or say this between runs, if the bus goes back and forth among sets of windows. Decoded code is kept for each.
  void change_windows(uint8_t set) {
    blocks_.set_context(set);
    memory.forget_data_windows();
    memory.forget_code_window();
  }

  /// For a Processor, before the first run: a write to a special register then ends `run`, and the next member counts.
  bool has_system = false;
  bool has_fp_context = true;
  bool has_pacbti = false;  ///< Pointer authentication and branch targets. It is set before the first run.

  /// Either may be null. They are changed only between runs.
  Follower* follower = nullptr;
  Gate* gate = nullptr;

  // The rest is for handlers.

  GuestMemory memory;

  /// Goes on at `target` after this instruction, at no cost.
  void jump(uint32_t target) {
    r[kPc] = target;
    branched_ = leaves_block_ = true;
  }
  void branch(uint32_t target) {
    cycles_ += taken_branch_cycles_;
    jump(target);
  }
  /// To an address whose bit 0 is the Thumb bit.
  void branch_exchange(uint32_t target) {
    branch(target & ~1U);
    if (!(target & 1)) [[unlikely]] {
      thumb = false;
      needs_attention_ = true;
    }
  }

  void stop_after(StopReason reason);

  /// Raises a fault if the stack pointer may not have this value.
  void check_stack(uint32_t sp) const {
    if (sp < stack_limit) [[unlikely]] {
      raise_fault(StopReason::stack_overflow, sp);
    }
  }

  /// Writes a register that may be SP.
  void set_register(unsigned number, uint32_t value) {
    if (number == kSp) check_stack(value &= ~3U);
    r[number] = value;
  }

 private:
  friend struct Steps;

  Stop run_until_stop(uint64_t max_instructions);
  template <bool kIsPlain>
  Stop run_blocks(uint64_t max_instructions);
  const Op& run_block(const Op* op, const Op* end);
  const Op& run_chain(const Op& first, uint64_t max_instructions);
  BlockCache::Block decode_block();
  std::optional<Stop> stop_before_block();
  void abandon_instruction();
  void drop_blocks();
  uint64_t issue_cycles() const { return cycles_ + (current_ && current_->count > 1 ? current_[-1].cycles : 0); }
  bool is_trap(uint32_t address) const { return address - trap_base_ < trap_size_; }

  const PipelineModel& model_;
  const uint64_t taken_branch_cycles_ = model_.taken_branch_cycles;
  const Op* current_ = nullptr;
  bool leaves_block_ = false;  ///< After the current instruction.
  bool branched_ = false;
  bool needs_attention_ = false;  ///< There is a pending stop, or the Thumb bit is clear.
  std::optional<Stop> pending_stop_;
  uint64_t instructions_ = 0;
  uint64_t chain_limit_ = 0;  ///< Steps enter no further block once `instructions_` has passed this.
  uint64_t cycles_ = 0;
  uint64_t dropped_instructions_ = 0;
  uint32_t trap_base_ = 0;
  uint32_t trap_size_ = 0;
  BlockCache blocks_;
};

/// Raises a fault unless the address is a multiple of `size`.
inline uint32_t aligned(uint32_t address, uint32_t size) {
  if (address & (size - 1)) [[unlikely]] {
    raise_fault(StopReason::unaligned, address);
  }
  return address;
}

}  // namespace npuemu::cpu
