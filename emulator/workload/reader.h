#pragma once

#include "emulator/workload/description.h"
#include "emulator/workload/document.h"

namespace npuemu::workload {

/// Checks all that can be checked without a platform or a network, and fills in the defaults.
Description read_description(const Document& document, const std::string& file);

}  // namespace npuemu::workload
