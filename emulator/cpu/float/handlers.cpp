#include "emulator/cpu/float/quick.h"
#include "emulator/cpu/float/registers.h"

namespace npuemu::cpu::fp {
namespace {

void add_arithmetic(Handlers& handlers) {
  add_precisions(handlers, "fp.vadd", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, quick::add(get<T>(core, op.n), get<T>(core, op.m), core.fpscr));
  });
  add_precisions(handlers, "fp.vsub", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, quick::subtract(get<T>(core, op.n), get<T>(core, op.m), core.fpscr));
  });
  add_precisions(handlers, "fp.vmul", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, negated_if(op.o, quick::multiply(get<T>(core, op.n), get<T>(core, op.m), core.fpscr)));
  });
  add_precisions(handlers, "fp.vdiv", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, quick::divide(get<T>(core, op.n), get<T>(core, op.m), core.fpscr));
  });
  add_precisions(handlers, "fp.vmla", []<typename T>(Core& core, const Op& op) {
    const T product = quick::multiply(get<T>(core, op.n), get<T>(core, op.m), core.fpscr);
    set<T>(core, op.d, quick::add(negated_if(op.g, get<T>(core, op.d)), negated_if(op.o, product), core.fpscr));
  });
  for (const char* row : {"fp.vfma", "fp.vfnma"}) {
    add_precisions(handlers, row, []<typename T>(Core& core, const Op& op) {
      const T addend = negated_if(op.g, get<T>(core, op.d));
      const T factor = negated_if(op.o, get<T>(core, op.n));
      set<T>(core, op.d, quick::multiply_add(addend, factor, get<T>(core, op.m), core.fpscr));
    });
  }
  add_precisions(handlers, "fp.vsqrt", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, square_root(kFormatOf<T>, get<T>(core, op.m), core.fpscr));
  });
  add_precisions<true>(handlers, "fp.vabs",
                       []<typename T>(Core& core, const Op& op) { set<T>(core, op.d, absolute(get<T>(core, op.m))); });
  add_precisions<true>(handlers, "fp.vneg", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, negated_if(true, get<T>(core, op.m)));
  });
}

void add_comparisons(Handlers& handlers) {
  for (const char* row : {"fp.vcmp", "fp.vcmp.zero"}) {
    add_precisions(handlers, row, []<typename T>(Core& core, const Op& op) {
      const Order order = quick::compare<T>(get<T>(core, op.d), op.o ? 0 : get<T>(core, op.m), op.e, core.fpscr);
      core.fpscr = (core.fpscr & ~kConditions) | static_cast<uint32_t>(order) << 28;
    });
  }
  add_precisions(handlers, "fp.vmaxnm", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, quick::extreme(op.o, get<T>(core, op.n), get<T>(core, op.m), core.fpscr));
  });
  add_precisions<true>(handlers, "fp.vsel", []<typename T>(Core& core, const Op& op) {
    constexpr uint8_t kEqVsGeGt[] = {0, 6, 10, 12};
    set<T>(core, op.d, get<T>(core, core.passes(kEqVsGeGt[op.c]) ? op.n : op.m));
  });
}

void add_conversions(Handlers& handlers) {
  for (const char* row : {"fp.vrint", "fp.vrintx", "fp.vrint.directed"}) {
    add_precisions(handlers, row, []<typename T>(Core& core, const Op& op) {
      const Rounding rounding = named_rounding(op.r, core.fpscr);
      set<T>(core, op.d, round_to_integral(kFormatOf<T>, get<T>(core, op.m), rounding, op.x, core.fpscr));
    });
  }
  for (const char* row : {"fp.vcvt.to_int", "fp.vcvt.directed"}) {
    add_precisions(handlers, row, []<typename T>(Core& core, const Op& op) {
      const Rounding rounding = named_rounding(op.r, core.fpscr);
      set<uint32_t>(core, op.d, to_fixed(kFormatOf<T>, {op.s != 0}, get<T>(core, op.m), rounding, core.fpscr));
    });
  }
  add_precisions(handlers, "fp.vcvt.from_int", []<typename T>(Core& core, const Op& op) {
    const uint32_t value = get<uint32_t>(core, op.m);
    set<T>(core, op.d, from_fixed({op.s != 0}, kFormatOf<T>, value, rounding_of(core.fpscr), core.fpscr));
  });
  add_precisions(handlers, "fp.vcvt.to_fixed", []<typename T>(Core& core, const Op& op) {
    const Fixed fixed{!op.u, op.w, static_cast<int>(op.i)};
    const int64_t value = to_fixed(kFormatOf<T>, fixed, get<T>(core, op.d), Rounding::to_zero, core.fpscr);
    set<std::common_type_t<T, uint32_t>>(core, op.d, value);
  });
  add_precisions(handlers, "fp.vcvt.from_fixed", []<typename T>(Core& core, const Op& op) {
    const Fixed fixed{!op.u, op.w, static_cast<int>(op.i)};
    const auto value = static_cast<uint32_t>(get<std::common_type_t<T, uint32_t>>(core, op.d));
    set<T>(core, op.d, from_fixed(fixed, kFormatOf<T>, value, Rounding::nearest_even, core.fpscr));
  });
  add_precisions(handlers, "fp.vcvt.to_half", []<typename T>(Core& core, const Op& op) {
    core.set_fp<uint16_t>(2 * op.d + op.t, convert(kFormatOf<T>, kHalf, get<T>(core, op.m), core.fpscr));
  });
  add_precisions(handlers, "fp.vcvt.from_half", []<typename T>(Core& core, const Op& op) {
    set<T>(core, op.d, convert(kHalf, kFormatOf<T>, core.fp<uint16_t>(2 * op.m + op.t), core.fpscr));
  });
  handlers.add("fp.vcvt.to_double", [](Core& core, const Op& op) {
    set<uint64_t>(core, op.d, convert(kSingle, kDouble, get<uint32_t>(core, op.m), core.fpscr));
  });
  handlers.add("fp.vcvt.from_double", [](Core& core, const Op& op) {
    set<uint32_t>(core, op.d, convert(kDouble, kSingle, get<uint64_t>(core, op.m), core.fpscr));
  });
}

}  // namespace
}  // namespace npuemu::cpu::fp

void npuemu::cpu::add_float_handlers(Handlers& handlers) {
  fp::add_arithmetic(handlers);
  fp::add_comparisons(handlers);
  fp::add_conversions(handlers);
  fp::add_transfer_handlers(handlers);
  fp::add_shortcuts(handlers);
}
