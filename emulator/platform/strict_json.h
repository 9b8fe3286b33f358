// Parses the JSON that users write by hand, which may have comments.
#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "support/error.h"

namespace npuemu {

/// Refuses a repeated key, of which the parser would silently keep the last, and nesting that the format lacks.
/// `if_malformed` leads the parser's own message, which has the line and column.
inline nlohmann::json parse_strict_json(std::string_view text, int max_depth, std::string_view if_malformed) {
  using Event = nlohmann::json::parse_event_t;
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int depth, Event event, const nlohmann::json& parsed) {
    if (depth > max_depth) fail(Status::bad_input, "it is nested deeper than its format's groups of keys");
    if (event == Event::object_start) open_objects.emplace_back();
    if (event == Event::object_end) open_objects.pop_back();
    if (event == Event::key && !open_objects.back().insert(parsed).second) {
      fail(Status::bad_input, "the key {} is given twice", parsed.dump());
    }
    return true;
  };
  try {
    return nlohmann::json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    fail(Status::bad_input, "{}: {}", if_malformed, message.substr(message.find(' ') + 1));
  }
}

}  // namespace npuemu
