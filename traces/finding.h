#pragma once

#include <optional>
#include <string>

#include "support/error.h"
#include "traces/cost.h"

namespace npuemu {

/// A mistake in a network, a driver or their set-up: what happened, where, and what usually causes it.
struct Finding {
  Finding(FindingKind type, std::string what);
  /// An error of no known kind becomes a `fault`.
  explicit Finding(const Error& error) : Finding(error.kind().value_or(FindingKind::fault), error.what()) {}

  /// All of it, as one line for a log.
  std::string text() const;

  std::string kind;
  std::string message;
  std::string usual_cause;
  std::optional<size_t> layer;
  Cycle cycle = 0;  ///< When that layer started.
};

/// The error's message, with its usual cause if it has one.
std::string explain(const Error& error);

}  // namespace npuemu
