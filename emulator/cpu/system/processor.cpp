#include "emulator/cpu/system/processor.h"

#include "isa/arm/decoder.h"

namespace npuemu::cpu {
namespace {

using Register = ControlSpace::Register;

constexpr uint32_t kFunctionReturns = 0xfe000000, kExceptionReturns = 0xff000000;
constexpr uint32_t kSemihostingBreakpoint = 0xbeab;
constexpr uint32_t kForced = 1 << 30, kDebugEvent = 1U << 31;  // HFSR
constexpr uint32_t kEventOnPending = 0x10;                     // SCR

Processor::Trouble trouble_of(const Stop& stop) { return {stop.pc, describe(stop)}; }

uint32_t usage_status_of(StopReason reason) {
  switch (reason) {
    case StopReason::unaligned:
      return fault_status::kUnaligned;
    case StopReason::invalid_state:
    case StopReason::failed_authentication:
    case StopReason::no_landing_pad:
      return fault_status::kInvalidState;
    case StopReason::stack_overflow:
      return fault_status::kStackOverflow;
    case StopReason::division_by_zero:
      return fault_status::kDivisionByZero;
    default:
      return fault_status::kUndefined;
  }
}

}  // namespace

Processor::Processor(Bus& bus, const Configuration& configuration)
    : core(*this, configuration.is_m85 ? kCortexM85 : kCortexM55),
      control(core, configuration),
      bus_(bus),
      is_m85_(configuration.is_m85) {
  core.has_system = true;
  core.has_pacbti = configuration.is_m85 && configuration.has_pacbti;
  core.memory.waits.set_cache_sizes(configuration.instruction_cache_bytes, configuration.data_cache_bytes);
  core.set_trap_range(kFunctionReturns, -kFunctionReturns);
}

void Processor::clear() {
  core.state() = {};
  control.clear();
  core.forget_windows();
  look_as(true, true);
  sleep_ = Sleep::none;
  seen_pending_ = {};
  has_event_ = is_locked_up_ = false;
  returns_while_asserted_ = {};
  open_fault_.reset();
}

void Processor::start(uint32_t vector_table, uint32_t entry) {
  const uint32_t table = control[Register::kVtor] = vector_table;
  const Window vectors = bus_.window(table);
  if (!fits_within(table - vectors.base, 8, vectors.bytes.size())) {
    fail(Status::bad_input, "the vector table is to be at {:#010x}, where there is no memory", table);
  }
  const auto start = core.memory.read<uint32_t>(table + 4);
  if (start == 0 && entry == 0) {
    fail(Status::bad_input,
         "the vector table is to be at {:#010x}, but no image puts one there; is it for another board?", table);
  }
  core.r[kSp] = core.memory.read<uint32_t>(table) & ~3U;
  core.r[kLr] = UINT32_MAX;
  core.set_pc(start != 0 ? start : entry);
}

void Processor::set_line(unsigned number, bool level) {
  Exceptions& exceptions = control.exceptions;
  if (level && !exceptions.asserted[number]) exceptions.pending.set(number);
  exceptions.asserted[number] = level;
  if (!level) returns_while_asserted_[number] = 0;
}

bool Processor::has_exception_due() {
  control.catch_up(now());
  const Exceptions::Set before = std::exchange(seen_pending_, control.exceptions.pending);
  if ((seen_pending_ & ~before).any() && (control.of(core.secure, Register::kScr) & kEventOnPending)) has_event_ = true;
  return control.exceptions.preempts(control.exceptions.most_urgent(), core);
}

bool Processor::wakes() {
  if (sleep_ == Sleep::none) return true;
  has_exception_due();
  const Exceptions& exceptions = control.exceptions;
  if (exceptions.preempts(exceptions.most_urgent(), core, sleep_ == Sleep::until_event) ||
      (sleep_ == Sleep::until_event && std::exchange(has_event_, false))) {
    sleep_ = Sleep::none;
  }
  return sleep_ == Sleep::none;
}

bool Processor::would_heed(unsigned number) {
  if (sleep_ == Sleep::until_event && (control.of(core.secure, Register::kScr) & kEventOnPending)) {
    if (!control.exceptions.pending[number]) return true;
  }
  return control.exceptions.preempts(number, core, sleep_ != Sleep::until_interrupt);
}

Processor::Activity Processor::run(uint64_t max_instructions) {
  if (!wakes()) return Activity::sleeping;
  if (has_exception_due() && !is_locked_up_) enter_exception();
  if (is_locked_up_) return Activity::locked_up;
  look_as(core.secure, core.privileged());
  core.has_fp_context = has_fp_context();
  const uint64_t before = core.instructions();
  const Stop stop = core.run(max_instructions);
  if (core.exception_number == 0) thread_instructions_ += core.instructions() - before;
  return serve(stop);
}

Processor::Activity Processor::serve(const Stop& stop) {
  switch (stop.reason) {
    case StopReason::budget_used:
    case StopReason::requested:
      break;
    case StopReason::trap:
      serve_trap(stop.pc | uint32_t{core.thumb});
      break;
    case StopReason::wait_for_interrupt:
      sleep_ = Sleep::until_interrupt;
      break;
    case StopReason::wait_for_event:
      if (!std::exchange(has_event_, false)) sleep_ = Sleep::until_event;
      break;
    case StopReason::send_event:
      has_event_ = true;
      break;
    case StopReason::supervisor_call:
      raise(kSvCall, 0, trouble_of(stop));
      break;
    case StopReason::breakpoint:
      host_call_ = stop;
      if (stop.encoding == kSemihostingBreakpoint) return Activity::calling_host;
      resume_from_host(false);
      break;
    case StopReason::not_modelled:
      if (!serve_instruction(stop)) throw to_error(stop);
      break;
    case StopReason::wild_read:
    case StopReason::wild_write:
    case StopReason::wild_fetch:
      serve_access_fault(stop);
      break;
    case StopReason::no_fp_context:
      if (!serve_instruction(stop) && check_fp_access(stop)) open_fp_context();
      break;
    default:
      if (!serve_authentication(stop)) raise(kUsageFault, usage_status_of(stop.reason), trouble_of(stop));
  }
  return Activity::running;
}

void Processor::serve_trap(uint32_t address) {
  if (address < kExceptionReturns) return return_from_nonsecure_call(address);
  if (core.exception_number != 0) return return_from_exception(address);
  serve_access_fault({StopReason::wild_fetch, address & ~1U, address & ~1U});
}

void Processor::skip(const Stop& stop) {
  core.r[kPc] = stop.pc + arm::encoding_size(stop.encoding);
  core.it = advance_it(core.it);
}

void Processor::resume_from_host(bool is_served) {
  if (is_served) return skip(host_call_);
  control[Register::kHfsr] |= kDebugEvent;
  raise(kHardFault, 0, trouble_of(host_call_));
}

void Processor::serve_access_fault(const Stop& stop) {
  const Verdict verdict = judge(stop.reason, stop.address);
  const bool is_fetch = stop.reason == StopReason::wild_fetch;
  if (is_fetch && verdict == Verdict::denied_by_security && !core.secure && pass_gateway(stop.pc)) return;
  Trouble trouble = trouble_of(stop);
  const uint32_t status = is_fetch ? fault_status::kFetchDenied : fault_status::kAccessDenied;
  switch (verdict) {
    case Verdict::denied_by_security:
      if (!is_fetch) control[Register::kSfar] = stop.address;
      trouble.text += core.secure ? " for Secure state: the address is Non-secure, and only BXNS and BLXNS lead there"
                      : is_fetch  ? " for Non-secure state: the address is Secure, and no SG in a callable region"
                                  : " from Non-secure state: the SAU or the IDAU makes it Secure";
      return raise(kSecureFault,
                   !is_fetch     ? secure_fault::kAccessDenied
                   : core.secure ? secure_fault::kInvalidTransition
                                 : secure_fault::kInvalidEntry,
                   trouble);
    case Verdict::denied_by_mpu:
      if (!is_fetch) control.of(core.secure, Register::kMmfar) = stop.address;
      if (control.mpu_of(core.secure).is_enabled()) trouble.text += ", by the MPU's settings";
      return raise(kMemManage, status, trouble);
    case Verdict::allowed:
      if (!is_fetch) control[Register::kBfar] = stop.address;
      if (!bus_error_cause.empty()) trouble.text += ": " + std::exchange(bus_error_cause, {});
      if (!is_fetch && ControlSpace::holds(stop.address)) trouble.text += " without privilege";
      return raise(kBusFault, status << fault_status::kBusShift, trouble);
  }
}

void Processor::raise(ExceptionNumber number, uint32_t status, const Trouble& trouble) {
  Exceptions& exceptions = control.exceptions;
  (number == kSecureFault ? control[Register::kSfsr]
                          : control.of(views_secure_ || number == kBusFault, Register::kCfsr)) |= status;
  unsigned slot = Exceptions::slot_of(number, views_secure_);
  if (number == kHardFault || !exceptions.preempts(slot, core)) {
    if (number != kHardFault) control[Register::kHfsr] |= kForced;
    slot = Exceptions::slot_of(kHardFault, exceptions.is_secure(slot) || !exceptions.gives_faults_to_nonsecure);
  }
  if (Exceptions::number_of(slot) != kSvCall) {
    if (on_fault) on_fault(trouble);
    if (!open_fault_) open_fault_ = trouble;
  }
  is_locked_up_ = is_locked_up_ || !exceptions.preempts(slot, core);
  exceptions.pending.set(slot);
}

}  // namespace npuemu::cpu
