// Shortcuts for single and double precision. The host does the arithmetic where IEEE 754 leaves it no choice and FPSCR
// has nothing to learn: both round to nearest, an earlier result was inexact, and the operands are of moderate size.

#include <cmath>

#include "emulator/cpu/float/quick.h"
#include "emulator/cpu/float/registers.h"

namespace npuemu::cpu::fp {
namespace {

template <typename Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;

bool suits_host(const Core& core) { return (core.fpscr & (kRounding | kInexact)) == kInexact; }

/// Zero, or so near 1 that no sum, product, quotient or product and sum of such numbers overflows or is subnormal.
template <typename Real>
bool is_moderate(const Core& core, unsigned number) {
  constexpr Format kFormat = kFormatOf<BitsOf<Real>>;
  constexpr int kReach = kFormat.bias() / 2;
  const Bits magnitude = kFormat.magnitude(core.fp<BitsOf<Real>>(number));
  if ((magnitude >> kFormat.fraction_bits) - (kFormat.bias() - kReach) < 2 * kReach) [[likely]] {
    return true;
  }
  return magnitude == 0;
}

template <typename Real, typename... Numbers>
bool host_can_use(const Core& core, Numbers... numbers) {
  return suits_host(core) && (is_moderate<Real>(core, numbers) && ...);
}

template <typename Real>
Real real_in(const Core& core, unsigned number, bool negates = false) {
  return std::bit_cast<Real>(negated_if(negates, core.fp<BitsOf<Real>>(number)));
}

template <typename Real>
bool set_result(Core& core, const Op& op, Real value) {
  core.set_fp(op.d, value);
  return true;
}

template <typename Body, typename Real>
bool try_in_precision(Core& core, const Op& op) {
  return Body{}.template operator()<Real>(core, op);
}

/// Gives a row, and its twin for doubles, a shortcut: a lambda whose template argument is float or double.
template <typename Body>
void add_shortcut(Handlers& handlers, const std::string& row, Body /*body*/) {
  handlers.add_step(row, [](Op& op) -> Handler { return op.z == 2 ? step<try_in_precision<Body, float>> : op.step; });
  handlers.add_step(row + ".f64", [](Op& /*op*/) -> Handler { return step<try_in_precision<Body, double>>; });
}

void add_arithmetic_shortcuts(Handlers& handlers) {
  add_shortcut(handlers, "fp.vadd", []<typename Real>(Core& core, const Op& op) {
    return host_can_use<Real>(core, op.n, op.m) && set_result(core, op, core.fp<Real>(op.n) + core.fp<Real>(op.m));
  });
  add_shortcut(handlers, "fp.vsub", []<typename Real>(Core& core, const Op& op) {
    return host_can_use<Real>(core, op.n, op.m) && set_result(core, op, core.fp<Real>(op.n) - core.fp<Real>(op.m));
  });
  add_shortcut(handlers, "fp.vmul", []<typename Real>(Core& core, const Op& op) {
    return host_can_use<Real>(core, op.n, op.m) &&
           set_result(core, op, real_in<Real>(core, op.n, op.o) * core.fp<Real>(op.m));
  });
  add_shortcut(handlers, "fp.vdiv", []<typename Real>(Core& core, const Op& op) {
    return host_can_use<Real>(core, op.n, op.m) && core.fp<Real>(op.m) != 0 &&
           set_result(core, op, core.fp<Real>(op.n) / core.fp<Real>(op.m));
  });
  add_shortcut(handlers, "fp.vmla", []<typename Real>(Core& core, const Op& op) {
    if (!host_can_use<Real>(core, op.d, op.n, op.m)) return false;
    const Real product = real_in<Real>(core, op.n, op.o) * core.fp<Real>(op.m);
    return set_result(core, op, real_in<Real>(core, op.d, op.g) + product);
  });
  for (const char* row : {"fp.vfma", "fp.vfnma"}) {
    add_shortcut(handlers, row, []<typename Real>(Core& core, const Op& op) {
      return host_can_use<Real>(core, op.d, op.n, op.m) &&
             set_result(
                 core, op,
                 std::fma(real_in<Real>(core, op.n, op.o), core.fp<Real>(op.m), real_in<Real>(core, op.d, op.g)));
    });
  }
  add_shortcut(handlers, "fp.vsqrt", []<typename Real>(Core& core, const Op& op) {
    return host_can_use<Real>(core, op.m) && core.fp<Real>(op.m) > 0 &&
           set_result(core, op, std::sqrt(core.fp<Real>(op.m)));
  });
  for (const char* row : {"fp.vcmp", "fp.vcmp.zero"}) {
    add_shortcut(handlers, row, []<typename Real>(Core& core, const Op& op) {
      if (!is_moderate<Real>(core, op.d) || !(op.o || is_moderate<Real>(core, op.m))) return false;
      const Real left = core.fp<Real>(op.d), right = op.o ? 0 : core.fp<Real>(op.m);
      constexpr std::array kOrders{Order::less, Order::equal, Order::greater};
      core.fpscr = (core.fpscr & ~kConditions) | static_cast<uint32_t>(kOrders[(left >= right) + (left > right)]) << 28;
      return true;
    });
  }
}

bool widen_on_host(Core& core, const Op& op) {
  return is_moderate<float>(core, op.m) && set_result<double>(core, op, core.fp<float>(op.m));
}

void add_conversion_shortcuts(Handlers& handlers) {
  add_shortcut(handlers, "fp.vcvt.from_int", []<typename Real>(Core& core, const Op& op) {
    const int64_t value = op.s ? int64_t{core.fp<int32_t>(op.m)} : int64_t{core.fp<uint32_t>(op.m)};
    return suits_host(core) && set_result(core, op, static_cast<Real>(value));
  });
  add_shortcut(handlers, "fp.vcvt.to_int", []<typename Real>(Core& core, const Op& op) {
    if (!host_can_use<Real>(core, op.m) || named_rounding(op.r, 0) != Rounding::to_zero) return false;
    const double value = core.fp<Real>(op.m), lowest = op.s ? -0x1p31 : 0;
    return value >= lowest && value < lowest + 0x1p32 &&
           set_result(core, op, static_cast<uint32_t>(static_cast<int64_t>(value)));
  });
  handlers.add_step("fp.vcvt.to_double", [](Op& /*op*/) -> Handler { return step<widen_on_host>; });
}

template <typename T>
bool load_number_at_once(Core& core, const Op& op, uint32_t address) {
  const uint8_t* bytes = core.memory.readable_at_once(address, sizeof(T), op.memory_hint);
  return bytes && address % 4 == 0 && set_result(core, op, load<T>(bytes));
}

/// For a list that goes upwards from a register other than SP.
template <bool kLoads>
bool transfer_list_at_once(Core& core, const Op& op) {
  const uint32_t address = core.r[op.n], size = 4 * op.c;
  const auto words = [&] {
    if constexpr (kLoads) return core.memory.readable_at_once(address, size, op.memory_hint);
    if constexpr (!kLoads) return core.memory.writable_at_once(address, size, op.memory_hint);
  }();
  if (!words || address % 4 != 0) return false;
  for (unsigned word = 0; word < op.c; ++word) {
    if constexpr (kLoads) core.set_fp(op.d + word, load<uint32_t>(words + 4 * word));
    if constexpr (!kLoads) store(words + 4 * word, core.fp<uint32_t>(op.d + word));
  }
  if (op.w) core.r[op.n] += 4 * op.i;
  return true;
}

template <bool kLoads>
Handler choose_list_step(Op& op) {
  return op.a && op.n != kSp ? step<transfer_list_at_once<kLoads>> : op.step;
}

void add_transfer_shortcuts(Handlers& handlers) {
  add_shortcut(handlers, "fp.vldr", []<typename Real>(Core& core, const Op& op) {
    return load_number_at_once<BitsOf<Real>>(core, op, core.r[op.n] + op.i);
  });
  add_shortcut(handlers, "fp.vldr.literal", []<typename Real>(Core& core, const Op& op) {
    return load_number_at_once<BitsOf<Real>>(core, op, (op.next_pc() & ~3U) + op.i);
  });
  add_shortcut(handlers, "fp.vstr", []<typename Real>(Core& core, const Op& op) {
    const uint32_t address = core.r[op.n] + op.i;
    uint8_t* bytes = core.memory.writable_at_once(address, sizeof(Real), op.memory_hint);
    if (!bytes || address % 4 != 0) return false;
    store(bytes, core.fp<BitsOf<Real>>(op.d));
    return true;
  });
  for (const std::string suffix : {"", ".f64"}) {
    handlers.add_step("fp.vldm" + suffix, choose_list_step<true>);
    handlers.add_step("fp.vstm" + suffix, choose_list_step<false>);
  }
}

}  // namespace

void add_shortcuts(Handlers& handlers) {
  add_arithmetic_shortcuts(handlers);
  add_conversion_shortcuts(handlers);
  add_transfer_shortcuts(handlers);
}

}  // namespace npuemu::cpu::fp
