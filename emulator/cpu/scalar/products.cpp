#include "emulator/cpu/scalar/alu.h"

namespace npuemu::cpu::scalar {
namespace {

int64_t signed_register(const Core& core, unsigned number) {
  return static_cast<int32_t>(register_or_zero(core, number));
}

int64_t product_of_halves(const Core& core, const Op& op) {
  return int64_t{signed_half(core.r[op.n], op.x)} * signed_half(core.r[op.m], op.y);
}

int64_t dual_product(const Core& core, const Op& op) {
  const int64_t low = int64_t{signed_half(core.r[op.n], false)} * signed_half(core.r[op.m], op.x);
  const int64_t high = int64_t{signed_half(core.r[op.n], true)} * signed_half(core.r[op.m], !op.x);
  return op.b ? low - high : low + high;
}

int64_t word_by_half(const Core& core, const Op& op) {
  return signed_register(core, op.n) * signed_half(core.r[op.m], op.y) >> 16;
}

/// The sum wraps, and Q says so.
template <auto kProduct>
void accumulate_word(Core& core, const Op& op) {
  const int64_t sum = kProduct(core, op) + signed_register(core, op.a);
  core.q |= sum != static_cast<int32_t>(sum);
  core.r[op.d] = static_cast<uint32_t>(sum);
}

template <auto kProduct>
void accumulate_pair(Core& core, const Op& op) {
  set_register_pair(core, op, register_pair(core, op) + kProduct(core, op));
}

uint64_t long_product(const Core& core, const Op& op) {
  if (op.u) return uint64_t{core.r[op.n]} * core.r[op.m];
  return int64_t{static_cast<int32_t>(core.r[op.n])} * static_cast<int32_t>(core.r[op.m]);
}

void multiply_for_top_word(Core& core, const Op& op) {
  const uint64_t product = long_product(core, op);
  const uint64_t addend = uint64_t{register_or_zero(core, op.a)} << 32 | uint64_t{op.r} << 31;
  core.r[op.d] = (op.b ? addend - product : addend + product) >> 32;
}

void divide_words(Core& core, const Op& op) {
  if (core.r[op.m] == 0) {
    if (core.trap_division_by_zero) raise_fault(StopReason::division_by_zero);
    core.r[op.d] = 0;
  } else if (op.u) {
    core.r[op.d] = core.r[op.n] / core.r[op.m];
  } else {  // in 64 bits, because the lowest number divided by -1 would trap on the host
    core.r[op.d] =
        static_cast<uint32_t>(int64_t{static_cast<int32_t>(core.r[op.n])} / static_cast<int32_t>(core.r[op.m]));
  }
}

bool divide_by_nonzero(Core& core, const Op& op) { return core.r[op.m] != 0 && always<divide_words>(core, op); }

}  // namespace

void add_products(Handlers& handlers) {
  handlers.add("mul.narrow", pure_lambda([](Core& core, const Op& op) {
                 core.r[op.d] *= core.r[op.n];
                 if (!op.in_it_block()) set_nz(core, core.r[op.d]);
               }));
  handlers.add("mul", pure_lambda([](Core& core, const Op& op) { core.r[op.d] = core.r[op.n] * core.r[op.m]; }));
  handlers.add("mla",
               [](Op& op) { return op.b ? pure<multiply_and_add<true>>(op) : pure<multiply_and_add<false>>(op); });
  handlers.add("smlaxy", pure<accumulate_word<product_of_halves>>);
  handlers.add("smlad", pure<accumulate_word<dual_product>>);
  handlers.add("smlaw", pure<accumulate_word<word_by_half>>);
  handlers.add("smmla", pure<multiply_for_top_word>);
  handlers.add("mull", pure_lambda([](Core& core, const Op& op) {
                 set_register_pair(core, op, long_product(core, op) + (op.a ? register_pair(core, op) : 0));
               }));
  handlers.add("umaal", pure_lambda([](Core& core, const Op& op) {
                 set_register_pair(core, op, uint64_t{core.r[op.n]} * core.r[op.m] + core.r[op.l] + core.r[op.h]);
               }));
  handlers.add("smlalxy", pure<accumulate_pair<product_of_halves>>);
  handlers.add("smlald", pure<accumulate_pair<dual_product>>);
  handlers.add("div", with_step<divide_words, step<divide_by_nonzero>>);
}

}  // namespace npuemu::cpu::scalar
