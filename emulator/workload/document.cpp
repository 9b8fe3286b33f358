#include "emulator/workload/document.h"

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <sstream>

#include "support/text.h"

namespace npuemu::workload {
namespace {

constexpr int kMaxDepth = 6;
constexpr size_t kMaxMembers = 1000;
constexpr size_t kMaxWordLength = 64;

std::vector<std::string> split_at(char mark, std::string_view text) {
  std::vector<std::string> parts;
  return boost::split(parts, text, [mark](char each) { return each == mark; });
}

bool is_among(std::string_view word, std::string_view words) { return std::ranges::count(split_at(' ', words), word); }

std::string path_to(const std::string& parent, const std::string& key) {
  return parent.empty() ? key : parent + "." + key;
}

Json with_plain_keys(const Json& value) {
  if (!value.is_object()) return value;
  Json plain = Json::object();
  for (const auto& [key, member] : value.items()) plain[lower_case(trim(key))] = with_plain_keys(member);
  return plain;
}

Json parse_setting(std::string_view key, std::string_view value) {
  if (value.empty()) fail(Status::bad_input, "the setting of {} has no value", key);
  if (!value.starts_with('[') && !value.starts_with('{') && !is_among(value, "true false null")) return value;
  const auto check = [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > kMaxDepth) fail(Status::bad_input, "the setting of {} is nested too deeply", key);
    return true;
  };
  const Json parsed = Json::parse(value, check, /*allow_exceptions=*/false);
  if (parsed.is_discarded()) fail(Status::bad_input, "the setting of {} is not JSON: {}", key, value);
  return with_plain_keys(parsed);
}

/// Calls `visit` with the key and the value of each member of the group that is an object.
void for_each_in(Json& root, const char* group, const std::function<void(const std::string&, Json&)>& visit) {
  if (!root.contains(group) || !root[group].is_object()) return;
  for (const auto& member : root[group].items()) {
    if (member.value().is_object()) visit(member.key(), member.value());
  }
}

void resolve_paths(Json& root, const std::filesystem::path& folder) {
  const auto resolve_one = [&](Json& path) {
    if (path.is_string() && !path.get<std::string>().empty()) path = (folder / path.get<std::string>()).string();
  };
  const auto resolve = [&](Json& object, const char* key) {
    if (!object.contains(key)) return;
    if (!object[key].is_array()) return resolve_one(object[key]);
    std::ranges::for_each(object[key], resolve_one);
  };
  // What is built in goes by a bare name.
  const auto resolve_if_file = [&](Json& object, const char* key) {
    if (!object.contains(key) || !object[key].is_string()) return;
    const std::filesystem::path name = object[key].get<std::string>();
    std::error_code missing;
    if (name.has_extension() || name.has_parent_path() || is_regular_file(folder / name, missing)) resolve(object, key);
  };
  resolve_if_file(root, "figures");
  resolve_if_file(root, "platform");
  for_each_in(root, "npus", [&](const std::string& /*name*/, Json& npu) { resolve_if_file(npu, "platform"); });
  for_each_in(root, "tasks", [&](const std::string& /*name*/, Json& task) {
    for (const char* key : {"network", "named_data", "weights"}) resolve(task, key);
  });
}

/// A setting of the first takes the place of the others.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kReplacedKeys{{
    {"rate_hz", "period_ms"},
    {"period_ms", "rate_hz"},
    {"cycles", "ms"},
    {"ms", "cycles"},
    {"bytes_per_second", "frame_bytes rate_hz"},
    {"frame_bytes", "bytes_per_second"},
    {"platform", "system_config"},
}};

}  // namespace

Document::Document(std::string_view text, const std::filesystem::path& folder, const std::vector<std::string>& settings)
    : has_one_line_(trim(text).find_first_of("\r\n") == std::string_view::npos), root_(with_plain_keys(parse(text))) {
  if (!root_.is_object()) fail(Status::bad_input, "a workload is a JSON object, not {}", root_.type_name());
  resolve_paths(root_, folder);
  flatten_settings(root_, "set");
  for_each_in(root_, "npus",
              [&](const std::string& name, Json& npu) { flatten_settings(npu, "npus." + name + ".set"); });
  for (const std::string& setting : settings) change(setting);
  if (!settings.empty()) resolve_paths(root_, std::filesystem::current_path());
}

/// Notes the line of each key, and refuses one that is repeated, of which the parser would silently keep the last.
Json Document::parse(std::string_view text) {
  std::istringstream stream{std::string(text)};
  size_t line = 1, counted = 0;
  struct Open {
    std::string path;
    std::string key;
    std::set<std::string> keys;
  };
  std::vector<Open> open;
  const auto follow = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    const auto position = static_cast<size_t>(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted < position; ++counted) {
      line += text[counted] == '\n' || (text[counted] == '\r' && text.substr(counted + 1, 1) != "\n") ? 1 : 0;
    }
    if (depth > kMaxDepth) fail(Status::bad_input, "line {}: it is nested deeper than any workload", line);
    if (event == Json::parse_event_t::object_start) {
      open.push_back({open.empty() ? "" : path_to(open.back().path, open.back().key)});
    }
    if (event == Json::parse_event_t::object_end) open.pop_back();
    if (event != Json::parse_event_t::key) return true;
    Open& object = open.back();
    object.key = lower_case(trim(parsed.get<std::string>()));
    const std::string path = path_to(object.path, object.key);
    if (!object.keys.insert(object.key).second) fail(Status::bad_input, "line {}: {} is given twice", line, path);
    if (object.keys.size() > kMaxMembers || path.size() > 8 * kMaxWordLength) {
      fail(Status::bad_input, "line {}: a key is too long, or an object has over {} of them", line, kMaxMembers);
    }
    lines_[path] = line;
    return true;
  };
  try {
    return Json::parse(stream, follow, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail(Status::bad_input, "it is not JSON: {}", message.substr(message.find(' ') + 1, 300));
  }
}

/// As in a platform's file, {"sram": {"size_bytes": 2}} and {"sram.size_bytes": 2} say the same.
void Document::flatten_settings(Json& npu, const std::string& path) const {
  if (!npu.contains("set") || !npu["set"].is_object()) return;
  Json flat = Json::object();
  const std::function<void(const std::string&, const Json&)> add = [&](const std::string& key, const Json& value) {
    if (value.is_object() && (key.empty() || !value.empty())) {
      for (const auto& [inner, member] : value.items()) add(path_to(key, inner), member);
    } else if (flat.size() == kMaxMembers) {
      fail(Status::bad_input, "{} has over {} keys", place_of(path), kMaxMembers);
    } else if (!flat.emplace(key, Json(value)).second) {
      fail(Status::bad_input, "{} is given twice", place_of(path_to(path, key)));
    }
  };
  add("", npu["set"]);
  npu["set"] = std::move(flat);
}

void Document::change(std::string_view setting) {
  const size_t equals = setting.find('=');
  if (equals == std::string_view::npos) fail(Status::bad_input, "the setting '{}' is not KEY=VALUE", setting);
  const std::string key = lower_case(trim(setting.substr(0, equals)));
  const Json value = parse_setting(key, trim(setting.substr(equals + 1)));
  std::vector<std::string> parts = split_at('.', key);
  if (!is_among(parts[0], kWorkloadKeys) || (parts[0] == "npu" && parts.size() > 1)) parts.insert(parts.begin(), "set");
  // What follows `set` is one key of a platform.
  if (const size_t first = parts[0] == "npus" ? 3 : 1; parts.size() > first && parts[first - 1] == "set") {
    parts[first] = boost::join(std::vector(parts.begin() + first, parts.end()), ".");
    parts.resize(first + 1);
  }
  if (parts.size() > kMaxDepth) fail(Status::bad_input, "the setting of {} is nested too deeply", key);

  if (key == "memory_mode") {
    if (root_.contains("set") && root_["set"].is_object()) root_["set"].erase(key);
    for_each_in(root_, "tasks", [&](const std::string& /*name*/, Json& task) { task.erase(key); });
    for_each_in(root_, "npus", [&](const std::string& /*name*/, Json& npu) { npu[key] = value; });
  }
  Json* object = &root_;
  for (size_t part = 0; part + 1 < parts.size(); ++part) {
    object = &(*object)[parts[part]];
    if (!object->is_object()) *object = Json::object();
  }
  if (value.is_null() && parts.size() == 2 && is_among(parts[0], "tasks streams npus") && !object->contains(parts[1])) {
    fail(Status::bad_input, "{} cannot be removed, since the workload has none of that name", key);
  }
  for (const auto& [given, replaced] : kReplacedKeys) {
    if (parts.back() != given) continue;
    for (const std::string& other : split_at(' ', replaced)) object->erase(other);
  }
  // Of two keys of a platform for one figure the later holds, so this one goes last.
  if (value.is_null() || (parts.size() > 1 && parts[parts.size() - 2] == "set")) object->erase(parts.back());
  if (!value.is_null()) (*object)[parts.back()] = value;
  const std::string path = boost::join(parts, ".");
  std::erase_if(lines_, [&](const auto& line) { return line.first == path || line.first.starts_with(path + "."); });
}

std::string Document::place_of(const std::string& path) const {
  const auto line = lines_.find(path);
  return line == lines_.end() || has_one_line_ ? path : fmt::format("line {}: {}", line->second, path);
}

void Node::refuse(std::string_view why) const { fail(Status::bad_input, "{} {}", path_.empty() ? "it" : place(), why); }

Node Node::child(const std::string& key, const Json& value) const {
  Node node = *this;
  node.value_ = &value;
  node.path_ = path_to(path_, key);
  node.key_ = key;
  return node;
}

std::string Node::shown() const {
  return value_->is_structured() ? fmt::format("an {}", value_->type_name()) : json_text(*value_).substr(0, 80);
}

void Node::allow_keys(std::string_view known) const {
  if (!value_->is_object()) refuse(fmt::format("is {}, but must be an object", shown()));
  for (const auto& [key, value] : value_->items()) {
    if (is_among(key, known)) continue;
    child(key, value).refuse("is an unknown key; here there are " + boost::join(split_at(' ', known), ", "));
  }
}

std::optional<Node> Node::find(std::string_view key) const {
  const auto found = value_->find(std::string(key));
  return found == value_->end() ? std::nullopt : std::optional(child(std::string(key), *found));
}

Node Node::at(std::string_view key) const {
  if (const std::optional<Node> found = find(key)) return *found;
  refuse(fmt::format("needs the key {}", key));
}

void Node::keep_apart(std::string_view key, std::string_view others) const {
  if (!find(key)) return;
  for (const std::string& other : split_at(' ', others)) {
    if (find(other)) at(other).refuse(fmt::format("does not go with {}", key));
  }
}

std::vector<Node> Node::members(std::string_view key, size_t most) const {
  const std::optional<Node> group = find(key);
  if (!group) return {};
  if (!group->json().is_object()) group->refuse(fmt::format("is {}, but must be an object", group->shown()));
  if (group->json().size() > most) fail(Status::limit_reached, "{} has more than {} members", group->place(), most);
  std::vector<Node> nodes;
  for (const auto& [name, value] : group->json().items()) nodes.push_back(group->child(name, value));
  return nodes;
}

std::vector<Node> Node::elements(size_t most) const {
  if (!value_->is_array()) return {*this};
  if (value_->empty() || value_->size() > most) refuse(fmt::format("must have from 1 to {} elements", most));
  std::vector<Node> nodes(value_->size(), *this);
  for (size_t index = 0; index < nodes.size(); ++index) nodes[index].value_ = &(*value_)[index];
  return nodes;
}

std::string Node::text() const {
  if (value_->is_number()) return value_->dump();
  std::string text = value_->is_string() ? value_->get<std::string>() : "";
  if (text.empty() || text.find('\0') != std::string::npos) refuse(fmt::format("is {}, but must be a text", shown()));
  return text;
}

std::string Node::checked_word(std::string_view text) const {
  std::string word = lower_case(trim(text));
  if (word.empty() || word.size() > kMaxWordLength ||
      word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    refuse(fmt::format("must be a name of up to {} letters, digits and _", kMaxWordLength));
  }
  return word;
}

double Node::real(double min, double max) const {
  double number = value_->is_number() ? value_->get<double>() : NAN;
  if (value_->is_string()) {
    const std::string_view text = trim(value_->get_ref<const std::string&>());
    const std::optional<uint64_t> integer = parse_unsigned(text);
    number = integer ? static_cast<double>(*integer) : parse_real(text).value_or(NAN);
  }
  if (number >= min && number <= max) return number;
  refuse(fmt::format("is {}, but must be a number from {:g} to {:g}", shown(), min, max));
}

int64_t Node::whole(int64_t min, int64_t max) const {
  const double number = real(static_cast<double>(min), static_cast<double>(max));
  if (number != std::floor(number)) refuse(fmt::format("is {}, but must be a whole number", shown()));
  return static_cast<int64_t>(number);
}

bool Node::flag() const {
  if (value_->is_boolean()) return value_->get<bool>();
  return choice("false true") == 1;
}

size_t Node::choice(std::string_view choices) const {
  const std::vector<std::string> words = split_at(' ', choices);
  const auto found = std::ranges::find(words, value_->is_string() ? lower_case(trim(value_->get<std::string>())) : "");
  if (found == words.end()) refuse(fmt::format("is {}, but must be {}", shown(), boost::join(words, " or ")));
  return found - words.begin();
}

}  // namespace npuemu::workload
