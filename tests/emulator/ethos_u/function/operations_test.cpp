#include <numeric>

#include "tests/emulator/ethos_u/function/bench.h"

namespace npuemu::ethos_u {
namespace {

constexpr int64_t kIfm = Bench::kIfm;
constexpr int64_t kIfm2 = Bench::kIfm2;

std::string load_table(int64_t to, int64_t bytes) {
  return fmt::format("DMA0_SRC 0x1000; DMA0_DST_REGION internal=1; DMA0_DST {}; DMA0_LEN {}; DMA_START;", to, bytes);
}

TEST(ExecuteOperation, ReadsFourTiles) {
  Bench bench("u55-128");
  bench.shape({2, 3, 1});
  bench.write(kIfm, {1, 2, 3, 4, 5, 6});
  bench.run("IFM_WIDTH0_M1 0; IFM_HEIGHT0_M1 0; IFM_BASE0 5; IFM_BASE1 3; IFM_BASE2 2; IFM_BASE3 0; POOL average");
  EXPECT_EQ(bench.read(6), (Numbers{6, 4, 5, 3, 1, 2}));
}

TEST(ExecuteOperation, ReadsAllInputBeforeWritingOverIt) {
  Bench bench("u55-128");
  bench.shape({1, 2000, 1});
  Numbers values(2000);
  for (int n = 0; n < 2000; ++n) values[n] = n % 101;
  bench.write(kIfm, values);
  bench.run("OFM_BASE0 700; POOL average");
  EXPECT_EQ(bench.read(2000, 700), values);
}

TEST(ExecuteOperation, UpscalesBeforePadding) {
  Bench bench("u55-128");
  bench.shape({1, 5, 1});
  bench.write(kIfm, {7, 9});
  bench.run("IFM_ZERO_POINT 2; IFM_PAD_LEFT 1; IFM_UPSCALE nearest; POOL average");
  EXPECT_EQ(bench.read(5), (Numbers{0, 5, 5, 7, 7}));
  bench.run("IFM_UPSCALE zeros; POOL average");
  EXPECT_EQ(bench.read(5), (Numbers{0, 5, 0, 7, 0}));
}

TEST(ExecuteOperation, MaxPoolIgnoresPaddingAndOnU55TheScale) {
  Bench bench("u55-128");
  bench.shape({1, 2, 1});
  bench.write(kIfm, {-100, -120});
  bench.run("KERNEL_WIDTH_M1 1; IFM_PAD_RIGHT 1; OFM_SCALE multiplier=1 shift=1; POOL max");
  EXPECT_EQ(bench.read(2), (Numbers{-100, -120}));
}

TEST(ExecuteOperation, AnUnpaddedAverageIsAScaledSumOnU55AndAQuotientOnU85) {
  for (const auto& [npu, expected] : {std::pair{"u55-128", 90}, {"u85-256", 15}}) {
    Bench bench(npu);
    bench.shape({1, 1, 1});
    bench.write(kIfm, {10, 20});
    bench.run("KERNEL_WIDTH_M1 1; OFM_SCALE multiplier=3; POOL average");
    EXPECT_EQ(bench.read(1), Numbers{expected}) << npu;
  }
}

TEST(ExecuteOperation, U55SwapsAScalarOperand) {
  Bench bench("u55-128");
  bench.shape({1, 1, 2});
  bench.write(kIfm, {1, 30});
  bench.run("IFM2_BROADCAST scalar=1 swap=1; IFM2_SCALAR 12; IFM2_ZERO_POINT 2; ELEMENTWISE sub");
  EXPECT_EQ(bench.read(2), (Numbers{9, -20}));
}

TEST(ExecuteOperation, A32BitProductOnU55TakesOnlyTheShift) {
  Bench bench("u55-128");
  bench.shape({1, 1, 1}, 32, 32);
  bench.write<int32_t>(kIfm, {3 << 20});
  bench.write<int32_t>(kIfm2, {-5 * (1 << 20)});
  bench.run("OFM_ZERO_POINT 7; OFM_SCALE multiplier=0x40000000 shift=20; ELEMENTWISE mul");
  EXPECT_EQ(bench.read<int32_t>(1), Numbers{-15 * (1 << 20)});
}

TEST(ExecuteOperation, A32BitOperandIsBroadcastAlongEachAxis) {
  const auto difference = [](std::string_view axes) {
    Bench bench("u55-128");
    bench.shape({2, 2, 2}, 32, 32);
    bench.write<int32_t>(kIfm2, {1, 2, 3, 4, 5, 6, 7, 8});
    bench.run(fmt::format("IFM2_BROADCAST {}; ELEMENTWISE sub", axes));
    return bench.read<int32_t>(8);
  };
  EXPECT_EQ(difference("axes=h"), (Numbers{-1, -2, -3, -4, -1, -2, -3, -4}));
  EXPECT_EQ(difference("axes=w"), (Numbers{-1, -2, -1, -2, -5, -6, -5, -6}));
  EXPECT_EQ(difference("axes=c swap=1"), (Numbers{1, 1, 3, 3, 5, 5, 7, 7}));
  EXPECT_EQ(difference("axes=hc"), (Numbers{-1, -1, -3, -3, -1, -1, -3, -3}));
}

TEST(ExecuteOperation, U85KeepsTheLowBitsWithItsClampOff) {
  Bench bench("u85-256");
  bench.shape({1, 1, 2}, 16, 8);
  bench.write<int16_t>(kIfm, {0x1234, -0x1ff});
  bench.run("ACTIVATION no_clamp=1; POOL sum");
  EXPECT_EQ(bench.read(2), (Numbers{0x34, 1}));
}

TEST(ExecuteOperation, AnEightBitTableIsIndexedFromTheTypesMinimum) {
  Bench bench("u55-128");
  bench.shape({1, 1, 3});
  Numbers table(256);
  std::iota(table.rbegin(), table.rend(), 0);
  bench.write(Bench::kConstants, table);
  bench.write(kIfm, {-128, 0, 127});
  bench.run(load_table(22 * 1024 + 3 * 256, 256) + "ACTIVATION function=table3; POOL average");
  EXPECT_EQ(bench.read<uint8_t>(3), (Numbers{255, 127, 0}));
}

TEST(ExecuteOperation, ASixteenBitTableInterpolates) {
  Bench bench("u85-256");
  bench.shape({1, 1, 1}, 16, 16);
  bench.write<int16_t>(Bench::kConstants + 4 * 257, {1000, -10});  // The base and slope from 128 on.
  bench.write<int16_t>(kIfm, {128 + 33});
  bench.run(load_table(0, 2048) + "ACTIVATION function=s16_s16; POOL sum");
  EXPECT_EQ(bench.read<int16_t>(1), Numbers{997});  // 1000 - 10 * 33 / 128 = 997.42
  bench.shape({1, 1, 1}, 16, 32);
  bench.run("ACTIVATION function=s16_s32; POOL sum");
  EXPECT_EQ(bench.read<int32_t>(1), Numbers{128 * 1000 - 10 * 33});
  EXPECT_TRUE(bench.refuses("ACTIVATION function=s16_s32 table=1; POOL sum", Status::guest_fault,
                            "at offset 2048 passes the end of the table RAM"));
}

TEST(ExecuteOperation, U85TransposesAndReverses) {
  Bench bench("u85-256");
  bench.shape({1, 2, 3});
  bench.write(kIfm, {1, 2, 3, 4, 5, 6});
  bench.run("OFM_PRECISION signed=1 global_scale=1 reverse=c; POOL sum");
  EXPECT_EQ(bench.read(6), (Numbers{3, 2, 1, 6, 5, 4}));
  bench.run("OFM_PRECISION signed=1 global_scale=1 reverse=w; POOL sum");
  EXPECT_EQ(bench.read(6), (Numbers{4, 5, 6, 1, 2, 3}));
  bench.run("OFM_PRECISION signed=1 global_scale=1 transpose=hcw; OFM_STRIDE_X 2; POOL sum");
  EXPECT_EQ(bench.read(6), (Numbers{1, 4, 2, 5, 3, 6}));
}

TEST(ExecuteOperation, AChainedResultNeverReachesMemory) {
  Bench bench("u85-256");
  bench.shape({1, 2, 1});
  bench.write(kIfm, {1, 2});
  bench.write(kIfm2, {10, 20});
  bench.run("OFM_PRECISION signed=1 global_scale=1 storage=chained; OFM_REGION 2; ELEMENTWISE add");
  EXPECT_EQ(bench.read(2), (Numbers{0, 0}));
  bench.run(
      "OFM_PRECISION signed=1 global_scale=1; OFM_REGION 0; IFM2_PRECISION signed=1 storage=chained;"
      "IFM2_REGION 2; ELEMENTWISE mul");
  EXPECT_EQ(bench.read(2), (Numbers{11, 44}));
  bench.executor().reset();
  EXPECT_TRUE(bench.refuses("ELEMENTWISE mul", Status::guest_fault, "chain buffer 2, to which no operation has"));
}

TEST(ExecuteOperation, AccumulatorsAreLoadedAndKept) {
  Bench bench("u85-256");
  bench.shape({1, 1, 2});
  bench.write(kIfm, {1, 2});
  bench.write(kIfm2, {10, 20});
  bench.run("ACC_FORMAT input=ifm2 no_output=1; POOL sum");
  EXPECT_EQ(bench.read(2), (Numbers{0, 0}));
  bench.run("ACC_FORMAT input=keep; POOL sum");
  EXPECT_EQ(bench.read(2), (Numbers{12, 24}));
  EXPECT_TRUE(bench.refuses("POOL sum", Status::not_modelled, "accumulators are kept only from"));
}

TEST(ExecuteOperation, SixtyFourBitValuesPassThroughThe48BitAccumulator) {
  Bench bench("u85-256");
  bench.shape({1, 1, 1}, 64, 64);
  bench.write<int64_t>(kIfm2, {-(int64_t{3} << 44)});
  bench.run("ACC_FORMAT type=int48 input=ifm2; ACTIVATION no_clamp=1; OFM_SCALE multiplier=1 shift=4; POOL none");
  EXPECT_EQ(bench.read<int64_t>(1), Numbers{-(int64_t{3} << 40)});
}

TEST(ExecuteOperation, MatrixWeightsComeFromIfm2) {
  Bench bench("u85-256");
  bench.shape({1, 1, 2});
  bench.write(kIfm, {3, 5});
  bench.write(kIfm2, {2, 3, 0, 11});
  bench.run("IFM2_ZERO_POINT 1; CONV weights_from_ifm2=1");
  EXPECT_EQ(bench.read(2), (Numbers{3 + 5 * 2, -3 + 5 * 10}));
}

TEST(ExecuteOperation, ASingleResultSetsTheBranchFlag) {
  Bench bench("u85-256");
  bench.shape({1, 1, 1});
  bench.write(kIfm, {2});
  bench.run("ELEMENTWISE gt");
  EXPECT_TRUE(bench.executor().result_flag());
  bench.run("ELEMENTWISE eq");
  EXPECT_FALSE(bench.executor().result_flag());
}

TEST(ExecuteOperation, FeatureMapsMayEndExactlyAtTheRegionsEnd) {
  Bench bench("u55-128");
  bench.shape({2, 2, 3});
  bench.write(Bench::kRegionBytes - 1, {42});
  bench.run("IFM_BASE0 0x1ff4; POOL average");
  EXPECT_EQ(bench.read(12).back(), 42);
  EXPECT_TRUE(bench.refuses<BusFault>("IFM_BASE0 0x1ff5; POOL average", Status::guest_fault,
                                      "IFM read of 12 bytes at region 0 + 0x1ff5 passes the region's end (0x2000)"));
  EXPECT_TRUE(bench.refuses<BusFault>("IFM_BASE0 0; OFM_STRIDE_Y -0x801; POOL average", Status::guest_fault,
                                      "OFM write of 2055 bytes at region 0 - 0x1 starts before the region"));
  EXPECT_TRUE(bench.refuses<BusFault>("IFM2_HEIGHT0_M1 0; IFM2_BASE2 0x2000; ELEMENTWISE add", Status::guest_fault,
                                      "IFM2 read of 6 bytes at region 0 + 0x2000"));
}

TEST(ExecuteOperation, RefusesAbsurdSizesAtOnce) {
  Bench bench("u55-128");
  bench.shape({1, 1, 1});
  bench.run("IFM_STRIDE_X 0; IFM_STRIDE_Y 0; KERNEL_HEIGHT_M1 29999; KERNEL_WIDTH_M1 29999");
  EXPECT_TRUE(bench.refuses("POOL max", Status::limit_reached, "the padded IFM has 900000000 values"));
  EXPECT_TRUE(bench.refuses("CONV", Status::limit_reached, "weights, and the limit is 134217728"));
  EXPECT_TRUE(bench.refuses("OFM_WIDTH_M1 99; POOL max", Status::limit_reached, "90000000000 values to pool"));
  EXPECT_TRUE(bench.refuses("OFM_WIDTH_M1 65535; OFM_HEIGHT_M1 65535; ELEMENTWISE add", Status::limit_reached,
                            "the OFM has 4294967296 values"));
}

}  // namespace
}  // namespace npuemu::ethos_u
