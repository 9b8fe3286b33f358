#include "emulator/cpu/scalar/transfer_steps.h"

namespace npuemu::cpu::scalar {
namespace {

/// Calls `access` with the address, and then writes the base register back if the instruction says so.
template <Addressing kMode, typename Access>
[[gnu::always_inline]] inline void at_address(Core& core, const Op& op, const Access& access) {
  if constexpr (kMode == Addressing::indexed) {
    const uint32_t base = core.r[op.n];
    const uint32_t moved = op.n == kSp ? (base + op.i) & ~3U : base + op.i;
    if (op.n == kSp) core.check_stack(moved);
    access(address_of<kMode>(core, op));
    core.r[op.n] = moved;
  } else {
    access(address_of<kMode>(core, op));
  }
}

/// Returns whether the instruction writes its base back.
bool prepare_index(Op& op) {
  op.j = op.p ? op.i : 0;
  return op.w;
}

template <Addressing kMode, Handler kRun, Shortcut kShortcut>
Handler with_transfer_step(Op& op) {
  return kMode == Addressing::indexed && op.n == kSp ? kRun : with_step<kRun, step<kShortcut>>(op);
}

template <typename T, Addressing kMode>
void load_one(Core& core, const Op& op) {
  at_address<kMode>(core, op, [&](uint32_t address) { core.r[op.t] = int64_t{core.memory.read<T>(address)}; });
}

template <Addressing kMode>
void load_sp(Core& core, const Op& op) {
  at_address<kMode>(core, op, [&](uint32_t address) { core.r[kSp] = core.memory.read<uint32_t>(address) & ~3U; });
}

template <Addressing kMode>
void load_pc(Core& core, const Op& op) {
  at_address<kMode>(core, op, [&](uint32_t address) { core.branch_exchange(core.memory.read<uint32_t>(address)); });
}

template <typename T, Addressing kMode>
void store_one(Core& core, const Op& op) {
  at_address<kMode>(core, op, [&](uint32_t address) { core.memory.write(address, static_cast<T>(core.r[op.t])); });
}

template <typename T, Addressing kMode>
Handler choose_direction(Op& op) {
  if constexpr (std::is_unsigned_v<T> && kMode != Addressing::literal) {
    if (!op.l) return with_transfer_step<kMode, store_one<T, kMode>, store_at_once<T, kMode>>(op);
  }
  return with_transfer_step<kMode, load_one<T, kMode>, load_at_once<T, kMode>>(op);
}

template <Addressing kMode>
Handler choose_transfer(Op& op) {
  if (op.l && op.t == kSp) return load_sp<kMode>;
  if (op.x) return op.z ? choose_direction<int16_t, kMode>(op) : choose_direction<int8_t, kMode>(op);
  return std::array{choose_direction<uint8_t, kMode>, choose_direction<uint16_t, kMode>,
                    choose_direction<uint32_t, kMode>}[op.z](op);
}

template <Addressing kMode>
void load_two(Core& core, const Op& op) {
  at_address<kMode>(core, op, [&](uint32_t address) {
    const auto first = core.memory.read<uint32_t>(aligned(address, 4));
    core.r[op.u] = core.memory.read<uint32_t>(address + 4);
    core.r[op.t] = first;
  });
}

template <Addressing kMode>
void store_two(Core& core, const Op& op) {
  at_address<kMode>(core, op, [&](uint32_t address) {
    core.memory.write(aligned(address, 4), core.r[op.t]);
    core.memory.write(address + 4, core.r[op.u]);
  });
}

template <Addressing kMode>
Handler choose_two(Op& op) {
  return op.l ? with_transfer_step<kMode, load_two<kMode>, load_two_at_once<kMode>>(op)
              : with_transfer_step<kMode, store_two<kMode>, store_two_at_once<kMode>>(op);
}

uint32_t lowest_address(const Core& core, const Op& op) {
  const uint32_t address = start_of_list(core, op);
  if (op.w && op.n == kSp) core.check_stack(address);
  return aligned(address, 4);
}

void store_list(Core& core, const Op& op) {
  const uint32_t start = lowest_address(core, op);
  uint32_t address = start;
  for (uint32_t left = op.i; left; left &= left - 1, address += 4)
    core.memory.write(address, core.r[std::countr_zero(left)]);
  write_back_list(core, op, start);
}

/// Changes no register unless every word can be read.
void load_list(Core& core, const Op& op) {
  const uint32_t start = lowest_address(core, op);
  std::array<uint8_t, 64> fetched;
  const uint8_t* words = core.memory.readable(start, op.j);
  if (!words) {
    for (uint32_t at = 0; at < op.j; at += 4) store(&fetched[at], core.memory.read<uint32_t>(start + at));
    words = fetched.data();
  }
  take_list(core, op, start, words);
  if (op.i >> kPc) core.branch_exchange(load<uint32_t>(words + op.j - 4));
}

template <Handler kTransfer, Handler kStep>
Handler measure_list(Op& op) {
  op.j = 4 * std::popcount(op.i);
  return with_step<kTransfer, kStep>(op);
}

template <typename T>
void load_ordered(Core& core, const Op& op) {
  const uint32_t address = aligned(core.r[op.n] + op.i, sizeof(T));
  core.r[op.t] = core.memory.read<T>(address);
  if (!op.e) return;
  core.exclusive = true;
  core.exclusive_address = address;
}

template <typename T>
void store_ordered(Core& core, const Op& op) {
  const uint32_t address = aligned(core.r[op.n] + op.i, sizeof(T));
  const bool fails = op.e && !(core.exclusive && core.exclusive_address == address);
  if (!fails) core.memory.write(address, static_cast<T>(core.r[op.t]));
  if (!op.e) return;
  core.exclusive = false;
  core.r[op.d] = fails;
}

}  // namespace

void add_memory(Handlers& handlers) {
  using enum Addressing;
  add_all(handlers, {"ldr.narrow", "ldrh.narrow", "ldr.stack", "ldr", "ldrt", "ldr.indexed"},
          [](Op& op) { return prepare_index(op) ? choose_transfer<indexed>(op) : choose_transfer<offset>(op); });
  add_all(handlers, {"str.register.narrow", "ldr.register.narrow", "ldrs.register.narrow", "ldr.register"},
          choose_transfer<by_register>);
  add_all(handlers, {"ldr.literal.narrow", "ldr.literal"}, choose_transfer<literal>);
  add_all(handlers, {"ldr.pc", "ldr.pc.indexed"},
          [](Op& op) { return prepare_index(op) ? load_pc<indexed> : load_pc<offset>; });
  handlers.add("ldr.pc.register", load_pc<by_register>);
  handlers.add("ldr.pc.literal", load_pc<literal>);
  add_all(handlers, {"pld", "pld.negative", "pld.literal", "pld.register"}, pure<do_nothing>);

  handlers.add("ldrd", [](Op& op) { return prepare_index(op) ? choose_two<indexed>(op) : choose_two<offset>(op); });
  handlers.add("ldrd.literal", load_two<literal>);
  add_all(handlers, {"push.narrow", "stm.narrow", "stm"}, measure_list<store_list, step<store_list_at_once>>);
  add_all(handlers, {"pop.narrow", "ldm.narrow", "ldm"}, measure_list<load_list, step<load_list_at_once>>);
  add_all(handlers, {"pop.pc.narrow", "ldm.pc"}, measure_list<load_list, step_list_with_pc>);

  add_all(handlers, {"ldrex", "lda"}, [](Op& op) {
    return std::array{load_ordered<uint8_t>, load_ordered<uint16_t>, load_ordered<uint32_t>}[op.z];
  });
  add_all(handlers, {"strex", "stl", "stlex"}, [](Op& op) {
    return std::array{store_ordered<uint8_t>, store_ordered<uint16_t>, store_ordered<uint32_t>}[op.z];
  });
  handlers.add("clrex", [](Core& core, const Op& /*op*/) { core.exclusive = false; });
}

}  // namespace npuemu::cpu::scalar
