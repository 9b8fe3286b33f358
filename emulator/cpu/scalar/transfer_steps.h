// Shortcuts of loads and stores, for memory that is at hand. None serves an instruction that moves SP, but for lists.
#pragma once

#include "emulator/cpu/scalar/scalar.h"

namespace npuemu::cpu::scalar {

enum class Addressing : uint8_t { offset, indexed, by_register, literal };

/// Of an indexed access, the chooser has put in `j` what is added to the base before it.
template <Addressing kMode>
uint32_t address_of(const Core& core, const Op& op) {
  switch (kMode) {
    case Addressing::offset:
      return core.r[op.n] + op.i;
    case Addressing::indexed:
      return core.r[op.n] + op.j;
    case Addressing::by_register:
      return core.r[op.n] + (core.r[op.m] << op.h);
    default:
      return literal_base(op) + op.i;
  }
}

template <typename T, Addressing kMode>
bool load_at_once(Core& core, const Op& op) {
  const uint8_t* bytes = core.memory.readable_at_once(address_of<kMode>(core, op), sizeof(T), op.memory_hint);
  if (!bytes) return false;
  if (kMode == Addressing::indexed) core.r[op.n] += op.i;
  core.r[op.t] = int64_t{load<T>(bytes)};
  return true;
}

template <typename T, Addressing kMode>
bool store_at_once(Core& core, const Op& op) {
  uint8_t* bytes = core.memory.writable_at_once(address_of<kMode>(core, op), sizeof(T), op.memory_hint);
  if (!bytes) return false;
  store(bytes, static_cast<T>(core.r[op.t]));
  if (kMode == Addressing::indexed) core.r[op.n] += op.i;
  return true;
}

template <Addressing kMode>
bool load_two_at_once(Core& core, const Op& op) {
  const uint32_t address = address_of<kMode>(core, op);
  const uint8_t* bytes = core.memory.readable_at_once(address, 8, op.memory_hint);
  if (!bytes || address % 4 != 0) return false;
  if (kMode == Addressing::indexed) core.r[op.n] += op.i;
  core.r[op.t] = load<uint32_t>(bytes);
  core.r[op.u] = load<uint32_t>(bytes + 4);
  return true;
}

template <Addressing kMode>
bool store_two_at_once(Core& core, const Op& op) {
  const uint32_t address = address_of<kMode>(core, op);
  uint8_t* bytes = core.memory.writable_at_once(address, 8, op.memory_hint);
  if (!bytes || address % 4 != 0) return false;
  store(bytes, core.r[op.t]);
  store(bytes + 4, core.r[op.u]);
  if (kMode == Addressing::indexed) core.r[op.n] += op.i;
  return true;
}

// Lists of registers, whose size in bytes the chooser has put in `j`.

inline uint32_t start_of_list(const Core& core, const Op& op) { return core.r[op.n] - (op.p ? op.j : 0); }

inline bool list_faults(const Core& core, const Op& op, uint32_t start) {
  return start % 4 != 0 || (start < core.stack_limit && op.w && op.n == kSp);
}

inline void write_back_list(Core& core, const Op& op, uint32_t start) {
  if (op.w) core.r[op.n] = op.p ? start : start + op.j;
}

/// All but the program counter.
inline void take_list(Core& core, const Op& op, uint32_t start, const uint8_t* words) {
  for (uint32_t left = op.i & 0x7fff; left; left &= left - 1, words += 4) {
    core.r[std::countr_zero(left)] = load<uint32_t>(words);
  }
  write_back_list(core, op, start);
}

inline bool store_list_at_once(Core& core, const Op& op) {
  const uint32_t start = start_of_list(core, op);
  uint8_t* words = core.memory.writable_at_once(start, op.j, op.memory_hint);
  if (!words || list_faults(core, op, start)) return false;
  for (uint32_t left = op.i; left; left &= left - 1, words += 4) store(words, core.r[std::countr_zero(left)]);
  write_back_list(core, op, start);
  return true;
}

inline bool load_list_at_once(Core& core, const Op& op) {
  const uint32_t start = start_of_list(core, op);
  const uint8_t* words = core.memory.readable_at_once(start, op.j, op.memory_hint);
  if (!words || list_faults(core, op, start)) return false;
  take_list(core, op, start, words);
  return true;
}

[[gnu::flatten]] inline void step_list_with_pc(Core& core, const Op& op) {
  const uint32_t start = start_of_list(core, op);
  const uint8_t* words = core.memory.readable_at_once(start, op.j, op.memory_hint);
  if (!words || list_faults(core, op, start)) return Steps::run_plainly(core, op);
  const Op* const target = Steps::find_target(core, op, load<uint32_t>(words + op.j - 4));
  if (!target) return Steps::run_plainly(core, op);
  take_list(core, op, start, words);
  Steps::branch(core, op, *target);
}

}  // namespace npuemu::cpu::scalar
