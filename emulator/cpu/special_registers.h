#pragma once

#include <cstdint>

namespace npuemu::cpu::special {

/// As MRS and MSR number them. Those below kMsp are views of xPSR: bit 0 adds IPSR, and bit 2 leaves out APSR.
enum Register : uint8_t {
  kMsp = 8,
  kPsp,
  kMspLimit,
  kPspLimit,
  kPrimask = 16,
  kBasepri,
  kBasepriMax,
  kFaultmask,
  kControl,
  kCurrentSp = 24,  ///< Only that of Non-secure state, from Secure state.
};

}  // namespace npuemu::cpu::special
