#include "isa/weights/fast_decoder.h"

#include <array>

#include "isa/weights/bit_reader.h"
#include "support/error.h"

namespace npuemu::ethos_u {

std::vector<int16_t> decode_fast_weights(ByteView stream) {
  constexpr size_t kHeaderBytes = 32;
  constexpr int kReservedBits = 102;
  if (stream.size() < kHeaderBytes) {
    fail(Status::guest_fault, "its {} bytes cannot hold the fast decoder's header of {}", stream.size(), kHeaderBytes);
  }
  BitReader header(stream);
  const bool raw = header.read(1) != 0;
  const bool small_table = header.read(1) != 0;
  header.skip(kReservedBits);
  const auto adjustment = static_cast<int8_t>(header.read(8));
  std::array<int16_t, 16> table{};
  for (int16_t& entry : table) entry = from_sign_and_magnitude(header.read(9));

  const ByteView data = stream.subspan(kHeaderBytes);
  const int width = raw ? 8 : small_table ? 2 : 4;
  std::vector<int16_t> weights(data.size() * (8 / width));
  int16_t* to = weights.data();
  if (raw) {
    const auto adjusted = [=](uint8_t byte) { return static_cast<int16_t>(static_cast<int8_t>(byte) - adjustment); };
    constexpr size_t kBlock = 16;  // Blocks of a fixed size are what compilers vectorise at -O2.
    size_t first = 0;
    for (; first + kBlock <= data.size(); first += kBlock) {
      const auto block = load<std::array<uint8_t, kBlock>>(&data[first]);
      for (size_t n = 0; n < kBlock; ++n) to[first + n] = adjusted(block[n]);
    }
    for (; first < data.size(); ++first) to[first] = adjusted(data[first]);
  } else if (small_table) {
    for (const uint8_t byte : data) {
      for (int lsb = 0; lsb < 8; lsb += 2) *to++ = table[bits(byte, lsb, 2)];
    }
  } else {
    for (const uint8_t byte : data) {
      *to++ = table[bits(byte, 0, 4)];
      *to++ = table[bits(byte, 4, 4)];
    }
  }
  return weights;
}

}  // namespace npuemu::ethos_u
