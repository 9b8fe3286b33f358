#pragma once

#include <string>

#include "emulator/formats/relocatable/binary.h"

namespace npuemu::cli {

/// Its version, the RAM that it needs and its pools.
std::string describe_binary(const relocatable::Binary& binary);

}  // namespace npuemu::cli
