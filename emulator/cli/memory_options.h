#pragma once

#include <string_view>
#include <utility>

#include "memory/address_space.h"
#include "support/error.h"
#include "support/text.h"

// The parts of options that name memory, such as FILE@ADDRESS.
namespace npuemu::cli {

struct Span {
  Address address = 0;
  uint64_t size = 0;

  Address end() const { return address + size; }
};

inline uint64_t parse_number(std::string_view text) {
  constexpr uint64_t kLargest = uint64_t{1} << 40;
  const auto number = parse_unsigned(trim(text));
  if (!number || *number > kLargest)
    fail(Status::bad_input, "'{}' is no decimal or 0x number of at most 40 bits", text);
  return *number;
}

/// `at` is where the separator was found.
inline std::pair<std::string_view, std::string_view> split(std::string_view text, size_t at, std::string_view form) {
  if (at == std::string_view::npos || at == 0 || at + 1 == text.size()) fail(Status::bad_input, "write {}", form);
  return {text.substr(0, at), text.substr(at + 1)};
}

inline Span parse_span(std::string_view text) {
  const auto [address, size] = split(text, text.find(':'), "ADDRESS:BYTES");
  return {parse_number(address), parse_number(size)};
}

}  // namespace npuemu::cli
