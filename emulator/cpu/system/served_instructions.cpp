// The instructions of TrustZone and of pointer authentication, which the core leaves to its processor.

#include "emulator/cpu/special_registers.h"
#include "emulator/cpu/system/processor.h"
#include "isa/arm/decoder.h"

namespace npuemu::cpu {
namespace {

constexpr uint32_t kFunctionReturn = 0xfeffffff;
constexpr uint32_t kCallerHadSecureFp = 1 << 20;
/// What Non-secure code finds in IPSR when a Secure handler has called it.
constexpr unsigned kHiddenException = 1;

}  // namespace

bool Processor::serve_instruction(const Stop& stop) {
  const std::optional<arm::Instruction> instruction = arm::decode(stop.encoding);
  if (!instruction) return false;
  const std::string_view row = instruction->form->row().name;
  const auto field = [&](char letter) { return static_cast<uint32_t>(instruction->fields[letter - 'a']); };
  try {
    if (row == "bxns") {
      branch_to_nonsecure(stop, field('m') == kPc ? stop.pc + 4 : core.r[field('m')], field('l'));
      return true;
    }
    if (row == "tt") {
      core.r[field('d')] = test_target(core.r[field('n')], field('t'), field('a'));
    } else if (row == "mrs.nonsecure") {
      core.r[field('d')] = access_nonsecure_register(field('r'), std::nullopt);
    } else if (row == "msr.nonsecure") {
      access_nonsecure_register(field('r'), core.r[field('n')]);
    } else {
      return serve_fp_instruction(stop, *instruction);
    }
    skip(stop);
  } catch (const Fault& fault) {
    serve({fault.reason, stop.pc, fault.address, stop.encoding});
  }
  return true;
}

void Processor::branch_to_nonsecure(const Stop& stop, uint32_t target, bool links) {
  if (!core.secure) raise_fault(StopReason::undefined);
  const uint32_t next = (stop.pc + 2) | 1;
  const bool leaves = !(target & 1) && (links || target < (kFunctionReturn & ~1U));
  if (links && leaves) {
    const uint32_t sp = core.r[kSp] - 8;
    core.check_stack(sp);
    core.memory.write(sp, next);
    core.memory.write<uint32_t>(sp + 4,
                                core.exception_number | (core.control & kSecureFpActive ? kCallerHadSecureFp : 0));
    core.r[kSp] = sp;
  }
  if (links) core.r[kLr] = leaves ? kFunctionReturn : next;
  core.it = 0;
  core.set_pc(leaves ? target | 1 : target);
  if (!leaves) return;
  core.control &= ~kSecureFpActive;
  enter(false, links && core.exception_number != 0 ? kHiddenException : core.exception_number);
}

void Processor::return_from_nonsecure_call(uint32_t return_code) {
  const auto trouble = [&](std::string_view what) {
    return Trouble{core.r[kPc], fmt::format("the return to a Secure caller with {:#010x} {}", return_code, what)};
  };
  BankedRegisters bank = core.bank(true);
  const bool is_thread = core.exception_number == 0;
  uint32_t& sp = bank.sp[is_thread && (bank.control & kUsesProcessStack)];
  uint32_t address = 0, status = 0;
  look_as(true, !is_thread || !(bank.control & kUnprivileged));
  try {
    address = core.memory.read<uint32_t>(sp);
    status = core.memory.read<uint32_t>(sp + 4);
  } catch (const Fault& fault) {
    return raise_for_stack(fault, trouble("cannot read its stack"));
  }
  const unsigned number = status & 0x1ff;
  if (is_thread ? number != 0 : number == 0 || core.exception_number != kHiddenException) {
    look_as(core.secure, core.privileged());
    return raise(kUsageFault, fault_status::kInvalidReturn, trouble("does not fit its frame"));
  }
  sp += 8;
  core.set_bank(true, bank);
  enter(true, number);
  core.control = (core.control & ~kSecureFpActive) | (status & kCallerHadSecureFp ? kSecureFpActive : 0);
  core.set_pc(address);
}

bool Processor::pass_gateway(uint32_t address) {
  constexpr uint32_t kGateway = 0xe97fe97f;
  const auto is_callable = [&](uint32_t at) { return attribution_at(at).security == Security::callable; };
  if (!is_callable(address) || !is_callable(address + 2)) return false;
  const Window code = bus_.window(address);
  const uint32_t offset = address - code.base;
  if (!fits_within(offset, 4, code.bytes.size()) || load<uint32_t>(&code.bytes[offset]) != kGateway) return false;
  // This is how the callee's BXNS knows where it came from.
  core.r[kLr] &= ~1U;
  core.it = 0;
  core.r[kPc] = address + 4;
  enter(true, core.exception_number);
  return true;
}

uint32_t Processor::test_target(uint32_t address, bool as_unprivileged, bool as_nonsecure) {
  if (as_nonsecure && !core.secure) raise_fault(StopReason::undefined);
  const bool of_secure = core.secure && !as_nonsecure;
  const bool is_privileged =
      !as_unprivileged && (core.exception_number != 0 || !(core.bank(of_secure).control & kUnprivileged));
  uint32_t answer = 0, rights = 0;
  if (core.privileged() || as_nonsecure) {
    const Mpu::Permissions allowed =
        control.mpu_of(of_secure).permissions_at(address, {is_privileged, view_.has_negative_priority});
    rights = uint32_t{allowed.reads} | uint32_t{allowed.writes} << 1;
    answer = rights << 18 | (allowed.region ? *allowed.region | 1 << 16 : 0);
  }
  if (!core.secure) return answer;
  const bool is_exempt = address >> 20 == 0xe00;
  answer |= (is_exempt ? of_secure : is_access_secure(address)) ? 1 << 22 : rights << 20;
  if (is_exempt) return answer;
  if (const auto region = control.sau.attribution_at(address).region) answer |= *region << 8 | 1 << 17;
  if (const auto region = idau ? idau(address).region : std::nullopt) answer |= uint32_t{*region} << 24 | 1 << 23;
  return answer;
}

uint32_t Processor::access_nonsecure_register(unsigned number, std::optional<uint32_t> value) {
  using enum special::Register;
  if (!core.secure || (!core.privileged() && (value || number != kControl))) return 0;
  BankedRegisters bank = core.other_state;
  const auto access = [&](auto& place, uint32_t bits) {
    if (value) place = *value & bits;
    return static_cast<uint32_t>(place);
  };
  uint32_t answer = 0;
  if (number == kCurrentSp) {
    const bool used = core.exception_number == 0 && (bank.control & kUsesProcessStack);
    if (value && (*value & ~3U) < bank.stack_limit[used]) raise_fault(StopReason::stack_overflow, *value);
    answer = access(bank.sp[used], ~3U);
  } else if (number == kControl) {
    answer = access(bank.control, core.has_pacbti ? 0xf3 : 3) | (core.control & kFpContextActive);
    if (value) core.control = (core.control & ~kFpContextActive) | (*value & kFpContextActive);
  } else if (number < kPrimask) {
    answer = number < kMspLimit ? access(bank.sp[number & 1], ~3U) : access(bank.stack_limit[number & 1], ~7U);
  } else {
    answer =
        number == kBasepri ? access(bank.basepri, 0xff) : access(number == kPrimask ? bank.primask : bank.faultmask, 1);
  }
  core.other_state = bank;
  return answer;
}

// The Cortex-M85's PACG, AUTG and BXAUT, and the moves to and from its keys. Its other such instructions are hints.
bool Processor::serve_authentication(const Stop& stop) {
  if (!is_m85_ || stop.reason != StopReason::undefined) return false;
  const uint32_t code = stop.encoding;
  const auto at = [&](int lowest_bit) -> uint32_t& { return core.r[code >> lowest_bit & 15]; };
  const bool is_on = core.has_for_its_privilege(kAuthenticates);
  const bool sets_key = (code & 0xfff0ff78) == 0xf3808820, gets_key = (code & 0xfffff078) == 0xf3ef8020;
  if (core.has_pacbti && (sets_key || gets_key)) {
    const bool is_alias = code & 0x80, may = core.privileged() && (core.secure || !is_alias);
    uint32_t& key = (is_alias ? core.other_state.authentication_keys : core.authentication_keys)[code & 7];
    if (gets_key) at(8) = may ? key : 0;
    if (sets_key && may) key = at(16);
  } else if ((code & 0xfff0f0f0) == 0xfb60f000) {
    if (is_on) at(8) = core.authentication_code(at(16), at(0));
  } else if ((code & 0xfff00fe0) != 0xfb500f00) {
    return false;
  } else if (is_on && at(12) != core.authentication_code(at(16), at(0))) {
    serve({StopReason::failed_authentication, stop.pc, 0, code});
    return true;
  } else if (code & 0x10) {
    core.it = 0;
    core.set_pc(at(16));
    return true;
  }
  skip(stop);
  return true;
}

}  // namespace npuemu::cpu
