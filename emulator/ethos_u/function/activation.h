#pragma once

#include <array>

#include "emulator/ethos_u/decode/operation.h"
#include "emulator/kernels/operands.h"
#include "emulator/kernels/tensor.h"
#include "support/bytes.h"

namespace npuemu::ethos_u {

/// The last step of an output: a table, tanh, sigmoid or nothing.
class ActivationUnit {
 public:
  ActivationUnit(const Activation& activation, const kernels::OutputRange& range, ByteView table_ram);

  /// What requantisation must apply first.
  kernels::OutputRange input_range() const;

  /// For a table from 8 bits: the low byte of each result, by the input's low byte.
  std::array<uint8_t, 256> byte_table() const;

  /// For int32_t and int64_t.
  template <typename T>
  void apply(kernels::Strip<T>& values) const;

 private:
  int32_t interpolate(int32_t position) const;
  int32_t built_in(int32_t argument) const;

  Activation activation_;
  kernels::OutputRange range_;
  /// Results for an 8-bit input. For a 16-bit one, a base in the low half and a slope in the high half.
  std::array<int32_t, 512> table_;
};

}  // namespace npuemu::ethos_u
