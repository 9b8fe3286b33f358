#include <utility>

#include "emulator/cpu/scalar/scalar.h"
#include "emulator/cpu/special_registers.h"

namespace npuemu::cpu::scalar {
namespace {

using enum special::Register;

constexpr uint16_t kNmi = 2, kHardFault = 3;

bool names_stack_in_use(const Core& core, unsigned number) { return (number & 1) == core.on_process_stack(); }

uint32_t special_register(const Core& core, unsigned number) {
  if (number < kMsp) return (number & 4 ? 0 : core.apsr()) | (number & 1 ? core.exception_number : 0);
  if (number == kControl) return core.control;
  if (!core.privileged()) return 0;
  switch (number) {
    case kMsp:
    case kPsp:
      return names_stack_in_use(core, number) ? core.r[kSp] : core.other_sp;
    case kMspLimit:
    case kPspLimit:
      return names_stack_in_use(core, number) ? core.stack_limit : core.other_stack_limit;
    case kPrimask:
      return core.primask;
    case kFaultmask:
      return core.faultmask;
    default:
      return core.basepri;
  }
}

void set_apsr(Core& core, uint32_t value, bool flags, bool ge) {
  if (flags) {
    core.set_nzcv(value);
    core.q = value >> 27 & 1;
  }
  if (ge) core.ge = value >> 16 & 15;
}

void set_faultmask(Core& core, bool value) {
  if (!value || (core.exception_number != kNmi && core.exception_number != kHardFault)) core.faultmask = value;
}

void set_control(Core& core, uint32_t value) {
  const uint32_t writable = (core.has_pacbti ? 0xff : 15) & ~(core.secure ? 0 : kSecureFpActive);
  const bool was_on_process_stack = core.on_process_stack();
  core.control = (core.control & ~writable) | (value & writable);
  if (core.on_process_stack() == was_on_process_stack) return;
  std::swap(core.r[kSp], core.other_sp);
  std::swap(core.stack_limit, core.other_stack_limit);
}

void write_special_register(Core& core, const Op& op) {
  const uint32_t value = core.r[op.n];
  if (op.r < 4) return set_apsr(core, value, op.k & 2, op.k & 1);
  if (!core.privileged()) return;
  if (core.has_system) core.request_stop();
  switch (op.r) {
    case kMsp:
    case kPsp:
      (names_stack_in_use(core, op.r) ? core.r[kSp] : core.other_sp) = value & ~3U;
      break;
    case kMspLimit:
    case kPspLimit:
      (names_stack_in_use(core, op.r) ? core.stack_limit : core.other_stack_limit) = value & ~7U;
      break;
    case kPrimask:
      core.primask = value & 1;
      break;
    case kBasepri:
      core.basepri = value & 0xff;
      break;
    case kBasepriMax:
      if ((value & 0xff) != 0 && (core.basepri == 0 || (value & 0xff) < core.basepri)) core.basepri = value & 0xff;
      break;
    case kFaultmask:
      return set_faultmask(core, value & 1);
    case kControl:
      return set_control(core, value);
    default:
      break;
  }
}

void change_masks(Core& core, const Op& op) {
  if (!core.privileged()) return;
  if (core.has_system) core.request_stop();
  if (op.i) core.primask = op.d;
  if (op.f) set_faultmask(core, op.d);
}

void clear_registers(Core& core, const Op& op) {
  for (uint32_t left = op.i; left; left &= left - 1) core.r[std::countr_zero(left)] = 0;
  set_apsr(core, 0, op.a, op.a);
}

template <StopReason kReason>
void stop_afterwards(Core& core, const Op& /*op*/) {
  core.stop_after(kReason);
}

void sign_return_address(Core& core, const Op& /*op*/) {
  if (core.has_for_its_privilege(kAuthenticates)) core.r[12] = core.authentication_code(core.r[kLr], core.r[kSp]);
}

void authenticate_return_address(Core& core, const Op& /*op*/) {
  if (core.has_for_its_privilege(kAuthenticates) && core.r[12] != core.authentication_code(core.r[kLr], core.r[kSp])) {
    raise_fault(StopReason::failed_authentication);
  }
}

Handler choose_hint(Op& op) {
  using enum StopReason;
  constexpr uint8_t kPacbti = 0x0d, kPac = 0x1d, kAut = 0x2d;
  if (op.h == kPacbti || op.h == kPac) return sign_return_address;
  if (op.h == kAut) return authenticate_return_address;
  constexpr std::array<Handler, 5> kHints{do_nothing, do_nothing, stop_afterwards<wait_for_event>,
                                          stop_afterwards<wait_for_interrupt>, stop_afterwards<send_event>};
  return op.h < kHints.size() ? kHints[op.h] : do_nothing;
}

}  // namespace

void add_system(Handlers& handlers) {
  handlers.add("mrs", [](Core& core, const Op& op) { core.r[op.d] = special_register(core, op.r); });
  handlers.add("msr", write_special_register);
  handlers.add("cps", change_masks);
  handlers.add("clrm", clear_registers);
  add_all(handlers, {"hint.narrow", "hint"}, choose_hint);
  add_all(handlers, {"barrier", "sg"}, do_nothing);
  handlers.add("svc", stop_afterwards<StopReason::supervisor_call>);
  handlers.add("bkpt", [](Core& /*core*/, const Op& /*op*/) { raise_fault(StopReason::breakpoint); });
  add_all(handlers, {"udf.narrow", "udf"},
          [](Core& /*core*/, const Op& /*op*/) { raise_fault(StopReason::undefined); });
}

}  // namespace npuemu::cpu::scalar
