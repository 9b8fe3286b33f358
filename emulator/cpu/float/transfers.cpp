#include "emulator/cpu/float/quick.h"
#include "emulator/cpu/float/registers.h"

namespace npuemu::cpu::fp {
namespace {

void add_moves(Handlers& handlers) {
  add_precisions<true>(handlers, "fp.vmov",
                       []<typename T>(Core& core, const Op& op) { set<T>(core, op.d, get<T>(core, op.m)); });
  add_precisions<true>(handlers, "fp.vmov.immediate", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, expand_immediate(kFormatOf<T>, op.i));
  });
  handlers.add("fp.vmovx", [](Core& core, const Op& op) { set<uint16_t>(core, op.d, core.fp<uint32_t>(op.m) >> 16); });
  handlers.add("fp.vins", [](Core& core, const Op& op) { core.set_fp(2 * op.d + 1, get<uint16_t>(core, op.m)); });
  handlers.add("fp.vmov.from_core", pure_lambda([](Core& core, const Op& op) {
                 core.set_fp(op.n, op.z == 1 ? core.r[op.t] & 0xffff : core.r[op.t]);
               }));
  handlers.add("fp.vmov.to_core", pure_lambda([](Core& core, const Op& op) {
                 core.r[op.t] = op.z == 1 ? get<uint16_t>(core, op.n) : get<uint32_t>(core, op.n);
               }));
  for (const std::string suffix : {"", ".f64"}) {
    handlers.add("fp.vmov.from_pair" + suffix, pure_lambda([](Core& core, const Op& op) {
                   core.set_fp(op.m, core.r[op.t]);
                   core.set_fp(op.m + 1, core.r[op.u]);
                 }));
    handlers.add("fp.vmov.to_pair" + suffix, pure_lambda([](Core& core, const Op& op) {
                   core.r[op.t] = core.fp<uint32_t>(op.m);
                   core.r[op.u] = core.fp<uint32_t>(op.m + 1);
                 }));
  }
}

template <typename T>
T load_number(Core& core, uint32_t address) {
  if constexpr (sizeof(T) == 8) {
    const uint64_t low = load_number<uint32_t>(core, address);
    return low | uint64_t{core.memory.read<uint32_t>(address + 4)} << 32;
  } else {
    return core.memory.read<T>(aligned(address, sizeof(T)));
  }
}

template <typename T>
void store_number(Core& core, uint32_t address, T value) {
  if constexpr (sizeof(T) == 8) {
    store_number(core, address, static_cast<uint32_t>(value));
    core.memory.write(address + 4, static_cast<uint32_t>(value >> 32));
  } else {
    core.memory.write(aligned(address, sizeof(T)), value);
  }
}

/// Changes no register unless every word can be read.
void load_registers(Core& core, uint32_t address, unsigned first, unsigned count) {
  std::array<uint32_t, 32> words;
  for (unsigned word = 0; word < count; ++word) words[word] = load_number<uint32_t>(core, address + 4 * word);
  for (unsigned word = 0; word < count; ++word) core.set_fp(first + word, words[word]);
}

void store_registers(Core& core, uint32_t address, unsigned first, unsigned count) {
  for (unsigned word = 0; word < count; ++word) store_number(core, address + 4 * word, core.fp<uint32_t>(first + word));
}

/// Makes an access at the base register, plus the offset if `p`, and writes the sum back if `w`.
template <typename Access>
void indexed(Core& core, const Op& op, uint32_t offset, const Access& access) {
  const uint32_t moved = core.r[op.n] + offset;
  if (op.w && op.n == kSp) core.check_stack(moved);
  access(op.p ? moved : core.r[op.n]);
  if (op.w) core.r[op.n] = moved;
}

template <auto kTransfer>
void transfer_list(Core& core, const Op& op) {
  indexed(core, op, op.a ? 4 * op.i : -4 * op.i, [&](uint32_t address) { kTransfer(core, address, op.d, op.c); });
}

void add_loads_and_stores(Handlers& handlers) {
  add_precisions(handlers, "fp.vldr", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, load_number<T>(core, core.r[op.n] + op.i));
  });
  add_precisions(handlers, "fp.vldr.literal", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, load_number<T>(core, (op.next_pc() & ~3U) + op.i));
  });
  add_precisions(handlers, "fp.vstr", []<typename T>(Core& core, const Op& op) {
    store_number(core, core.r[op.n] + op.i, get<T>(core, op.d));
  });
  for (const std::string suffix : {"", ".f64"}) {
    handlers.add("fp.vldm" + suffix, transfer_list<load_registers>);
    handlers.add("fp.vstm" + suffix, transfer_list<store_registers>);
  }
}

enum SystemRegister : uint8_t { kFpscr = 1, kFpscrFlags = 2, kVpr = 12, kP0 = 13 };

constexpr uint32_t kFlagBits = kConditions | kSaturated;
constexpr uint32_t kVprBits = 0xffffff;

uint32_t system_register(const Core& core, unsigned number) {
  switch (number) {
    case kFpscr:
      return core.full_fpscr();
    case kFpscrFlags:
      return core.fpscr & kFlagBits;
    case kVpr:
      return core.privileged() ? core.vpr : 0;
    default:
      return core.vpr & 0xffff;
  }
}

void set_system_register(Core& core, unsigned number, uint32_t value) {
  switch (number) {
    case kFpscr:
      return core.set_full_fpscr(value);
    case kFpscrFlags:
      core.fpscr = (core.fpscr & ~kFlagBits) | (value & kFlagBits);
      break;
    case kVpr:
      if (core.privileged()) core.vpr = value & kVprBits;
      break;
    default:
      core.vpr = (core.vpr & ~0xffffU) | (value & 0xffff);
  }
}

void add_system_registers(Handlers& handlers) {
  handlers.add("fp.vmrs.flags", pure_lambda([](Core& core, const Op& /*op*/) { core.set_nzcv(core.fpscr); }));
  handlers.add("fp.vmrs", [](Core& core, const Op& op) { core.r[op.t] = system_register(core, op.r); });
  handlers.add("fp.vmsr", [](Core& core, const Op& op) { set_system_register(core, op.r, core.r[op.t]); });
  handlers.add("fp.vstr.system", [](Core& core, const Op& op) {
    indexed(core, op, op.i, [&](uint32_t address) { store_number(core, address, system_register(core, op.r)); });
  });
  handlers.add("fp.vldr.system", [](Core& core, const Op& op) {
    indexed(core, op, op.i,
            [&](uint32_t address) { set_system_register(core, op.r, load_number<uint32_t>(core, address)); });
  });
  for (const char* row : {"fp.vscclrm", "fp.vscclrm.f64"}) {
    handlers.add(row, [](Core& core, const Op& op) {
      for (unsigned word = 0; word < op.i; ++word) core.set_fp<uint32_t>(op.d + word, 0);
      core.vpr = 0;
    });
  }
}

}  // namespace

void add_transfer_handlers(Handlers& handlers) {
  add_moves(handlers);
  add_loads_and_stores(handlers);
  add_system_registers(handlers);
}

}  // namespace npuemu::cpu::fp
