#include "isa/neural_art/registers.h"

#include <fmt/format.h>

namespace npuemu::neural_art {
namespace {

/// The last type whose first page or port, as `first` gives it, is not above `index`.
template <typename Member>
const UnitType* last_type_from(Member UnitType::*first, int index) {
  const UnitType* found = nullptr;
  for (const UnitType* type : kUnitTypes) {
    const auto start = static_cast<int>(type->*first);
    if (start >= 0 && start <= index) found = type;
  }
  return found;
}

const Register* find_register(uint32_t offset) {
  for (const Register& known : unit_at(offset / kPageBytes).type->registers) {
    if (known.offset == offset % kPageBytes) return &known;
  }
  if (offset % kPageBytes == kCtrl.offset) return &kCtrl;
  return offset % kPageBytes == kVersion.offset ? &kVersion : nullptr;
}

}  // namespace

std::string Unit::name() const {
  return type->count == 1 ? std::string(type->name) : fmt::format("{}{}", type->name, number);
}

Unit unit_at(uint32_t page) {
  const UnitType* type = last_type_from(&UnitType::first_page, static_cast<int>(page));
  return {type, static_cast<int>(page - type->first_page)};
}

Unit unit_of_source(int source) {
  const UnitType* type = last_type_from(&UnitType::first_source, source);
  return {type, type == &kRecbuf ? 0 : source - type->first_source};
}

Unit unit_of_destination(int destination) {
  const UnitType* type = last_type_from(&UnitType::first_destination, destination);
  return {type, (destination - type->first_destination) / type->inputs};
}

uint32_t reset_value(uint32_t offset) {
  if (offset % kPageBytes == kVersion.offset) return unit_at(offset / kPageBytes).type->version;
  const Register* known = find_register(offset);
  return known ? known->reset : 0;
}

std::string register_name(uint32_t offset) {
  const Unit unit = unit_at(offset / kPageBytes);
  const uint32_t in_page = offset % kPageBytes;
  if (const Register* known = find_register(offset)) return fmt::format("{}.{}", unit.name(), known->name);
  if (unit.type == &kStrswitch && in_page % 4 == 0 &&
      in_page < strswitch::destination_offset(strswitch::kDestinations)) {
    const auto destination = static_cast<int>(in_page - strswitch::kDst.offset) / 4;
    const Unit to = unit_of_destination(destination);
    if (to.type->inputs == 1) return fmt::format("{}.{}", unit.name(), to.name());
    return fmt::format("{}.{}_{}", unit.name(), to.name(), destination - to.type->destination(to.number));
  }
  return fmt::format("{}.{:#05x}", unit.name(), in_page);
}

}  // namespace npuemu::neural_art
