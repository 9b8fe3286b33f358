#include "emulator/firmware/gdb/target.h"

#include <fmt/format.h>

namespace npuemu::gdb {

std::string description_of(std::span<const Register> registers) {
  std::string text = R"(<?xml version="1.0"?><target><architecture>arm</architecture><osabi>none</osabi>)";
  for (size_t n = 0; n < registers.size(); ++n) {
    const auto& [name, feature, type, bytes] = registers[n];
    if (n == 0 || registers[n - 1].feature != feature)
      text += fmt::format(R"(<feature name="org.gnu.gdb.arm.{}">)", feature);
    text += fmt::format(R"(<reg name="{}" bitsize="{}" type="{}"/>)", name, 8 * bytes, type);
    if (n + 1 == registers.size() || registers[n + 1].feature != feature) text += "</feature>";
  }
  return text + "</target>";
}

}  // namespace npuemu::gdb
