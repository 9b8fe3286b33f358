#pragma once

#include <algorithm>
#include <cstdint>

#include "support/bytes.h"
#include "support/integers.h"

namespace npuemu::ethos_u {

/// Reads the lowest bit first. Past the end it gives zeros, so a decoder need only ask `overran()` now and then.
class BitReader {
 public:
  static constexpr int kPeekBits = 57;

  explicit BitReader(ByteView bytes) : bytes_(bytes) {}

  /// The next kPeekBits bits, with more above them.
  uint64_t peek() const {
    const uint64_t byte = position_ / 8;
    if (byte + 8 <= bytes_.size()) return load<uint64_t>(&bytes_[byte]) >> position_ % 8;
    uint64_t word = 0;
    for (uint64_t n = byte; n < bytes_.size(); ++n) word |= uint64_t{bytes_[n]} << 8 * (n - byte);
    return word >> position_ % 8;
  }

  ByteView bytes() const { return bytes_; }
  /// In bits, like the next.
  uint64_t position() const { return position_; }
  void move_to(uint64_t position) { position_ = position; }
  void skip(int width) { position_ += width; }

  /// Up to 31 bits.
  int read(int width) {
    const uint64_t value = bits(peek(), 0, width);
    skip(width);
    return static_cast<int>(value);
  }

  void align_to_byte() { position_ = round_up(position_, 8); }
  uint64_t byte_offset() const { return std::min<uint64_t>(position_ / 8, bytes_.size()); }
  bool at_end() const { return position_ >= 8 * bytes_.size(); }
  bool overran() const { return position_ > 8 * bytes_.size(); }

 private:
  ByteView bytes_;
  uint64_t position_ = 0;
};

/// Both formats keep a weight's sign in bit 0 and its magnitude above it.
constexpr int16_t from_sign_and_magnitude(int code) {
  const int sign = -(code & 1);
  return static_cast<int16_t>(((code >> 1) ^ sign) - sign);
}

}  // namespace npuemu::ethos_u
