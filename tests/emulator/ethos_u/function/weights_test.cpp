#include "emulator/ethos_u/function/content_cache.h"
#include "emulator/ethos_u/function/weight_order.h"
#include "tests/emulator/ethos_u/function/bench.h"
#include "tests/isa/weights/bit_writer.h"

// The order of Vela's own streams, on every size of NPU, is checked by the networks in tests/fixtures.

namespace npuemu::ethos_u {
namespace {

/// A 1 x 1 convolution of the inputs 3 and 5 into two outputs. Its stream is 4 steps of 8 outputs by 8 inputs.
struct Convolution : Bench {
  static constexpr size_t kStreamWeights = 256;

  Convolution() : Bench("u55-128") {
    shape({1, 1, 2});
    write(kIfm, {3, 5});
    set_weights({1, 2, 0, -4});
  }

  void set_weights(std::array<int16_t, 4> weights, size_t count = kStreamWeights) {
    std::vector<int16_t> padded(count);
    for (int n = 0; n < 4; ++n) padded[n / 2 * 8 + n % 2] = weights[n];
    const Bytes stream = uncompressed_stream(padded);
    write(kConstants, Numbers(stream.begin(), stream.end()));
    run(fmt::format("WEIGHT_BASE {}; WEIGHT_LENGTH {}", kConstants, stream.size()));
  }
};

TEST(ExecuteConvolution, ReportsTheSameDecoderWorkWhenItsWeightsAreKept) {
  Convolution bench;
  for (int run = 0; run < 2; ++run) {
    bench.run("CONV");
    EXPECT_EQ(bench.read(2), (Numbers{3 + 2 * 5, -4 * 5}));
    const auto [weights, zeros, chunks, slices, palettes] = bench.work[0];
    EXPECT_EQ((std::array{weights, zeros, chunks, slices, palettes}), (std::array<uint64_t, 5>{256, 253, 33, 1, 1}));
  }
}

TEST(ExecuteConvolution, SeesNewWeightsAtTheSameAddress) {
  Convolution bench;
  bench.run("CONV");
  bench.set_weights({1, 2, 7, -4});
  bench.run("CONV");
  EXPECT_EQ(bench.read(2), (Numbers{13, 1}));
}

TEST(ExecuteConvolution, WeightsMayHaveNineBits) {
  Convolution bench;
  bench.write(Bench::kIfm, {1, -1});
  for (const int16_t weight : {127, 128, 255, -128, -129, -255}) {
    bench.set_weights({1, 2, weight, static_cast<int16_t>(weight / 2)});
    bench.run("CONV");
    EXPECT_EQ(bench.read(2), (Numbers{-1, std::clamp(weight - weight / 2, -128, 127)})) << weight;
  }
}

TEST(ExecuteConvolution, TakesOffAnyZeroPoint) {
  for (const int zero_point : {-128, 127, 130}) {
    Convolution bench;
    bench.set_weights({1, -1, 0, 1});
    bench.run(fmt::format("IFM_ZERO_POINT {}; OFM_ZERO_POINT 0xfff6; CONV", zero_point & 0xffff));
    EXPECT_EQ(bench.read(2), (Numbers{-2 - 10, std::max(5 - zero_point - 10, -128)})) << zero_point;
  }
}

TEST(ExecuteConvolution, ReadsAllInputBeforeWritingOverIt) {
  Convolution bench;
  bench.shape({200, 1, 2});
  Numbers inputs(400), expected(400);
  for (int n = 0; n < 400; ++n) inputs[n] = expected[n ^ 1] = n % 101;
  bench.write(Bench::kIfm, inputs);
  bench.set_weights({0, 1, 1, 0});
  bench.run("OFM_BASE0 16; CONV");
  EXPECT_EQ(bench.read(400, 16), expected);
}

TEST(ExecuteConvolution, LooksItsResultsUpInATable) {
  Convolution bench;
  Numbers table(256);
  table[128 + 13] = 7;
  table[128 - 20] = -9;
  bench.write(0x1800, table);
  bench.run("DMA0_SRC 0x1800; DMA0_DST_REGION internal=1; DMA0_DST 0x5800; DMA0_LEN 256; DMA_START;");
  bench.run("ACTIVATION function=table0; CONV");
  EXPECT_EQ(bench.read(2), (Numbers{7, -9}));
}

TEST(ExecuteConvolution, ReadsABiasAMultiplierAndAShiftForEachChannel) {
  Convolution bench;
  bench.write(0x1800, {-3, -1, -1, -1, -1, 3, 0, 0, 0, 1, /**/ 100, 0, 0, 0, 0, 0, 0, 0, 0x80, 33});
  bench.run("OFM_PRECISION signed=1; SCALE_BASE 0x1800; SCALE_LENGTH 20; CONV");
  EXPECT_EQ(bench.read(2), (Numbers{(13 - 3) * 3 / 2, (-20 + 100) / 4}));
  EXPECT_TRUE(bench.refuses("SCALE_LENGTH 16; CONV", Status::guest_fault, "has 16 bytes, but its channels need 20"));
}

TEST(ExecuteConvolution, AStreamMustHoldExactlyTheOperationsWeights) {
  Convolution bench;
  bench.set_weights({}, Convolution::kStreamWeights - 1);
  EXPECT_TRUE(bench.refuses<WeightFault>("CONV", Status::guest_fault, "stream 0 is bad: it ends after 255 weights"));
  bench.set_weights({}, Convolution::kStreamWeights + 1);
  EXPECT_TRUE(bench.refuses<WeightFault>("CONV", Status::guest_fault, "goes on after the 256 weights"));
  bench.write(Bench::kConstants, {4});
  EXPECT_TRUE(bench.refuses<WeightFault>("CONV", Status::guest_fault, "reserved zero-run divisor"));
  EXPECT_TRUE(bench.refuses<BusFault>("WEIGHT_LENGTH 4112; CONV", Status::guest_fault, "weight read of 4112 bytes"));
  EXPECT_TRUE(bench.refuses<WeightFault>("WEIGHT_LENGTH 16; IFM_DEPTH_M1 999; CONV", Status::guest_fault,
                                         "16 bytes cannot hold the operation's 2000 weights"));
}

TEST(WeightOrder, U85GroupsTapsByStridePhaseAndSnakes) {
  const WeightOrder order{.y = {3, 8, 2}, .x = {3, 8, 2}, .tap_multiple = 10, .tap_gap = 2, .snakes = true};
  EXPECT_EQ(order.sub_kernels(), (std::vector<std::vector<int32_t>>{{0, 2, 8, 6, 1, 7, 3, 5, 4, -1, -1, -1}}));
}

TEST(WeightOrder, SubKernelsGoByRowsOnU55AndByColumnsOnU85) {
  WeightOrder order{.y = {2, 1}, .x = {2, 1}};
  EXPECT_EQ(order.sub_kernels(), (std::vector<std::vector<int32_t>>{{0}, {1}, {2}, {3}}));
  order.snakes = true;
  EXPECT_EQ(order.sub_kernels(), (std::vector<std::vector<int32_t>>{{0}, {2}, {1}, {3}}));
}

struct Serial {
  int number;
  static int64_t bytes() { return 1000; }
};

TEST(ContentCache, TellsApartFormatsAndEveryByte) {
  ContentCache<int, Serial> cache(1 << 20);
  int made = 0;
  const auto find = [&](int format, const Bytes& bytes) {
    return cache.find(format, std::array{ByteView(bytes)}, [&] { return Serial{++made}; }).number;
  };
  const Bytes zeros(1000);
  Bytes other = zeros;
  other[500] = 1;
  EXPECT_EQ((std::array{find(0, zeros), find(0, other), find(1, zeros), find(0, Bytes(1000))}),
            (std::array{1, 2, 3, 1}));
}

TEST(ContentCache, StaysWithinItsBudgetAndStillServesALoop) {
  ContentCache<int, Serial> cache(10000);
  int made = 0;
  for (int n = 0; n < 100; ++n) {
    const Bytes key{static_cast<uint8_t>(n % 10)};
    cache.find(0, std::array{ByteView(key)}, [&] { return Serial{++made}; });
    ASSERT_LE(cache.bytes(), 10000);
  }
  EXPECT_LT(made, 100);
}

}  // namespace
}  // namespace npuemu::ethos_u
