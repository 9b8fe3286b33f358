#include "emulator/runtime/random_inputs.h"

#include <algorithm>
#include <random>

namespace npuemu {
namespace {

/// Wide integers are often indices, so like booleans they are only 0 or 1. Floats lie between those.
Bytes random_values(const Tensor& tensor, std::mt19937& random) {
  const ElementTraits type = traits(tensor.type);
  const uint32_t mask = type.is_float ? 0x3bff : tensor.type == ElementType::boolean || type.bytes > 2 ? 1 : 0xffff;
  Bytes bytes(tensor.data.size);
  if (type.bytes == 1) {  // An image has so many that the loop below would take as long as an inference.
    std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random() & mask); });
    return bytes;
  }
  for (size_t offset = 0; offset < bytes.size(); offset += type.bytes) {
    const uint64_t bits = random(), integer = bits & mask;
    const double real = static_cast<double>(bits >> 8) / (1 << 24);
    if (tensor.type == ElementType::float32) {
      store(&bytes[offset], static_cast<float>(real));
    } else if (tensor.type == ElementType::float64) {
      store(&bytes[offset], real);
    } else {
      std::memcpy(&bytes[offset], &integer, type.bytes);
    }
  }
  return bytes;
}

}  // namespace

void set_random_inputs(Device& device, uint32_t seed) {
  const Program& program = device.program();
  std::mt19937 random(seed);
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    device.set_input(index, random_values(program.tensors[program.inputs[index]], random));
  }
}

}  // namespace npuemu
