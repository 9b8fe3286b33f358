#include "emulator/figures/figures_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "emulator/platform/strict_json.h"
#include "support/files.h"
#include "support/text.h"

namespace npuemu {
namespace {

constexpr uint64_t kMaxFiguresBytes = 1 << 20;
constexpr int kMaxDepth = 8;
constexpr size_t kMaxTerms = 256;
constexpr size_t kMaxRows = 1024;
/// Far above any real figure, and small enough that no sum or product overflows.
constexpr double kMaxFigure = 1e15;

struct ShippedFigures {
  std::string_view name;
  std::string_view json;
};
constexpr ShippedFigures kShippedFigures[] = {
#include "figures.inc"
};

/// A value of the file, which knows its place there.
struct Node {
  const nlohmann::json* json = nullptr;
  std::string place;

  [[noreturn]] void refuse(std::string_view wanted) const {
    const std::string given = json->is_structured()
                                  ? fmt::format("an {}", json->type_name())
                                  : json->dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    fail(Status::bad_input, "{} is {}, but must be {}", place.empty() ? "it" : place, given, wanted);
  }

  /// Like a platform's, a number may be written as text.
  double number(double least = 0) const {
    const auto value = parse_real(json->is_string() ? std::string(trim(json->get<std::string>())) : json->dump());
    if (!value || *value < least || *value > kMaxFigure)
      refuse(fmt::format("a number from {:g} to {:g}", least, kMaxFigure));
    return *value + 0.0;  // which makes -0 plain 0
  }
  double positive() const { return number(1 / kMaxFigure); }

  std::string text() const {
    if (!json->is_string() || trim(json->get<std::string>()).empty()) refuse("a text");
    return json->get<std::string>();
  }

  /// Their names are in lower case.
  std::map<std::string, Node> members() const {
    if (!json->is_object()) refuse("an object");
    std::map<std::string, Node> found;
    for (const auto& [key, value] : json->items()) {
      const Node member{&value, place.empty() ? key : fmt::format("{}.{}", place, key)};
      if (!found.emplace(lower_case(trim(key)), member).second)
        fail(Status::bad_input, "{} is given twice", member.place);
    }
    return found;
  }
};

/// Hands out an object's members, and at the end refuses those that nobody asked for.
class Members {
 public:
  explicit Members(const Node& object) : left_(object.members()), place_(object.place) {}

  std::optional<Node> take(const std::string& name) {
    known_.push_back(name);
    auto member = left_.extract(name);
    return member.empty() ? std::nullopt : std::optional(member.mapped());
  }

  Node require(const std::string& name) {
    const std::optional<Node> member = take(name);
    if (!member) fail(Status::bad_input, "{} needs \"{}\"", place_.empty() ? "it" : place_, name);
    return *member;
  }

  void finish() const {
    if (left_.empty()) return;
    fail(Status::bad_input, "unknown key '{}'; there are {}", left_.begin()->second.place,
         fmt::format("{}", fmt::join(known_, ", ")));
  }

 private:
  std::map<std::string, Node> left_;
  std::string place_;
  std::vector<std::string> known_;
};

Term read_term(const std::string& key, const Node& node) {
  Term term{node.place, key};
  if (key == "base" || !node.json->is_object()) {
    term.amount = node.number();
    return term;
  }
  const std::map<std::string, Node> rows = node.members();
  if (rows.contains("each") || rows.contains("per")) {
    Members members(node);
    term.amount = members.require("each").number();
    term.per = members.require("per").positive();
    members.finish();
    return term;
  }
  if (rows.empty()) fail(Status::bad_input, "{} lists no value", node.place);
  if (rows.size() > kMaxRows) fail(Status::limit_reached, "{} passes the limit of {} values", node.place, kMaxRows);
  for (const auto& [value, amount] : rows) term.table[value] = amount.number();
  return term;
}

Formula read_formula(const Node& node) {
  if (!node.json->is_object()) return {node.place, {read_term("base", node)}};
  Formula formula{node.place};
  for (const auto& [key, term] : node.members()) formula.terms.push_back(read_term(key, term));
  if (formula.terms.empty()) fail(Status::bad_input, "{} is empty", node.place);
  if (formula.terms.size() > kMaxTerms)
    fail(Status::limit_reached, "{} passes the limit of {} options", node.place, kMaxTerms);
  return formula;
}

/// {"sram": {"read_byte": 1}} and {"sram.read_byte": 1} say the same.
void read_energies(const Node& object, std::map<std::string, Formula>& formulas) {
  const auto add = [&](const std::string& name, const Node& node) {
    if (!formulas.emplace(name, read_formula(node)).second) fail(Status::bad_input, "{} is given twice", node.place);
  };
  const auto is_of_memory = [](std::string_view name) {
    const size_t dot = name.find('.');
    return dot != name.npos &&
           (name.substr(dot + 1) == Figures::kReadByte || name.substr(dot + 1) == Figures::kWriteByte);
  };
  const auto add_of_memory = [&](const std::string& name, const Node& node) {
    if (is_of_memory(name)) return add(name, node);
    std::string known;
    for (const CountedPart& part : kCountedParts) known.append(part.name).append(", ");
    fail(Status::bad_input, "unknown key '{}'; there are {}and {} and {} for each memory and the cache", node.place,
         known, Figures::kReadByte, Figures::kWriteByte);
  };
  for (const auto& [name, node] : object.members()) {
    if (std::ranges::count(kCountedParts, name, &CountedPart::name) != 0) {
      add(name, node);
    } else if (node.json->is_object() && !node.json->empty() && name.find('.') == name.npos) {
      for (const auto& [way, figure] : node.members()) add_of_memory(fmt::format("{}.{}", name, way), figure);
    } else {
      add_of_memory(name, node);
    }
  }
}

void take_formulas(Members& members, std::initializer_list<const char*> names,
                   std::map<std::string, Formula>& formulas) {
  for (const char* name : names) {
    if (const auto node = members.take(name)) formulas[name] = read_formula(*node);
  }
}

FiguresSection take_section(Members& members) {
  FiguresSection section;
  if (const auto energies = members.take("energy_pj")) read_energies(*energies, section.picojoules);
  if (const auto power = members.take("power_mw")) {
    Members states(*power);
    take_formulas(states, {"idle", "sleep"}, section.milliwatts);
    states.finish();
  }
  take_formulas(members, {"area_mm2", "price"}, section.totals);
  return section;
}

double read_battery(const Node& node) {
  constexpr double kCoulombsInMah = 3.6;
  Members battery(node);
  const double coulombs = battery.require("capacity_mah").positive() * kCoulombsInMah;
  const double volts = battery.require("volts").positive();
  battery.finish();
  return coulombs * volts;
}

bool is_blank(const FiguresSection& section) {
  return section.picojoules.empty() && section.milliwatts.empty() && section.totals.empty();
}

}  // namespace

FiguresFile parse_figures(std::string_view text, std::string name) {
  const nlohmann::json root = parse_strict_json(text, kMaxDepth, "not JSON");
  Members members({&root});
  if (const Node version = members.require("format_version"); version.number() != 1) {
    fail(Status::bad_input, "format_version is {:g}, and this npuemu reads 1", version.number());
  }
  FiguresFile file{std::move(name), "which npuemu has not compared with measurements"};
  if (const auto description = members.take("description")) description->text();
  if (const auto calibration = members.take("calibration")) file.calibration = calibration->text();
  if (const auto currency = members.take("currency")) file.currency = currency->text();
  if (const auto battery = members.take("battery")) file.battery_joules = read_battery(*battery);
  if (const auto rate = members.take("rate_hz")) file.rate_hz = rate->positive();
  file.common = take_section(members);
  bool has_figures = !is_blank(file.common);
  if (const auto platforms = members.take("platforms")) {
    for (const auto& [platform, node] : platforms->members()) {
      Members own(node);
      has_figures |= !is_blank(file.platforms[platform] = take_section(own));
      own.finish();
    }
  }
  members.finish();
  if (!has_figures) fail(Status::bad_input, "it has no figure; give energy_pj, power_mw, area_mm2 or price");
  return file;
}

FiguresFile read_figures(const std::string& name_or_file) {
  std::string names;
  for (const ShippedFigures& shipped : kShippedFigures) {
    if (shipped.name == lower_case(name_or_file)) return parse_figures(shipped.json, std::string(shipped.name));
    names.append(shipped.name).append(", ");
  }
  const std::filesystem::path path = name_or_file;
  if (std::error_code ignored; !path.has_extension() && !path.has_parent_path() && !exists(path, ignored)) {
    fail(Status::bad_input, "unknown figures '{}'; choose from {}or give a file", name_or_file, names);
  }
  const Bytes file = read_file(path, kMaxFiguresBytes);
  return with_place(name_or_file, [&] { return parse_figures(decode_text(file), name_or_file); });
}

}  // namespace npuemu
