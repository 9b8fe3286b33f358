#include "isa/arm/syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace npuemu::arm {
namespace {

using enum OperandKind;

constexpr std::pair<std::string_view, OperandKind> kKindNames[] = {
    {"hex", hex},
    {"label", label},
    {"list", list},
    {"cond", cond},
    {"special", special},
    {"fimm", fimm},
    {"r", r},
    {"rs", rs},
    {"rp", rp},
    {"rz", rz},
    {"base", base},
    {"aligned", aligned},
    {"index", OperandKind::index},
    {"s", s},
    {"d", d},
    {"q", q},
    {"qbase", qbase},
    {"qindex", qindex},
};

constexpr std::pair<int, std::string_view> kSpecialRegisters[] = {
    {0, "apsr"},     {1, "iapsr"},        {2, "eapsr"},      {3, "xpsr"},     {5, "ipsr"},    {6, "epsr"},
    {7, "iepsr"},    {8, "msp"},          {9, "psp"},        {10, "msplim"},  {11, "psplim"}, {16, "primask"},
    {17, "basepri"}, {18, "basepri_max"}, {19, "faultmask"}, {20, "control"},
};

std::string_view special_name(int64_t number) {
  for (const auto& [known, name] : kSpecialRegisters) {
    if (known == number) return name;
  }
  return {};
}

bool is_allowed(OperandKind kind, int64_t value) {
  switch (kind) {
    case r:
    case OperandKind::index:
      return value != 13 && value < 15;
    case rs:
    case base:
    case aligned:
      return value < 15;
    case rz:
      return value != 13;
    case s:
      return value < 32;
    case d:
      return value < 16;
    case q:
    case qbase:
    case qindex:
      return value < 8;
    case special:
      return !special_name(value).empty();
    default:
      return true;
  }
}

std::string register_name(int64_t number) {
  constexpr std::array kNamed{"sp", "lr", "pc"};
  return number < 13 ? fmt::format("r{}", number) : kNamed.at(number - 13);
}

std::string list_text(int64_t registers) {
  std::string names;
  for (int bit = 0; bit < 16; ++bit) {
    if (registers >> bit & 1) names += (names.empty() ? "" : ", ") + register_name(bit);
  }
  return names;
}

double float_immediate(int64_t imm8) {
  const int exponent = static_cast<int>((imm8 >> 4 & 7) ^ 4) - 3;
  return std::ldexp((imm8 & 0x80 ? -1 : 1) * static_cast<double>(16 + (imm8 & 15)) / 16, exponent);
}

std::string operand_text(OperandKind kind, int64_t value, uint32_t address) {
  constexpr std::array kConditions{"eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc",
                                   "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"};
  switch (kind) {
    case number:
      return fmt::format("{}", value);
    case hex:
      return fmt::format("{:#x}", static_cast<uint64_t>(value));
    case label:
      return fmt::format("{:#x}", static_cast<uint32_t>(address + 4 + value));
    case list:
      return list_text(value);
    case cond:
      return kConditions.at(value);
    case special:
      return std::string(special_name(value));
    case fimm:
      return fmt::format("{:#}", float_immediate(value));
    case rz:
      return value == 15 ? "zr" : register_name(value);
    case s:
      return fmt::format("s{}", value);
    case d:
      return fmt::format("d{}", value);
    case q:
    case qbase:
    case qindex:
      return fmt::format("q{}", value);
    default:
      return register_name(value);
  }
}

/// The first `wanted` that is not within braces.
size_t find_outside_braces(std::string_view syntax, char wanted) {
  int depth = 0;
  for (size_t at = 0; at < syntax.size(); ++at) {
    if (depth == 0 && syntax[at] == wanted) return at;
    depth += (syntax[at] == '{') - (syntax[at] == '}');
  }
  return std::string_view::npos;
}

}  // namespace

Syntax::Syntax(std::string_view text) : reserved_(text == "-") {
  while (!text.empty()) {
    const size_t open = std::min(text.find('{'), text.size());
    if (open > 0) pieces_.push_back({.kind = OperandKind::text, .text = text.substr(0, open)});
    if (open == text.size()) break;
    text.remove_prefix(open + 1);
    const size_t close = find_outside_braces(text, '}');
    if (close == std::string_view::npos) throw std::logic_error("a placeholder is not closed");
    pieces_.push_back(placeholder(text.substr(0, close)));
    text.remove_prefix(close + 1);
  }
}

Syntax::Piece Syntax::placeholder(std::string_view text) {
  const size_t colon = text.find(':');
  Piece piece{.kind = number, .value = Expression(text.substr(0, colon))};
  if (colon == std::string_view::npos) return piece;
  text.remove_prefix(colon + 1);
  for (const auto& [name, kind] : kKindNames) {
    if (name != text) continue;
    piece.kind = kind;
    return piece;
  }
  piece.kind = choice;
  for (size_t bar; (bar = find_outside_braces(text, '|')) != std::string_view::npos; text.remove_prefix(bar + 1)) {
    piece.choices.emplace_back(text.substr(0, bar));
  }
  if (piece.choices.empty()) throw std::logic_error("unknown kind of operand: " + std::string(text));
  piece.choices.emplace_back(text);
  return piece;
}

template <typename Visitor>
bool Syntax::visit(const FieldValues& fields, const Visitor& visitor) const {
  for (const Piece& piece : pieces_) {
    const int64_t value = piece.kind == OperandKind::text ? 0 : piece.value(fields);
    if (piece.kind != choice) {
      visitor(piece, value);
    } else if (static_cast<uint64_t>(value) >= piece.choices.size() || !piece.choices[value].visit(fields, visitor)) {
      return false;
    }
  }
  return !reserved_;
}

bool Syntax::allows(const FieldValues& fields) const {
  bool allowed = true;
  return visit(fields, [&](const Piece& piece, int64_t value) { allowed &= is_allowed(piece.kind, value); }) && allowed;
}

std::string Syntax::text(const FieldValues& fields, uint32_t address) const {
  std::string result;
  visit(fields, [&](const Piece& piece, int64_t value) {
    result += piece.kind == OperandKind::text ? std::string(piece.text) : operand_text(piece.kind, value, address);
  });
  std::ranges::replace(result, '(', '{');
  std::ranges::replace(result, ')', '}');
  return result;
}

std::string Syntax::mnemonic(const FieldValues& fields) const {
  std::string result;
  append_mnemonic(fields, result);
  return result;
}

bool Syntax::append_mnemonic(const FieldValues& fields, std::string& result) const {
  return std::ranges::all_of(pieces_, [&](const Piece& piece) {
    if (piece.kind == choice) return piece.choices[piece.value(fields)].append_mnemonic(fields, result);
    const size_t space = piece.text.find(' ');
    result += piece.text.substr(0, space);
    return piece.kind == OperandKind::text && space == std::string_view::npos;
  });
}

std::vector<Operand> Syntax::operands(const FieldValues& fields) const {
  std::vector<Operand> result;
  result.reserve(8);
  visit(fields, [&](const Piece& piece, int64_t value) {
    if (piece.kind != OperandKind::text) result.push_back({piece.kind, value, piece.value.fields_read()});
  });
  return result;
}

}  // namespace npuemu::arm
