#include "support/error.h"

namespace npuemu {

Error Error::at(std::string_view place) const { return {status_, fmt::format("{}: {}", place, what()), kind_}; }

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Status::limit_reached, "out of memory"};
  } catch (const std::exception& error) {
    return {Status::not_modelled, fmt::format("internal error: {}", error.what())};
  }
}

void throw_error(Status status, const std::string& message, std::optional<FindingKind> kind) {
  throw Error(status, message, kind);
}

}  // namespace npuemu
