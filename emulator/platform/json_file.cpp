// Reads npuemu's own platform format, in which the presets are written too.

#include <algorithm>

#include "emulator/platform/platform_files.h"
#include "emulator/platform/strict_json.h"
#include "support/text.h"

namespace npuemu {
namespace {

using Json = nlohmann::json;
using Values = std::map<std::string, Json, std::less<>>;

constexpr std::string_view kOrigins = "origins.";
constexpr size_t kMaxParts = 256;  ///< Memories, and peripherals.

/// {"ext": {"max_reads": 2}} and {"ext.max_reads": 2} say the same. An empty group stays, for its name to be checked.
void flatten(const Json& object, Values& values) {
  const auto add = [&](const std::string& key, const Json& value) {
    if (!values.emplace(lower_case(trim(key)), value).second) {
      fail(Status::bad_input, "the key \"{}\" is given twice", key);
    }
  };
  for (const auto& [key, value] : object.items()) {
    const std::string name = lower_case(trim(key));
    if (!value.is_object() || value.empty() || name == "memories" || name == "peripherals") {
      add(key, value);
      continue;
    }
    for (const auto& [inner_key, inner_value] : value.items()) {
      const std::string inner_name = fmt::format("{}.{}", name, inner_key);
      if (name == "masters" && inner_value.is_object()) {
        flatten(Json::object({{inner_name, inner_value}}), values);
      } else {
        add(inner_name, inner_value);
      }
    }
  }
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

std::optional<Json> take(Values& values, std::string_view key) {
  auto node = values.extract(std::string(key));
  return node.empty() ? std::nullopt : std::optional(std::move(node.mapped()));
}

void take_description(Platform& platform, Values& values) {
  const auto version = take(values, "format_version");
  if (!version) fail(Status::bad_input, "it needs \"format_version\": 1");
  if (parse_real(text_of(*version)) != 1.0) {
    fail(Status::bad_input, "format_version is {}, and this npuemu reads 1", version->dump());
  }
  if (const auto base = take(values, "base")) {
    const Preset* preset = find_preset(text_of(*base));
    if (preset == nullptr) {
      fail(Status::bad_input, "base is {}, which is no preset; 'npuemu platforms' lists them", base->dump());
    }
    apply_preset(platform, *preset);
  }
  if (const auto name = take(values, "name")) {
    platform.name = trim(text_of(*name));
    if (name->is_null() || platform.name.empty()) fail(Status::bad_input, "name is empty");
  }
  if (const auto description = take(values, "description")) platform.description = text_of(*description);
  // What was measured holds for the preset, and not for whatever a file makes of it.
  if (const auto accuracy = take(values, "accuracy")) {
    platform.accuracy = text_of(*accuracy);
  } else if (!platform.preset.empty()) {
    platform.accuracy = Platform{}.accuracy;
  }
  const auto npu_in = [&](const Json& value, std::string_view key) {
    std::string start = lower_case(trim(text_of(value)));
    const std::vector<std::string_view> known = platform.family->npus();
    if (std::ranges::none_of(known, [&](std::string_view npu) { return npu.starts_with(start); })) {
      with_place(key, [&] { fail_other_family(platform, start); });
    }
    return start;
  };
  if (const auto npus = take(values, "npus")) {
    platform.npus.clear();
    for (const Json& npu : *npus) platform.npus.push_back(npu_in(npu, "npus"));
  }
  if (const auto npu = take(values, "default_npu")) platform.default_npu = npu_in(*npu, "default_npu");
}

/// Adds the memories or peripherals that the platform lacks, and puts their keys with the others. Returns their names.
template <typename Part>
std::vector<std::string> take_parts(Platform& platform, std::vector<Part>& parts, Values& values,
                                    std::string_view list) {
  const Json given = take(values, list).value_or(Json::object());
  if (!given.is_object()) fail(Status::bad_input, "{} must be an object, with a member for each", list);
  if (given.size() > kMaxParts) fail(Status::limit_reached, "{} pass the limit of {}", list, kMaxParts);
  std::vector<std::string> names;
  const Keys before(platform);
  for (const auto& [key, part] : given.items()) {
    const std::string& name = names.emplace_back(lower_case(trim(key)));
    const bool is_word = !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos;
    if (!is_word || !part.is_object()) {
      fail(Status::bad_input, "{} has '{}', but each must be an object, named with letters, digits and _", list, key);
    }
    if (std::ranges::count(parts, name, &Part::name) != 0) continue;
    // No key of a part is also one of the interconnect's or a master's, so a board may have a device of such a name.
    const bool is_taken = before.has_group(name) && name != "interconnect" && name != "masters";
    if (is_taken || name == "origins") fail(Status::bad_input, "{} has '{}', which is taken", list, key);
    parts.push_back({.name = name});
  }
  flatten(given, values);
  return names;
}

}  // namespace

void apply_json(Platform& platform, std::string_view text, std::string_view origin) {
  const Json root = parse_strict_json(text, 4, "neither JSON nor a Vela .ini");
  if (!root.is_object()) fail(Status::bad_input, "a platform is a JSON object, not {}", root.type_name());
  Values values;
  flatten(root, values);
  take_description(platform, values);
  // The origin of a list is that of each of its parts, unless the part has its own.
  const auto declare = [&](auto& parts, std::string_view list) {
    if (!values.contains(list)) return;
    const std::optional<Json> shared = take(values, fmt::format("{}{}", kOrigins, list));
    for (const std::string& name : take_parts(platform, parts, values, list)) {
      if (shared) values.emplace(fmt::format("{}{}", kOrigins, name), *shared);
    }
  };
  declare(platform.memories, "memories");
  declare(platform.peripherals, "peripherals");

  // It decides which memory the other keys of its group reach.
  if (const auto ext = values.find("ext.memory"); ext != values.end()) {
    Keys(platform).set(ext->first, text_of(ext->second), origin);
  }
  Keys keys(platform);
  for (const auto& [key, value] : values) {
    if (value.is_object() && (key == "origins" || key == "masters" || keys.has_group(key))) continue;
    if (key.starts_with(kOrigins)) {
      const std::string subject = key.substr(kOrigins.size());
      if (values.contains(subject) || keys.has_group(subject)) continue;
      fail(Status::bad_input, "{} is the origin of a key that the file does not set", key);
    }
    auto stated = values.find(fmt::format("{}{}", kOrigins, key));
    for (const size_t dot : {key.rfind('.'), key.find('.')}) {
      if (stated == values.end()) stated = values.find(fmt::format("{}{}", kOrigins, key.substr(0, dot)));
    }
    keys.set(key, text_of(value), stated == values.end() ? std::string(origin) : text_of(stated->second));
  }
}

}  // namespace npuemu
