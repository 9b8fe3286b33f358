#pragma once

#include <nlohmann/json.hpp>

namespace npuemu {

using Json = nlohmann::ordered_json;

/// On one line. Names come from users' files and need not be valid UTF-8.
inline std::string json_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace npuemu
