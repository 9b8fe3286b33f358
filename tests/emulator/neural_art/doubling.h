#pragma once

#include <string>
#include <string_view>

namespace npuemu {

/// Doubles four bytes on their way from flash to SRAM.
inline constexpr std::string_view kDoubling = R"(# one epoch
label 3
write ARITH0.CTRL OBYTES=1 SAT=1
write ARITH0.INSHIFTER FBYTESX=1 FOBYTESX=1
write ARITH0.COEFFAC A=2
write STRENG0.CTRL RAW=1 SIZE0=8
write STRENG0.ADDR 0x70000000
write STRENG0.FSIZE 4
write STRENG0.LIMITEN FRAMELIMIT=1
write STRENG0.LIMIT 1
write STRENG0.CID_CACHE CACHEABLE=1 ALLOC=1
write STRENG1.CTRL RAW=1 SIZE0=8 DIR=1
write STRENG1.ADDR 0x24200000
write STRENG1.FSIZE 4
write STRENG1.LIMITEN FRAMELIMIT=1
write STRENG1.LIMIT 1
write STRSWITCH.ARITH0_0 EN0=1 LINK0=STRENG0
write STRSWITCH.STRENG1 EN0=1 LINK0=ARITH0
write STRSWITCH.CTRL.EN 1
write ARITH0.CTRL.EN 1
write STRENG1.CTRL.EN 1
write STRENG0.CTRL.EN 1
poll STRENG1.CTRL.RUNNING 0
)";

/// The same with the first `from` replaced.
inline std::string doubling_with(std::string_view from, std::string_view to) {
  std::string text(kDoubling);
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace npuemu
