#include <random>

#include "isa/weights/fast_decoder.h"
#include "isa/weights/standard_decoder.h"
#include "support/files.h"
#include "tests/expect_error.h"
#include "tests/isa/weights/bit_writer.h"

namespace npuemu::ethos_u {
namespace {

using Values = std::vector<int16_t>;

const std::filesystem::path kFixtures = NPUEMU_SOURCE_DIR "/tests/fixtures/weights";

Values decode(const Bytes& stream, StandardWeightDecoder::Counts* counts = nullptr) {
  StandardWeightDecoder decoder(stream);
  Values weights;
  while (decoder.decode_slice(weights)) {
  }
  if (counts != nullptr) *counts = decoder.counts();
  return weights;
}

testing::AssertionResult is_refused(const Bytes& stream, std::string_view cause) {
  return fails_with(Status::guest_fault, cause, [&] { decode(stream); });
}

TEST(StandardWeightDecoder, UndoesVelasEncoder) {
  int streams = 0;
  for (std::filesystem::path path : std::filesystem::directory_iterator(kFixtures)) {
    if (path.extension() != ".stream") continue;
    const Values weights = decode(read_file(path));
    const auto* bytes = reinterpret_cast<const uint8_t*>(weights.data());
    EXPECT_EQ(Bytes(bytes, bytes + 2 * weights.size()), read_file(path.replace_extension(".weights"))) << path;
    ++streams;
  }
  EXPECT_EQ(streams, 10);
}

TEST(StandardWeightDecoder, CountsSlicesPalettesAndChunks) {
  BitWriter writer;
  writer.slice(6, 20, 7, true).empty_palette(9);
  for (int n = 0; n < 20; ++n) writer.weight(-n);
  writer.slice(6, 1, 7, false).weight(255);
  StandardWeightDecoder::Counts counts;
  const Values weights = decode(writer.stream(), &counts);
  EXPECT_EQ(Values(weights.begin() + 18, weights.end()), (Values{-18, -19, 255}));
  EXPECT_EQ(counts.slices, 2);
  EXPECT_EQ(counts.palettes, 1);
  EXPECT_EQ(counts.chunks, (3 + 1) + (1 + 1));  // Of eight weights, and one more for each slice's last remainders.
}

TEST(StandardWeightDecoder, GoesOnAfterAnEndMarker) {
  Bytes stream = uncompressed_stream(Values{1, -2});
  const Bytes second = uncompressed_stream(Values{3});
  stream.insert(stream.end(), second.begin(), second.end());
  EXPECT_EQ(decode(stream), (Values{1, -2, 3}));
}

TEST(StandardWeightDecoder, NamesWhatIsWrongWithASlice) {
  EXPECT_TRUE(is_refused(BitWriter().slice(4, 1, 0, true).stream(), "reserved zero-run divisor"));
  EXPECT_TRUE(is_refused(BitWriter().slice(6, 1, 6, true).stream(), "reserved weight divisor"));
  EXPECT_TRUE(is_refused(BitWriter().slice(6, 1, 0, false).stream(), "has no palette"));
  EXPECT_TRUE(is_refused(BitWriter().slice(6, 99, 7, true).empty_palette(9).stream(), "at byte 0 is cut short"));
  EXPECT_TRUE(is_refused(BitWriter().slice(6, 1, 7, true).empty_palette(9).weight(1).slice(0, 1, 7, false).stream(),
                         "at byte 5 turns zero runs on or off"));
  EXPECT_TRUE(
      is_refused(BitWriter().slice(6, 1, 7, true).put(1, 10).put(7, 3).weight(-255).stream(), "more than nine bits"));
  Bytes endless = BitWriter().slice(6, 1, 0, true).empty_palette(9).stream();
  endless.resize(200, 0xff);
  EXPECT_TRUE(is_refused(endless, "a code that does not end"));
}

TEST(StandardWeightDecoder, DamagedStreamsGiveBoundedWeightsOrAFault) {
  std::mt19937 random(1);
  const Bytes whole = read_file(kFixtures / "changing.stream");
  int faults = 0;
  for (int n = 0; n < 500; ++n) {
    Bytes stream = whole;
    stream[random() % (n % 2 == 0 ? 8 : stream.size())] ^= 1 << random() % 8;
    try {
      const Values weights = decode(stream);
      EXPECT_LE(weights.size(), stream.size() * StandardWeightDecoder::kMaxWeightsPerByte);
      EXPECT_TRUE(std::ranges::all_of(weights, [](int weight) { return std::abs(weight) <= 255; }));
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), Status::guest_fault);
      ++faults;
    }
  }
  EXPECT_GT(faults, 0);
}

TEST(StandardWeightDecoder, GivesTheSameWithAndWithoutTheHostsVectors) {
  const auto outcome = [](const Bytes& stream, const InstructionSets& sets) {
    StandardWeightDecoder decoder(stream, sets);
    Values weights;
    try {
      decoder.decode_slice(weights);
    } catch (const Error& error) {
      return std::pair(Values(), std::string(error.what()));
    }
    return std::pair(weights, std::to_string(decoder.counts().chunks));
  };
  std::mt19937 random(1);
  int decoded = 0;
  for (int n = 0; n < 2000; ++n) {
    // Any bits are a slice. Dense ones make long quotients.
    BitWriter writer;
    writer.put(6, 3).put(random() % 200, 15).put(n % 6, 3).put(n % 5 == 0 ? 1 : 0, 1).put(1, 1);
    // The direct offset and the last entry. The random bits begin with the palette's entries, of 9 bits each.
    n % 4 == 0 ? writer.empty_palette(9) : writer.put(random() % 32, 5).put(random() % 32, 5).put(7, 3);
    const unsigned percent_set = std::array{20, 50, 90, 100}[random() % 4];
    for (unsigned bits = random() % 3000; bits > 0; --bits) writer.put(random() % 100 < percent_set ? 1 : 0, 1);
    const Bytes stream = writer.bytes();
    ASSERT_EQ(outcome(stream, host_instruction_sets()), outcome(stream, {})) << n;
    decoded += outcome(stream, {}).first.empty() ? 0 : 1;
  }
  EXPECT_GT(decoded, 500);
}

/// Its table holds -80, -70 and so on up to 70.
Bytes fast_stream(bool raw, bool small_table, int8_t adjustment, const Bytes& data) {
  BitWriter writer;
  writer.put(raw ? 1 : 0, 1).put(small_table ? 1 : 0, 1).put(0, 51).put(0, 51).put(adjustment, 8);
  for (int entry = 0; entry < 16; ++entry) writer.weight(10 * entry - 80);
  for (const uint8_t byte : data) writer.put(byte, 8);
  return writer.bytes();
}

TEST(FastWeightDecoder, ReadsItsThreeFormats) {
  EXPECT_EQ(decode_fast_weights(fast_stream(true, false, -100, {0x7f, 0x80})), (Values{227, -28}));
  EXPECT_EQ(decode_fast_weights(fast_stream(false, false, 0, {0xf1})), (Values{-70, 70}));
  EXPECT_EQ(decode_fast_weights(fast_stream(false, true, 0, {0b00'01'10'11})), (Values{-50, -60, -70, -80}));
}

TEST(FastWeightDecoder, NeedsAWholeHeader) {
  EXPECT_TRUE(fails_with(Status::guest_fault, "16 bytes cannot hold", [] { decode_fast_weights(Bytes(16)); }));
}

}  // namespace
}  // namespace npuemu::ethos_u
