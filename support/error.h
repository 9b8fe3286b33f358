#pragma once

#include <fmt/format.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/finding_kind.h"

namespace npuemu {

/// Whose fault it is. Those up to 5 are the command line's exit statuses.
enum class Status {
  ok = 0,
  expectation_failed = 1,
  bad_input = 2,    ///< Bad usage or an unreadable file.
  guest_fault = 3,  ///< The guest broke a hardware rule or hung.
  not_modelled = 4,
  limit_reached = 5,
  cancelled = 6,
  timed_out = 7,
  operator_failed = 8,  ///< One that the library's caller supplied.
};

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message, std::optional<FindingKind> kind = std::nullopt)
      : std::runtime_error(message), status_(status), kind_(kind) {}

  Status status() const { return status_; }
  /// If it is a mistake that has a usual cause.
  std::optional<FindingKind> kind() const { return kind_; }

  /// The same error with the place where it happened in front: "place: message".
  Error at(std::string_view place) const;

 private:
  Status status_;
  std::optional<FindingKind> kind_;
};

[[noreturn]] void throw_error(Status status, const std::string& message, std::optional<FindingKind> kind = {});

template <typename... Arguments>
[[noreturn]] void fail(Status status, fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  throw_error(status, fmt::format(format, arguments...));
}

/// A guest fault of a known kind.
template <typename... Arguments>
[[noreturn]] void fail(FindingKind kind, fmt::format_string<const Arguments&...> format,
                       const Arguments&... arguments) {
  throw_error(Status::guest_fault, fmt::format(format, arguments...), kind);
}

/// Runs `action` and puts `place` in front of any Error that it throws.
template <typename Action>
decltype(auto) with_place(std::string_view place, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.at(place);
  }
}

/// Whatever is being handled, as an Error. Only within a catch block.
Error current_error();

}  // namespace npuemu
