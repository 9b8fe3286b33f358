#include <cstdlib>
#include <limits>

#include "emulator/cpu/scalar/scalar.h"

namespace npuemu::cpu::scalar {
namespace {

uint32_t saturate_to_width(Core& core, int64_t value, unsigned width, bool is_unsigned) {
  const int64_t limit = int64_t{1} << (is_unsigned ? width : width - 1);
  return static_cast<uint32_t>(saturate<int64_t>(core, value, is_unsigned ? 0 : -limit, limit - 1));
}

void saturate_word(Core& core, const Op& op) {
  core.r[op.d] =
      saturate_to_width(core, static_cast<int32_t>(shift_without_carry(core.r[op.n], op.t, op.h)), op.w, op.u);
}

void saturate_halves(Core& core, const Op& op) {
  const uint32_t low = saturate_to_width(core, signed_half(core.r[op.n], false), op.w, op.u);
  core.r[op.d] = (low & 0xffff) | saturate_to_width(core, signed_half(core.r[op.n], true), op.w, op.u) << 16;
}

void add_saturating(Core& core, const Op& op) {
  const int64_t m = static_cast<int32_t>(core.r[op.m]);
  const auto n = saturate<int64_t>(core, int64_t{static_cast<int32_t>(core.r[op.n])} << op.b, INT32_MIN, INT32_MAX);
  core.r[op.d] = saturate_to_width(core, op.a ? m - n : m + n, 32, false);
}

enum LaneMode : uint8_t { kWrapping, kSaturating, kHalving };

/// Bit 2 of `o` subtracts. Bit 1 exchanges the halves of `m`, and gives the low lane the other operation.
template <typename T>
void add_in_lanes(Core& core, const Op& op) {
  constexpr unsigned kBits = sizeof(T) * 8;
  const bool exchanges = op.o & 2;
  const uint32_t n = core.r[op.n], m = std::rotr(core.r[op.m], exchanges ? 16 : 0);
  uint32_t result = 0, ge = 0;
  for (unsigned at = 0; at < 32; at += kBits) {
    const bool subtracts = (op.o >= 4) != (exchanges && at == 0);
    const int32_t left{static_cast<T>(n >> at)}, right{static_cast<T>(m >> at)};
    int32_t lane = subtracts ? left - right : left + right;
    if (lane >= (std::is_unsigned_v<T> && !subtracts ? 1 << kBits : 0)) ge |= ((1U << sizeof(T)) - 1) << at / 8;
    if (op.k == kSaturating)
      lane = std::clamp<int32_t>(lane, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    if (op.k == kHalving) lane >>= 1;
    result |= uint32_t{static_cast<std::make_unsigned_t<T>>(lane)} << at;
  }
  core.r[op.d] = result;
  if (op.k == kWrapping) core.ge = ge;
}

void select_bytes(Core& core, const Op& op) {
  uint32_t from_n = 0;
  for (unsigned byte = 0; byte < 4; ++byte) from_n |= core.ge >> byte & 1 ? 0xffU << byte * 8 : 0;
  core.r[op.d] = (core.r[op.n] & from_n) | (core.r[op.m] & ~from_n);
}

void sum_differences(Core& core, const Op& op) {
  uint32_t sum = register_or_zero(core, op.a);
  for (unsigned at = 0; at < 32; at += 8) {
    sum += std::abs(static_cast<uint8_t>(core.r[op.n] >> at) - static_cast<uint8_t>(core.r[op.m] >> at));
  }
  core.r[op.d] = sum;
}

}  // namespace

void add_dsp(Handlers& handlers) {
  handlers.add("sat", pure<saturate_word>);
  handlers.add("sat16", pure<saturate_halves>);
  handlers.add("qadd", pure<add_saturating>);
  handlers.add("parallel", [](Op& op) {
    if (op.o & 3) return op.u ? pure<add_in_lanes<uint16_t>>(op) : pure<add_in_lanes<int16_t>>(op);
    return op.u ? pure<add_in_lanes<uint8_t>>(op) : pure<add_in_lanes<int8_t>>(op);
  });
  handlers.add("sel", pure<select_bytes>);
  handlers.add("usad8", pure<sum_differences>);
}

}  // namespace npuemu::cpu::scalar
