#pragma once

#include <span>
#include <string>

#include "emulator/kernels/simd.h"

// Each property holds a SIMD kernel to its plain version, on seeded random cases. They use no test library, so that
// they can also be built for the hosts that scripts/test-hosts emulates.

namespace npuemu::kernels {

using Targets = std::span<const Simd>;

struct Outcome {
  bool applies = true;     ///< False if the case is one that the kernel does not take.
  std::string_view wrong;  ///< The target that differs, if any does.
};

struct Property {
  const char* name;
  Outcome (*try_case)(Targets targets);
  int cases;

  /// Tries this share of the cases, and describes the first that fails. Empty if none does.
  std::string failure(Targets targets, int percent = 100) const;
};

std::span<const Property> properties();

}  // namespace npuemu::kernels
