#include "emulator/cpu/handlers.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "emulator/cpu/steps.h"

namespace npuemu::cpu {
namespace {

template <StopReason kReason>
void refuse(Core& /*core*/, const Op& /*op*/) {
  raise_fault(kReason);
}

template <unsigned kCondition>
void run_conditionally(Core& core, const Op& op) {
  if (core.passes(kCondition)) op.run_if_passed(core, op);
}

constexpr auto kConditionalHandlers =
    tabulate<16>([]<unsigned kCondition>() { return &run_conditionally<kCondition>; });
constexpr auto kConditionalSteps = tabulate<16>([]<unsigned kCondition>() { return &step_if<kCondition>; });

void copy_fields(const arm::FieldValues& fields, Op& op) {
  constexpr std::array<uint8_t Op::*, 26> kNarrowFields{
      &Op::a, &Op::b, &Op::c, &Op::d, &Op::e, &Op::f, &Op::g, &Op::h, nullptr, nullptr, &Op::k, &Op::l, &Op::m,
      &Op::n, &Op::o, &Op::p, &Op::q, &Op::r, &Op::s, &Op::t, &Op::u, &Op::v,  &Op::w,  &Op::x, &Op::y, &Op::z};
  for (size_t field = 0; field < fields.size(); ++field) {
    if (kNarrowFields[field]) op.*kNarrowFields[field] = static_cast<uint8_t>(fields[field]);
  }
  op.i = static_cast<uint32_t>(fields['i' - 'a']);
  op.j = static_cast<uint32_t>(fields['j' - 'a']);
}

void run_in_fp_context(Core& core, const Op& op) {
  if (op.in_it_block() && !core.passes(op.it >> 4)) return;
  if (!core.has_fp_context) raise_fault(StopReason::no_fp_context);
  op.run_if_passed(core, op);
}

void step_in_fp_context(Core& core, const Op& op) {
  core.has_fp_context ? op.step_if_passed(core, op) : Steps::run_plainly(core, op);
}

void run_to_landing_pad(Core& core, const Op& op) {
  constexpr std::array<uint32_t, 3> kPads{0xf3af800f, 0xf3af800d, 0xe97fe97f};  // BTI, PACBTI, SG
  if (op.in_it_block() && !core.passes(op.it >> 4)) return;
  op.run_if_passed(core, op);
  if (!core.has_for_its_privilege(kChecksBranchTargets) || !core.thumb) return;
  // What cannot be fetched has a fault of its own.
  const std::optional<uint16_t> first = core.memory.fetch(core.r[kPc]);
  if (!first || *first >> 8 == 0xbe) return;
  const uint32_t target = uint32_t{*first} << 16 | core.memory.fetch(core.r[kPc] + 2).value_or(0);
  if (std::ranges::count(kPads, target) == 0) core.stop_after(StopReason::no_landing_pad);
}

bool needs_landing_pad(uint32_t encoding) {
  if ((encoding & 0xffffff07) == 0x4700) return encoding != 0x4770;  // BLX, and BX but for that of LR
  const bool is_from_stack = (encoding >> 16 & 15) == kSp;
  if ((encoding & 0xff70f000) == 0xf850f000) return !(is_from_stack && (encoding & 0x800900) == 0x900);  // LDR PC
  const bool loads_list = (encoding & 0xffd08000) == 0xe8908000 || (encoding & 0xffd08000) == 0xe9108000;
  return loads_list && (encoding >> 16 & 15) != kPc && !(is_from_stack && (encoding & 0x200000));
}

bool is_misplaced(const arm::Row& row, const Op& op) {
  return ((row.traits & arm::kNotInIt) && op.in_it_block()) || ((row.traits & arm::kLastInIt) && op.next_it != 0);
}

}  // namespace

Handlers::Handlers() : bindings_(arm::forms().size()) {
  add_scalar_handlers(*this);
  add_float_handlers(*this);
  add_helium_handlers(*this);
}

const Handlers& Handlers::all() {
  static const Handlers handlers;
  return handlers;
}

Handlers::Binding& Handlers::find(std::string_view row) {
  const std::span<const arm::Form> forms = arm::forms();
  const auto form = std::ranges::find(forms, row, [](const arm::Form& one) { return one.row().name; });
  if (form == forms.end()) throw std::logic_error("no row: " + std::string(row));
  return bindings_[form - forms.begin()];
}

Handlers::Binding& Handlers::binding(std::string_view row) {
  Binding& found = find(row);
  if (found.handler || found.chooser) throw std::logic_error("two handlers: " + std::string(row));
  return found;
}

bool Handlers::has(const arm::Form& form) const {
  const Binding& bound = bindings_[&form - arm::forms().data()];
  return bound.handler || bound.chooser;
}

Handler Handlers::choose(const arm::Form& form, Op& op) const {
  const Binding& bound = bindings_[&form - arm::forms().data()];
  if (bound.step_chooser) op.step = bound.step_chooser(op);
  return bound.chooser ? bound.chooser(op) : bound.handler;
}

bool guard_fp_context(Op& op) {
  const bool is_coprocessor = (op.encoding & 0xec000800) == 0xec000800;
  const bool sets_up_predication = (op.encoding & 0xffc0d001) == 0xf000c001 && (op.encoding & 0xf0000) != 0xf0000;
  if (!is_coprocessor && !sets_up_predication) return false;
  if (!op.in_it_block()) op.run_if_passed = op.run;
  op.run = run_in_fp_context;
  op.step_if_passed = op.in_it_block() ? Steps::run_plainly : std::exchange(op.step, step_in_fp_context);
  return !op.in_it_block();
}

void guard_branch_target(Op& op) {
  if (!needs_landing_pad(op.encoding)) return;
  if (!op.in_it_block()) op.run_if_passed = op.run;
  op.run = run_to_landing_pad;
  op.step = Steps::run_plainly;
}

Translation translate(uint32_t encoding, uint32_t pc, uint8_t it) {
  Op op{.run = refuse<StopReason::undefined>,
        .step = Steps::run_plainly,
        .pc = pc,
        .encoding = encoding,
        .size = static_cast<uint8_t>(arm::encoding_size(encoding)),
        .it = it,
        .next_it = advance_it(it),
        .ends_block = true};
  Demand demand;
  const std::optional<arm::Instruction> instruction = arm::decode(encoding);
  if (instruction && !is_misplaced(instruction->form->row(), op)) {
    const arm::Row& row = instruction->form->row();
    copy_fields(instruction->fields, op);
    demand = demand_of(*instruction, pc);
    const Handler handler = Handlers::all().choose(*instruction->form, op);
    op.run = handler ? handler : refuse<StopReason::not_modelled>;
    op.ends_block = (row.traits & arm::kJumps) && !op.in_it_block();
    if (row.name == "bkpt") {  // the one instruction that ignores its condition
      op.ends_block = true;
      return {op, demand};
    }
  }
  if (op.in_it_block()) {
    op.run_if_passed = std::exchange(op.run, kConditionalHandlers[it >> 4]);
    if (!op.step_if_passed) op.step_if_passed = std::exchange(op.step, kConditionalSteps[it >> 4]);
  }
  return {op, demand};
}

}  // namespace npuemu::cpu
