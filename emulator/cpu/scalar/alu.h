// Arithmetic and logic, with a handler for each operation and kind of operand.
#pragma once

#include "emulator/cpu/scalar/scalar.h"

namespace npuemu::cpu::scalar {

/// In the order of the table's field `o`.
enum class Alu : uint8_t { and_, bic, orr, orn, eor, mov, mvn, tst, add, teq, adc, sbc, cmn, sub, rsb, cmp };
/// The first five are a register shifted by a constant, in the order of Shift.
enum class Source : uint8_t { lsl, lsr, asr, ror, rrx, plain, immediate };

constexpr bool only_compares(Alu alu) {
  return alu == Alu::tst || alu == Alu::teq || alu == Alu::cmn || alu == Alu::cmp;
}

struct AluResult {
  uint32_t value;
  uint32_t carry;  ///< 0 or 1, like the next. Compilers would pack narrower members into one register, at a cost.
  uint32_t overflow;
};

inline AluResult add_with_carry(uint32_t left, uint32_t right, bool carry) {
  const uint64_t sum = uint64_t{left} + right + carry;
  const auto value = static_cast<uint32_t>(sum);
  return {value, sum > UINT32_MAX, ((left ^ value) & (right ^ value)) >> 31 != 0};
}

// These two are the same without a carry, in a form for which compilers use the host's flags.

inline AluResult sum_of(uint32_t left, uint32_t right) {
  int32_t ignored = 0;
  return {left + right, left + right < left,
          __builtin_add_overflow(static_cast<int32_t>(left), static_cast<int32_t>(right), &ignored)};
}

inline AluResult difference_of(uint32_t left, uint32_t right) {
  int32_t ignored = 0;
  return {left - right, left >= right,
          __builtin_sub_overflow(static_cast<int32_t>(left), static_cast<int32_t>(right), &ignored)};
}

template <Source kSource>
uint32_t second_operand(const Core& core, const Op& op, bool& carry) {
  if constexpr (kSource == Source::immediate) {
    if (op.c) carry = op.i >> 31;
    return op.i;
  } else if constexpr (kSource == Source::plain) {
    return core.r[op.m];
  } else {
    if (kSource != Source::rrx && (op.h == 0 || op.h > 32)) __builtin_unreachable();  // spares `shift` its tests
    return shift(core.r[op.m], static_cast<unsigned>(kSource), op.h, carry);
  }
}

template <Alu kAlu, Source kSource>
[[gnu::always_inline]] inline AluResult calculate(const Core& core, const Op& op) {
  using enum Alu;
  bool carry = core.c;
  const uint32_t n = core.r[op.n], m = second_operand<kSource>(core, op, carry);
  switch (kAlu) {
    case and_:
    case tst:
      return {n & m, carry, core.v};
    case bic:
      return {n & ~m, carry, core.v};
    case orr:
      return {n | m, carry, core.v};
    case orn:
      return {n | ~m, carry, core.v};
    case eor:
    case teq:
      return {n ^ m, carry, core.v};
    case mov:
      return {m, carry, core.v};
    case mvn:
      return {~m, carry, core.v};
    case add:
    case cmn:
      return sum_of(n, m);
    case adc:
      return add_with_carry(n, m, core.c);
    case sbc:
      return add_with_carry(n, ~m, core.c);
    case rsb:
      return difference_of(m, n);
    default:
      return difference_of(n, m);
  }
}

inline void set_alu_flags(Core& core, const AluResult& result) {
  set_nz(core, result.value);
  core.c = result.carry != 0;
  core.v = result.overflow != 0;
}

template <Alu kAlu, Source kSource, bool kSetsFlags>
void run_alu(Core& core, const Op& op) {
  const AluResult result = calculate<kAlu, kSource>(core, op);
  if (!only_compares(kAlu)) core.r[op.d] = result.value;
  if (kSetsFlags) set_alu_flags(core, result);
}

template <bool kSubtracts>
void multiply_and_add(Core& core, const Op& op) {
  const uint32_t product = core.r[op.n] * core.r[op.m];
  core.r[op.d] = core.r[op.a] + (kSubtracts ? -product : product);
}

}  // namespace npuemu::cpu::scalar
