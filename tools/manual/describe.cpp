// describe-tables commands|findings: prints that table of the code as Markdown.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "isa/ethos_u/commands.h"
#include "support/finding_kind.h"

namespace npuemu {
namespace {

std::string field_text(const ethos_u::Field& field) {
  if (field.kind == ethos_u::Field::Kind::address) return fmt::format("An address of {} bits", field.width);
  std::vector<std::string> labels;
  for (const ethos_u::Label& label : field.labels) labels.push_back(fmt::format("{} `{}`", label.value, label.text));
  return fmt::format("{} [{}:{}]{}{}", field.name.empty() ? "Its value" : fmt::format("`{}`", field.name),
                     field.lsb + field.width - 1, field.lsb, labels.empty() ? "" : ": ", fmt::join(labels, ", "));
}

void print_commands() {
  constexpr std::array<std::string_view, 8> kFamilies{"",    "U55",      "U65",      "U55, U65",
                                                      "U85", "U55, U85", "U65, U85", "All"};
  fmt::print("| Command | Opcode | NPUs | Fields |\n|---|---|---|---|\n");
  for (const ethos_u::CommandSpec& command : ethos_u::command_specs()) {
    std::vector<std::string> fields;
    for (const ethos_u::Field* field : command.fields) {
      if (field != nullptr) fields.push_back(field_text(*field));
    }
    fmt::print("| `{}` | {:#06x} | {} | {} |\n", command.name, static_cast<unsigned>(command.opcode),
               kFamilies.at(command.families), fmt::join(fields, "<br>"));
  }
}

void print_findings() {
  fmt::print("| Kind | Usually caused by |\n|---|---|\n");
  for (const FindingText& text : kFindingTexts) fmt::print("| `{}` | {} |\n", text.name, text.usual_cause);
}

}  // namespace
}  // namespace npuemu

int main(int count, char** arguments) {
  const std::string_view table = count == 2 ? arguments[1] : "";
  if (table != "commands" && table != "findings") return 2;
  table == "commands" ? npuemu::print_commands() : npuemu::print_findings();
}
