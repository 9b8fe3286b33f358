#pragma once

#include "support/element_type.h"

namespace npuemu::kernels {

/// Calls `visit` with a value of the integer type.
template <typename Visit>
void with_type(ElementType type, Visit&& visit) {
  // clang-format off
  switch (type) {
    case ElementType::int8: return visit(int8_t{});
    case ElementType::uint8: return visit(uint8_t{});
    case ElementType::int16: return visit(int16_t{});
    case ElementType::uint16: return visit(uint16_t{});
    case ElementType::int32: return visit(int32_t{});
    case ElementType::uint32: return visit(uint32_t{});
    default: return visit(int64_t{});
  }
  // clang-format on
}

}  // namespace npuemu::kernels
