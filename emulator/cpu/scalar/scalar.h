#pragma once

#include <algorithm>
#include <bit>
#include <initializer_list>

#include "emulator/cpu/handlers.h"
#include "emulator/cpu/steps.h"

namespace npuemu::cpu::scalar {

void add_alu(Handlers& handlers);
void add_bits(Handlers& handlers);
void add_branches(Handlers& handlers);
void add_dsp(Handlers& handlers);
void add_long_shifts(Handlers& handlers);
void add_memory(Handlers& handlers);
void add_products(Handlers& handlers);
void add_system(Handlers& handlers);

template <typename HandlerOrChooser>
void add_all(Handlers& handlers, std::initializer_list<const char*> rows, HandlerOrChooser handler) {
  for (const char* row : rows) handlers.add(row, handler);
}

inline void do_nothing(Core& /*core*/, const Op& /*op*/) {}

/// What an instruction sees of the program counter, and the word that its literals are measured from.
inline uint32_t visible_pc(const Op& op) { return op.pc + 4; }
inline uint32_t literal_base(const Op& op) { return visible_pc(op) & ~3U; }

/// For operands where the number of PC means zero.
inline uint32_t register_or_zero(const Core& core, unsigned number) { return number == kPc ? 0 : core.r[number]; }

inline uint64_t register_pair(const Core& core, const Op& op) { return uint64_t{core.r[op.h]} << 32 | core.r[op.l]; }
inline void set_register_pair(Core& core, const Op& op, uint64_t value) {
  core.r[op.l] = static_cast<uint32_t>(value);
  core.r[op.h] = value >> 32;
}

inline void set_nz(Core& core, uint32_t result) {
  core.n = result >> 31;
  core.z = result == 0;
}

inline int32_t signed_half(uint32_t value, bool top) { return static_cast<int16_t>(top ? value >> 16 : value); }

/// Sets Q if the value is out of range.
template <typename T>
T saturate(Core& core, T value, T lowest, T highest) {
  const T result = std::clamp(value, lowest, highest);
  core.q |= result != value;
  return result;
}

enum Shift : uint8_t { kLsl, kLsr, kAsr, kRor, kRrx };

/// By 0 to 255 bits. Leaves `carry` alone if nothing is shifted out.
[[gnu::always_inline]] inline uint32_t shift(uint32_t value, unsigned kind, unsigned amount, bool& carry) {
  if (kind == kRrx) {
    const uint32_t top = uint32_t{carry} << 31;
    carry = value & 1;
    return top | value >> 1;
  }
  if (amount == 0) return value;
  if (kind == kLsl) {
    const uint64_t wide = uint64_t{value} << std::min(amount, 33U);
    carry = wide >> 32 & 1;
    return static_cast<uint32_t>(wide);
  }
  if (kind == kRor) {
    const uint32_t result = std::rotr(value, static_cast<int>(amount));
    carry = result >> 31;
    return result;
  }
  const int64_t extended = kind == kAsr ? int64_t{static_cast<int32_t>(value)} : int64_t{value};
  const int64_t wide = extended >> std::min(amount - 1, 32U);
  carry = wide & 1;
  return static_cast<uint32_t>(wide >> 1);
}

inline uint32_t shift_without_carry(uint32_t value, unsigned kind, unsigned amount) {
  bool carry = false;
  return shift(value, kind, amount, carry);
}

}  // namespace npuemu::cpu::scalar
