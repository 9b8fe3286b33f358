#include "emulator/cpu/scalar/scalar.h"

namespace npuemu::cpu::scalar {
namespace {

void extract_field(Core& core, const Op& op) {
  const uint32_t at_top = core.r[op.n] << (32 - op.h - op.w);
  core.r[op.d] = op.u ? at_top >> (32 - op.w) : static_cast<int32_t>(at_top) >> (32 - op.w);
}

void insert_field(Core& core, const Op& op) {
  const uint32_t mask = UINT32_MAX >> (32 - op.w) << op.h;
  core.r[op.d] = (core.r[op.d] & ~mask) | (register_or_zero(core, op.n) << op.h & mask);
}

template <typename T>
uint32_t extended(uint32_t value) {
  return static_cast<uint32_t>(int32_t{static_cast<T>(value)});
}

template <typename T>
void extend_and_add(Core& core, const Op& op) {
  core.r[op.d] = register_or_zero(core, op.n) + extended<T>(std::rotr(core.r[op.m], op.r));
}

template <typename T>
void extend_and_add_halves(Core& core, const Op& op) {
  const uint32_t n = register_or_zero(core, op.n), m = std::rotr(core.r[op.m], op.r);
  core.r[op.d] = ((n + extended<T>(m)) & 0xffff) | ((n >> 16) + extended<T>(m >> 16)) << 16;
}

/// Swaps neighbouring groups of bits, of which `mask` has the lower.
uint32_t swap_groups(uint32_t value, uint32_t mask, int width) {
  return (value & mask) << width | (value >> width & mask);
}

void reverse(Core& core, const Op& op) {
  const uint32_t in_halves = swap_groups(core.r[op.m], 0x00ff00ff, 8);
  const uint32_t bytes = std::rotr(in_halves, 16);
  const uint32_t bits = swap_groups(swap_groups(swap_groups(bytes, 0x0f0f0f0f, 4), 0x33333333, 2), 0x55555555, 1);
  core.r[op.d] = std::array{bytes, in_halves, bits, extended<int16_t>(in_halves)}[op.o];
}

void pack_halves(Core& core, const Op& op) {
  const uint32_t from_n = op.b ? 0xffff0000 : 0xffff;
  core.r[op.d] = (core.r[op.n] & from_n) | (shift_without_carry(core.r[op.m], op.t, op.h) & ~from_n);
}

}  // namespace

void add_bits(Handlers& handlers) {
  handlers.add("bfx", pure<extract_field>);
  handlers.add("bfi", pure<insert_field>);
  add_all(handlers, {"extend.narrow", "extend"}, [](Op& op) {
    return std::array{pure<extend_and_add<int16_t>>,       pure<extend_and_add<uint16_t>>,
                      pure<extend_and_add_halves<int8_t>>, pure<extend_and_add_halves<uint8_t>>,
                      pure<extend_and_add<int8_t>>,        pure<extend_and_add<uint8_t>>}[op.o](op);
  });
  add_all(handlers, {"rev.narrow", "rev"}, pure<reverse>);
  handlers.add("clz", pure_lambda([](Core& core, const Op& op) { core.r[op.d] = std::countl_zero(core.r[op.m]); }));
  handlers.add("pkh", pure<pack_halves>);
}

}  // namespace npuemu::cpu::scalar
