#include "traces/finding.h"

namespace npuemu {

Finding::Finding(FindingKind type, std::string what)
    : kind(text_of(type).name), message(std::move(what)), usual_cause(text_of(type).usual_cause) {}

std::string Finding::text() const { return fmt::format("{} [{}; usual cause: {}]", message, kind, usual_cause); }

std::string explain(const Error& error) { return error.kind() ? Finding(error).text() : error.what(); }

}  // namespace npuemu
