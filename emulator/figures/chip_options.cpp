#include "emulator/figures/chip_options.h"

#include <algorithm>

#include "emulator/chip/families.h"
#include "support/text.h"

namespace npuemu {
namespace {

constexpr std::string_view kNpu = "npu", kPlatform = "platform", kBase = "base";

std::string option_text(const Setting& setting) {
  return std::visit([&](const auto& value) { return fmt::format("{}={}", setting.key, value); }, setting.value);
}

/// What a program or its driver decides, or asks of the bus, which needs no other chip.
bool is_software(std::string_view key) {
  if (key.starts_with("masters.") || key.starts_with("interconnect.npu_")) return true;
  if (key.starts_with("cpu.")) return key != "cpu.model" && key != "cpu.clock_hz" && !key.ends_with("_cache_bytes");
  return key == "memory_mode" || key.starts_with("place.") || key.starts_with("driver.");
}

}  // namespace

std::string ChipOptions::own_name_of(const std::string& key) const {
  const bool is_of_memory = key.starts_with("ext.") && (key.ends_with("_byte") || key == "ext.size_bytes");
  return is_of_memory && platform_.memory_mode ? platform_.ext_memory + key.substr(key.find('.')) : key;
}

Setting ChipOptions::setting_of(const std::string& key) {
  if (key == kNpu) return {key, platform_.npu.name};
  if (key == kPlatform) return {key, lower_case(platform_.name)};
  if (key == "cpu.clock_hz") return {key, platform_.cpu_clock_hz()};
  Platform listed = platform_;
  listed.origins.try_emplace(key);  // A rare key is listed only if it has an origin.
  const std::vector<Setting> settings = list_settings(std::move(listed), true);
  const auto found = std::ranges::find(settings, key, &Setting::key);
  if (found != settings.end()) return *found;
  keys_.set(key, "0", "");  // It says which keys there are.
  fail(Status::bad_input, "unknown key '{}'", key);
}

ChipOptions::Value ChipOptions::read_value(const std::string& key, const std::string& text) {
  if (key == kNpu) return platform_for({}, text).npu.name;
  if (key == kPlatform) return text;
  keys_.set(key, text, "");
  const std::vector<Setting> settings = keys_.list();
  return std::ranges::find(settings, key, &Setting::key)->value;
}

/// There 0 stands for any amount, and not for none.
bool ChipOptions::is_unbounded(const Setting& setting) const {
  if (setting.value != Value(uint64_t{0})) return false;
  const auto is_size_of = [&](Port port) {
    return platform_.memory_mode && own_name_of(setting.key) == platform_.memory_behind(port).name + ".size_bytes";
  };
  return is_size_of(Port::sram) || is_size_of(Port::ext) || setting.meaning.find("0 is no limit") != std::string::npos;
}

std::optional<double> ChipOptions::amount_of(const Term& term, const Setting& setting) {
  if (term.per != 0) {
    const uint64_t* const count = std::get_if<uint64_t>(&setting.value);
    if (count == nullptr) fail(Status::bad_input, "{} is no number, so it needs a table of its values", term.key);
    if (is_unbounded(setting)) return std::nullopt;
    return term.amount * static_cast<double>(*count) / term.per;
  }
  if (term.table.empty()) return term.amount;
  std::map<Value, double> amounts;
  for (const auto& [text, amount] : term.table) {
    if (!amounts.emplace(read_value(term.key, text), amount).second) fail(Status::bad_input, "it lists {} twice", text);
  }
  const auto found = amounts.find(setting.value);
  return found == amounts.end() ? std::nullopt : std::optional(found->second);
}

Itemised ChipOptions::add_up(const std::vector<Term>& terms) {
  Itemised sum;
  std::set<std::string> names;
  for (const Term& term : terms) {
    if (!names.insert(own_name_of(term.key)).second) {
      fail(Status::bad_input, "{}: ext is {}, so it is given twice", term.place, platform_.ext_memory);
    }
    if (term.key == kBase) {
      sum.parts.insert(sum.parts.begin(), {term.key, term.amount});
      continue;
    }
    with_place(term.place, [&] {
      const Setting setting = setting_of(term.key);
      if (const std::optional<double> amount = amount_of(term, setting)) {
        sum.parts.push_back({term.key, *amount});
      } else {
        sum.missing.push_back(option_text(setting) + (is_unbounded(setting) ? " (no limit)" : ""));
      }
    });
  }
  return sum;
}

std::vector<std::string> ChipOptions::chosen_without(const std::vector<Term>& terms) {
  std::vector<std::string> chosen;
  const auto is_built_with = [&](std::string_view npu) { return platform_.is_built_with(npu); };
  if (std::ranges::count_if(platform_.family->npus(), is_built_with) != 1 || !is_built_with(platform_.npu.name)) {
    chosen.emplace_back(kNpu);
  }
  for (const std::string& key : platform_.users_keys) {
    const auto origin = platform_.origins.find(key);
    if (origin != platform_.origins.end() && origin->second == kSetByUser && !is_software(key)) chosen.push_back(key);
  }
  std::vector<std::string> missing;
  for (const std::string& key : chosen) {
    const auto is_its_term = [&](const Term& term) { return own_name_of(term.key) == own_name_of(key); };
    if (std::ranges::none_of(terms, is_its_term)) missing.push_back(option_text(setting_of(key)));
  }
  return missing;
}

}  // namespace npuemu
