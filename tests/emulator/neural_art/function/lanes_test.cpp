#include "emulator/neural_art/function/lanes.h"

#include <gtest/gtest.h>

#include <random>

namespace npuemu::neural_art {
namespace {

template <int kBytes>
void expect_a_byte_in_each_lane() {
  std::mt19937 random(kBytes);
  for (size_t count = 0; count < 70; ++count) {
    const bool is_signed = kBytes == 3 || count % 3 == 0;
    Bytes bytes;
    std::vector<Beat> expected(count);
    for (Beat& beat : expected) {
      for (int lane = 0; lane < kBytes; ++lane) beat += bytes.emplace_back(random()) << 8 * lane;
      if (is_signed && bytes.back() >= 128) beat -= 1 << 8 * kBytes;
    }
    std::vector<Beat> beats(count);
    unpack_lanes<kBytes>(bytes.data(), is_signed, beats);
    EXPECT_EQ(beats, expected) << count;

    // What follows must be left alone.
    bytes.resize(bytes.size() + 16, 0xa5);
    Bytes packed(bytes.size(), 0xa5);
    pack_lanes<kBytes>(expected, packed.data());
    EXPECT_EQ(packed, bytes) << count;
  }
}

TEST(NeuralArtLanes, AnyNumberOfBeatsIsPackedAndUnpacked) {
  expect_a_byte_in_each_lane<1>();
  expect_a_byte_in_each_lane<2>();
  expect_a_byte_in_each_lane<3>();
}

}  // namespace
}  // namespace npuemu::neural_art
