#include "emulator/firmware/symbols/code_map.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>

#include "emulator/firmware/symbols/dwarf_reader.h"

namespace npuemu::firmware {
namespace {

std::vector<SourcePlace> places_in(const SourceUnit& unit, uint32_t address) {
  std::vector<SourcePlace> places{{.line = unit.line_at(address)}};
  const std::vector<const SourceUnit::Scope*> scopes = unit.scopes_at(address);
  for (size_t depth = scopes.size(); depth-- > 0;) {
    places.back().function = demangled(scopes[depth]->linker_name);
    if (depth != 0) places.push_back({.line = scopes[depth]->called_at});
  }
  return places;
}

}  // namespace

std::string demangled(std::string_view linker_name) {
  std::string name(linker_name);
  const std::unique_ptr<char, decltype(&std::free)> plain(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  // Templates make names that fill a page.
  constexpr size_t kMaxBytes = 256;
  if (plain) name = plain.get();
  return name.size() <= kMaxBytes ? name : name.substr(0, kMaxBytes) + "...";
}

void CodeMap::add(Bytes elf_file) { files_.insert(files_.begin(), std::make_shared<ElfFile>(std::move(elf_file))); }

const Symbol* CodeMap::symbol_at(uint32_t address) const {
  for (const auto& file : files_) {
    auto above = file->symbols().upper_bound(address);
    if (above != file->symbols().begin() && (--above)->second.holds(address)) return &above->second;
  }
  return nullptr;
}

std::string CodeMap::name_of(uint32_t address) const {
  const Symbol* symbol = symbol_at(address);
  return symbol ? fmt::format("{}+{:#x}", demangled(symbol->linker_name), address - symbol->address) : "";
}

std::vector<SourcePlace> CodeMap::places_at(uint32_t address) const {
  std::vector<SourcePlace> places;
  for (const auto& file : files_) {
    for (Dwarf_Die& root : units_of(*file)) {
      if (!places.empty() || !holds(ranges_of(*file, &root), address)) continue;
      if (!units_.contains(root.addr)) units_[root.addr] = read_unit(*file, &root);
      places = places_in(units_[root.addr], address);
    }
  }
  if (places.empty()) places.emplace_back();
  // DWARF has no full name for a C++ function that is local to its file.
  const Symbol* symbol = symbol_at(address);
  if (symbol && (places.back().function.empty() || symbol->linker_name.starts_with("_Z"))) {
    places.back().function = demangled(symbol->linker_name);
  }
  return places;
}

std::optional<FrameRule> CodeMap::frame_rule_at(uint32_t address) const {
  for (const auto& file : files_) {
    if (std::optional<FrameRule> rule = read_frame_rule(*file, address)) return rule;
  }
  return std::nullopt;
}

bool CodeMap::has_lines() const {
  return std::ranges::any_of(files_, [](const auto& file) { return !units_of(*file).empty(); });
}

void CodeMap::for_each_unit(const std::function<void(const SourceUnit&)>& visit) const {
  for (const auto& file : files_) {
    for (Dwarf_Die& root : units_of(*file)) visit(read_unit(*file, &root));
  }
}

}  // namespace npuemu::firmware
