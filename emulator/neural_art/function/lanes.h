#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "emulator/neural_art/function/shifter.h"
#include "support/bytes.h"

// Between beats and the packed bytes of their first kBytes lanes.

namespace npuemu::neural_art {

template <int kBytes>
using LaneWord = std::conditional_t<kBytes == 1, uint8_t, uint16_t>;

/// Four beats of three lanes are one byte shuffle. The sixteen bytes reach into the sixth beat.
using SixteenBytes = uint8_t __attribute__((vector_size(16)));
using FourBeats = Beat __attribute__((vector_size(16)));
inline constexpr int64_t kBeatsReached = 6;

template <int kBytes>
void unpack_lanes(const uint8_t* from, bool is_signed, std::span<Beat> beats) {
  if constexpr (kBytes < 3) {
    using Word = LaneWord<kBytes>;
    const auto read_as = [&]<typename T>() {
      fill_beats(std::ssize(beats), beats.data(), [=](int i) { return load<T>(from + int64_t{i} * kBytes); });
    };
    is_signed ? read_as.template operator()<std::make_signed_t<Word>>() : read_as.template operator()<Word>();
  } else {
    vectorised([=] {
      const uint8_t* bytes = from;
      Beat* to = beats.data();
      int64_t left = std::ssize(beats);
      for (; left >= kBeatsReached; left -= 4, bytes += 4 * kBytes, to += 4) {
        const auto packed = load<SixteenBytes>(bytes);
        const SixteenBytes at_top =
            __builtin_shufflevector(packed, packed, 0, 0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11);
        const FourBeats four = std::bit_cast<FourBeats>(at_top) >> 8;
        std::memcpy(to, &four, sizeof four);
      }
      for (; left > 0; --left, bytes += kBytes) *to++ = low_bytes(load<uint16_t>(bytes) | bytes[2] << 16, kBytes);
    });
  }
}

template <int kBytes>
void pack_lanes(std::span<const Beat> beats, uint8_t* bytes) {
  vectorised([=] {
    const Beat* from = beats.data();
    uint8_t* to = bytes;
    int64_t left = std::ssize(beats);
    if constexpr (kBytes < 3) {
      for (int64_t i = 0; i < left; ++i) store(to + i * kBytes, static_cast<LaneWord<kBytes>>(from[i]));
    } else {
      for (; left >= kBeatsReached; left -= 4, from += 4, to += 4 * kBytes) {
        SixteenBytes four;
        std::memcpy(&four, from, sizeof four);
        store(to, __builtin_shufflevector(four, four, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));
      }
      for (; left > 0; --left, to += kBytes) std::memcpy(to, from++, kBytes);
    }
  });
}

}  // namespace npuemu::neural_art
