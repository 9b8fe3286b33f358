#pragma once

#include <span>
#include <variant>

#include "emulator/ethos_u/function/executor.h"
#include "emulator/ethos_u/function/weight_order.h"
#include "emulator/kernels/byte_filter.h"

namespace npuemu::ethos_u {

struct DecodedWeights {
  std::variant<kernels::Filter, kernels::ByteFilter> filter;
  kernels::Filter::Bounds bounds;  ///< Of a Filter.
  WeightWork work;

  int64_t bytes() const;
};

/// A stream that is malformed, or that holds fewer or more weights than the order walks, is a WeightFault. The result
/// is a ByteFilter if that is wanted and every weight fits in it.
DecodedWeights decode_weights(const WeightOrder& order, std::span<const ByteView> streams, bool as_bytes);

}  // namespace npuemu::ethos_u
