#pragma once

#include <span>

#include "emulator/neural_art/function/shifter.h"
#include "support/bytes.h"

// Between beats and the packed bytes of their first kBytes lanes. Three lanes move as one word, which overlaps the
// next.

namespace npuemu::neural_art {

template <int kBytes>
using LaneWord = std::conditional_t<kBytes == 1, uint8_t, std::conditional_t<kBytes == 2, uint16_t, uint32_t>>;

template <int kBytes>
void unpack_lanes(const uint8_t* from, bool is_signed, std::span<Beat> beats) {
  const auto words = [=](int64_t i) { return load<LaneWord<kBytes>>(from + i * kBytes); };
  if constexpr (kBytes < 3) {
    fill_beats(std::ssize(beats), beats.data(), [=](int i) { return low_bytes(words(i), kBytes, is_signed); });
  } else if (!beats.empty()) {
    const int64_t last = std::ssize(beats) - 1;
#pragma GCC unroll 4
    for (int64_t i = 0; i < last; ++i) beats[i] = low_bytes(static_cast<Beat>(words(i)), kBytes);
    beats[last] = low_bytes(load<uint16_t>(from + last * kBytes) | from[last * kBytes + 2] << 16, kBytes);
  }
}

template <int kBytes>
void pack_lanes(std::span<const Beat> beats, uint8_t* bytes) {
  if (beats.empty()) return;
  vectorised([=] {
    const Beat* const from = beats.data();
    uint8_t* const to = bytes;
    const int64_t last = std::ssize(beats) - 1;
#pragma GCC unroll 4
    for (int64_t i = 0; i < last; ++i) store(to + i * kBytes, static_cast<LaneWord<kBytes>>(from[i]));
    std::memcpy(to + last * kBytes, from + last, kBytes);
  });
}

}  // namespace npuemu::neural_art
