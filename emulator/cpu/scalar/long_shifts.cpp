#include "emulator/cpu/scalar/scalar.h"

namespace npuemu::cpu::scalar {
namespace {

/// Holds any 64-bit operand, of either signedness, shifted left by up to 63 bits.
__extension__ using Wide = __int128;

Wide widen(uint64_t value, bool is_signed) { return is_signed ? Wide{static_cast<int64_t>(value)} : Wide{value}; }
Wide widen(uint32_t value, bool is_signed) { return is_signed ? Wide{static_cast<int32_t>(value)} : Wide{value}; }

int amount_in(uint32_t value) { return static_cast<int8_t>(value); }

/// A negative amount shifts right.
uint64_t shift_wrapping(Wide value, int left) {
  if (left < 0) return static_cast<uint64_t>(value >> std::min(-left, 64));
  return left < 64 ? static_cast<uint64_t>(value) << left : 0;
}

/// Rounds to nearest when it shifts right, and saturates to `width` bits.
uint64_t shift_saturating(Core& core, Wide value, int left, bool is_signed, int width) {
  const Wide limit = Wide{1} << (is_signed ? width - 1 : width);
  Wide exact = 0;
  if (left < 0) {
    exact = ((value >> std::min(-left - 1, 64)) + 1) >> 1;
  } else if (left < 64) {
    exact = value << left;
  } else if (value != 0) {
    exact = value < 0 ? -2 * limit : limit;
  }
  return static_cast<uint64_t>(saturate<Wide>(core, exact, is_signed ? -limit : 0, limit - 1));
}

/// `t` is 0 for UQSHL, 1 for URSHR, 2 for SRSHR and 3 for SQSHL.
template <typename T>
T shift_by_immediate(Core& core, const Op& op, T value) {
  const int amount = static_cast<int>(op.i);
  const bool is_signed = op.t >= 2;
  return shift_saturating(core, widen(value, is_signed), op.t % 3 == 0 ? amount : -amount, is_signed, sizeof(T) * 8);
}

/// With `a`, the value is signed and the register counts to the right.
int leftward_amount(const Core& core, const Op& op) {
  return op.a ? -amount_in(core.r[op.m]) : amount_in(core.r[op.m]);
}

}  // namespace

void add_long_shifts(Handlers& handlers) {
  handlers.add("lsll.immediate", pure_lambda([](Core& core, const Op& op) {
                 const int amount = static_cast<int>(op.i);
                 set_register_pair(
                     core, op,
                     shift_wrapping(widen(register_pair(core, op), op.t == kAsr), op.t == kLsl ? amount : -amount));
               }));
  handlers.add("lsll", pure_lambda([](Core& core, const Op& op) {
                 set_register_pair(core, op,
                                   shift_wrapping(widen(register_pair(core, op), op.a), leftward_amount(core, op)));
               }));
  handlers.add("uqshll", pure_lambda([](Core& core, const Op& op) {
                 set_register_pair(core, op, shift_by_immediate(core, op, register_pair(core, op)));
               }));
  handlers.add("uqshl", pure_lambda([](Core& core, const Op& op) {
                 core.r[op.d] = shift_by_immediate(core, op, core.r[op.d]);
               }));
  handlers.add("uqrshll", pure_lambda([](Core& core, const Op& op) {
                 const Wide value = widen(register_pair(core, op), op.a);
                 set_register_pair(core, op, shift_saturating(core, value, leftward_amount(core, op), op.a, op.w));
               }));
  handlers.add("uqrshl", pure_lambda([](Core& core, const Op& op) {
                 core.r[op.d] = shift_saturating(core, widen(core.r[op.d], op.a), leftward_amount(core, op), op.a, 32);
               }));
}

}  // namespace npuemu::cpu::scalar
