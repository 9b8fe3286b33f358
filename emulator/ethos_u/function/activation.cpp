#include "emulator/ethos_u/function/activation.h"

#include "emulator/kernels/sigmoid.h"
#include "support/error.h"

namespace npuemu::ethos_u {
namespace {

using Function = Activation::Function;

constexpr int kFractionBits = 7;
/// Both curves are flat long before this.
constexpr int32_t kLargestArgument = 1 << 20;

}  // namespace

ActivationUnit::ActivationUnit(const Activation& activation, const kernels::OutputRange& range, ByteView table_ram)
    : activation_(activation), range_(range) {
  if (activation.function == Function::none) return;
  const int index_bytes = traits(activation.input_type).bytes;
  if (index_bytes > 2 || traits(activation.table_type).bytes > 4) {
    fail(Status::not_modelled, "an activation function from {} to {} is not modelled",
         traits(activation.input_type).name, traits(activation.table_type).name);
  }
  if (activation.function != Function::table) return;

  const int entries = activation.table_entries();
  const int entry_bytes = activation.table_bytes() / entries;
  if (!fits_within(activation.table_offset, entries * entry_bytes, table_ram.size())) {
    fail(Status::guest_fault, "a table of {} bytes at offset {} passes the end of the table RAM ({} bytes)",
         entries * entry_bytes, activation.table_offset, table_ram.size());
  }
  const uint8_t* entry = &table_ram[activation.table_offset];
  for (int n = 0; n < entries; ++n, entry += entry_bytes) {
    table_[n] = entry_bytes == 1 ? load<int8_t>(entry) : entry_bytes == 2 ? load<int16_t>(entry) : load<int32_t>(entry);
  }
}

kernels::OutputRange ActivationUnit::input_range() const {
  if (activation_.function == Function::none || activation_.function == Function::table) return range_;
  return {0, -kLargestArgument, kLargestArgument};
}

std::array<uint8_t, 256> ActivationUnit::byte_table() const {
  const int lowest = traits(activation_.input_type).is_signed ? 0x80 : 0;
  std::array<uint8_t, 256> bytes;
  for (int n = 0; n < 256; ++n) bytes[n ^ lowest] = static_cast<uint8_t>(table_[n]);
  return bytes;
}

int32_t ActivationUnit::interpolate(int32_t position) const {
  const int32_t entry = table_[position >> kFractionBits];
  const auto fraction = static_cast<int32_t>(bits(position, 0, kFractionBits));
  const int32_t exact = static_cast<int16_t>(entry) * (1 << kFractionBits) + (entry >> 16) * fraction;
  if (traits(activation_.table_type).bytes == 4) return exact;
  return (exact + (1 << (kFractionBits - 1))) >> kFractionBits;
}

int32_t ActivationUnit::built_in(int32_t argument) const {
  const bool tanh = activation_.function == Function::tanh;
  int64_t result = tanh ? kernels::tanh_q15(argument) : kernels::sigmoid_q15(argument);
  // TFLite's 8-bit results are in units of 1/128 and 1/256.
  if (traits(activation_.input_type).bytes == 1) {
    result = kernels::apply_scale(result, {1, tanh ? 8 : 7, 0, RoundingMode::natural});
  }
  return static_cast<int32_t>(std::min(std::max(result + range_.zero_point, range_.min), range_.max));
}

template <typename T>
void ActivationUnit::apply(kernels::Strip<T>& values) const {
  if (activation_.function == Function::none) return;
  const auto lowest = static_cast<int32_t>(kernels::interval_of(activation_.input_type).min);
  if (activation_.function != Function::table) {
    values.transform([&](T value, int32_t) { return built_in(static_cast<int32_t>(value)); });
  } else if (traits(activation_.input_type).bytes == 1) {
    values.transform([table = table_.data() - lowest](T value, int32_t) { return table[value]; });
  } else {
    values.transform([&](T value, int32_t) { return interpolate(static_cast<int32_t>(value) - lowest); });
  }
}

template void ActivationUnit::apply(kernels::Strip<int32_t>&) const;
template void ActivationUnit::apply(kernels::Strip<int64_t>&) const;

}  // namespace npuemu::ethos_u
