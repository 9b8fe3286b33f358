#include <fmt/format.h>

#include <random>

#include "tests/emulator/neural_art/function/bench.h"

namespace npuemu::neural_art {
namespace {

class Convolver : public Bench {
 public:
  struct Shape {
    int height = 1, width = 1, depth = 1, kernel_height = 1, kernel_width = 1, kernels = 1;
  };

  /// With features from engine 0, kernels from engine 1, and results of three bytes that are not shifted.
  void configure(const Shape& shape, const std::string& control = "NOSUM=1 SIMD=1", int unit = 0) {
    const std::string name = fmt::format("CONVACC{}", unit);
    link(name + "_0", "STRENG0");
    link(name + "_1", "STRENG1");
    set(fmt::format("{}.KFORMAT WIDTH={} HEIGHT={} BTCDEPTH={} NR={}", name, shape.kernel_width, shape.kernel_height,
                    shape.depth, shape.kernels));
    set(fmt::format("{}.FFORMAT WIDTH={} HEIGHT={}", name, shape.width * shape.depth, shape.height));
    set(name + ".DFORMAT FBYTES=1 INSHIFT=0 OUTSHIFT=0 ORNDMODE=1");
    set(name + ".CTRL EN=1 " + control);
  }

  /// Feeds bytes, several to a beat.
  void feed_packed(int engine, const Values& bytes, int lanes) {
    feed(engine, Values(bytes.size() / lanes), lanes);
    put(buffer(engine), bytes);
  }

  Values result(int count) { return output("CONVACC0", count, 3); }
};

class NeuralArtConvolution : public testing::Test, public Convolver {};

TEST_F(NeuralArtConvolution, KernelsAreInnermostInTheOutputAndOutermostInTheStream) {
  configure({.width = 3, .depth = 2, .kernel_width = 2, .kernels = 2});
  feed(0, {1, 2, 3, 4, 5, 6});
  feed(1, {1, 0, 0, 10, -1, -1, -1, -1});
  EXPECT_EQ(result(4), (Values{41, -10, 63, -18}));
  ASSERT_EQ(work().units.size(), 1U);
  const UnitWork& unit = work().units[0];
  EXPECT_EQ(unit.input_beats, 6);
  EXPECT_EQ(unit.kernel_beats, 8);
  EXPECT_EQ(unit.output_beats, 4);
  EXPECT_EQ(unit.products, 16U);
  EXPECT_FALSE(unit.wide_features);
  EXPECT_TRUE(work().streams[1].feeds_kernels);
}

TEST_F(NeuralArtConvolution, EitherOperandMayBeUnsigned) {
  configure({}, "NOSUM=1 SIMD=1 FUNSIGNED=1");
  configure({}, "NOSUM=1 SIMD=1 KUNSIGNED=1", 1);
  feed(0, {-1});
  feed(1, {-2});
  collect(8, "CONVACC1", 1, 3);
  EXPECT_EQ(result(1), Values{255 * -2});
  EXPECT_EQ(get(buffer(8), 1, 3), Values{-1 * 254});
}

TEST_F(NeuralArtConvolution, TheResultIsUnsignedIfBothOperandsAre) {
  configure({.width = 3}, "NOSUM=1 SIMD=1 FUNSIGNED=1 KUNSIGNED=1");
  set("CONVACC0.DFORMAT FBYTES=1 OUTSHIFT=0 SAT=1 OBYTES=1");
  feed(0, {10, 100, 200});
  feed(1, {2});
  EXPECT_EQ(result(3), (Values{20, 200, 255}));
}

TEST_F(NeuralArtConvolution, KernelsMayComeOnAnotherLane) {
  configure({}, "NOSUM=1 SIMD=1 KSETEN=2");
  feed(0, {3});
  feed_packed(1, {1, 2, -5}, 3);
  EXPECT_EQ(result(1), Values{-15});
}

TEST_F(NeuralArtConvolution, PaddingAndTheFrameComeAfterTheSubtraction) {
  configure({.width = 2, .kernel_width = 3}, "NOSUM=1 SIMD=2");
  set("CONVACC0.DFORMAT.FBYTES 2");
  set("CONVACC0.SAMPLE LPAD=1");
  set("CONVACC0.ZFRAME RIGHT=1");
  set("CONVACC0.FSUB FSUB=-128");
  feed(0, {127, -127}, 1, 1, "LSBMODE=1 SIGNEXT=1");
  feed(1, {100, 1, 10});
  EXPECT_EQ(result(2), (Values{255 + 10, 25500 + 1}));
}

TEST_F(NeuralArtConvolution, TheCropComesBeforeTheFrameAndThePaddingAfter) {
  configure({.height = 3, .width = 3});
  set("CONVACC0.FHCROP LEFT=1 RIGHT=1");
  set("CONVACC0.FVCROP TOP=1");
  set("CONVACC0.ZFRAME LEFT=1 BOTTOM=1");
  set("CONVACC0.ZFBIAS ZFBIAS=-128");
  set("CONVACC0.SAMPLE RPAD=1");
  feed(0, counting(1, 9));
  feed(1, {1});
  EXPECT_EQ(result(9), (Values{-128, 5, 0, -128, 8, 0, -128, -128, 0}));
}

TEST_F(NeuralArtConvolution, ResultsAreRoundedAndSaturated) {
  configure({.width = 4});
  set("CONVACC0.DFORMAT FBYTES=1 OUTSHIFT=1 ROUND=1 ORNDMODE=1 SAT=1 OBYTES=1");
  feed(0, {1, -1, 100, -100});
  feed(1, {5});
  EXPECT_EQ(result(4), (Values{3, -3, 127, -128}));
}

TEST_F(NeuralArtConvolution, SumsOfWideProductsOutgrow32Bits) {
  configure({.depth = 5}, "NOSUM=1 SIMD=0");
  set("CONVACC0.DFORMAT OUTSHIFT=30");
  feed(0, Values(5, -32768), 2);
  feed(1, Values(5, -32768), 2);
  EXPECT_EQ(result(1), Values{5});
}

TEST_F(NeuralArtConvolution, EachFrameTakesNewKernels) {
  configure({.width = 2});
  feed(0, {1, 2, 3, 4}, 1, 2);
  feed(1, {1, 10});
  EXPECT_EQ(result(4), (Values{1, 2, 30, 40}));
}

TEST_F(NeuralArtConvolution, StationaryFeaturesServeSeveralFrames) {
  configure({.width = 2}, "NOSUM=1 SIMD=1 FSTAT=1");
  set("CONVACC0.SAMPLE FSTATCNT=2");
  feed(0, {1, 2, 3, 4}, 1, 2);
  feed(1, {1, 10, -1, -10});
  EXPECT_EQ(result(8), (Values{1, 2, 10, 20, -3, -4, -30, -40}));
}

TEST_F(NeuralArtConvolution, StationaryFeaturesMakeOnePassOfPartialSums) {
  configure({}, "SIMD=1 FSTAT=1 NO1SUM=1 AFILTMODE=3");
  set("CONVACC0.SAMPLE FSTATCNT=2");
  set("CONVACC0.AFILT TOT=2 FIRST=1 LAST=1");
  link("CONVACC0_2", "CONVACC0");
  feed(0, {1, 2, 3, 4}, 1, 4);
  feed(1, {1, 10, 1, 10, 1, 10, 1, 10});
  EXPECT_EQ(result(8), (Values{1, 10, 3, 30, 3, 30, 7, 70}));
}

TEST_F(NeuralArtConvolution, ChainedUnitsShareAKernelStream) {
  configure({.kernels = 2}, "NOSUM=1 SIMD=1", 1);
  set("CONVACC1.KFILT TOT=4 FIRST=0 LAST=1");
  configure({.kernels = 2}, "SIMD=1");
  set("CONVACC0.KFILT TOT=4 FIRST=2 LAST=3");
  set("CONVACC0.DFORMAT.INSHIFT 8");
  link("CONVACC0_2", "CONVACC1");
  feed(0, {1, -1}, 1, 2);
  feed(1, counting(1, 8));
  EXPECT_EQ(result(4), (Values{256 + 3, 512 + 4, -1280 - 7, -1536 - 8}));
}

TEST_F(NeuralArtConvolution, AUnitSumsItsOwnOutput) {
  configure({}, "SIMD=1 GEN1SUM=1 AFILTMODE=3");
  set("CONVACC0.AFILT TOT=3 FIRST=1 LAST=2");
  link("CONVACC0_2", "CONVACC0");
  feed(0, counting(1, 6), 1, 6);
  feed(1, Values(6, -1));
  EXPECT_EQ(result(6), (Values{-1, -3, -6, -4, -9, -15}));
}

/// Sums pairs of frames through a word of memory that starts at 10, in quarters.
Values loop_through_memory(const std::string& control, const std::string& event) {
  Convolver bench;
  bench.configure({}, "SIMD=1 " + control);
  bench.set("CONVACC0.AFILT TOT=2 FIRST=1 LAST=1");
  bench.set("CONVACC0.DFORMAT FBYTES=1 INSHIFT=2 OUTSHIFT=2 ROUND=1 ORNDMODE=1 OBYTES=2");
  bench.link("CONVACC0_2", "STRENG2");
  bench.feed(0, {6, 6, -5, -5}, 1, 4);
  bench.feed(1, Values(4, 1));
  bench.feed(2, Values(4, 10), 2, 4, "LSBMODE=1 SIGNEXT=1");
  bench.collect(3, "CONVACC0", 4, 2, 4);
  bench.set(fmt::format("STRENG3.ADDR {}", Bench::buffer(2)));
  bench.set("STRENG3.FOFFSET 0");
  bench.set("STRENG2.FOFFSET 0");
  bench.set("STRENG2.EVENT " + event);
  return bench.result(4);
}

TEST_F(NeuralArtConvolution, SumsLoopThroughMemoryWithOrWithoutATrigger) {
  // Each pass is rounded: 6/4 gives 2, and (8 + 6)/4 gives 4, though 12/4 is 3.
  EXPECT_EQ(loop_through_memory("NO1SUM=1 AFILTMODE=3", "FRMTRG_EN=1 FRMTRG_SRC=3"), (Values{2, 4, -1, -2}));
  EXPECT_EQ(loop_through_memory("NO1SUM=1 AFILTMODE=3", "0"), (Values{2, 4, -1, -2}));
  EXPECT_EQ(loop_through_memory("", "0"), (Values{12, 14, 13, 12}));
}

TEST_F(NeuralArtConvolution, DeepKernelsAreInterleavedInGroupsOfEight) {
  configure({.depth = 2, .kernels = 10}, "NOSUM=1 SIMD=1 DEEPMODE=1 KSETEN=3");
  feed_packed(0, {1, 100, 99}, 3);
  feed_packed(1, {0, 1, 2, 3, 4, 5, 6, 7, 1, 1, 1, 1, 1, 1, 1, 1, 8, 9, 2, 3, 99}, 3);
  EXPECT_EQ(result(10), (Values{100, 101, 102, 103, 104, 105, 106, 107, 208, 309}));
}

TEST_F(NeuralArtConvolution, DeepFeaturesArePaddedAtEachPixel) {
  configure({.width = 2, .depth = 2}, "NOSUM=1 SIMD=1 DEEPMODE=1 KSETEN=3");
  feed_packed(0, {1, 2, 99, 3, 4, 99}, 3);
  feed_packed(1, {10, 1, 99}, 3);
  EXPECT_EQ(result(2), (Values{12, 34}));
}

TEST_F(NeuralArtConvolution, DeepFeaturesAreDenseWithThreeBytesAndEachKernelSetIsPadded) {
  configure({.width = 2, .depth = 2}, "NOSUM=1 SIMD=1 DEEPMODE=1 KSETEN=3");
  set("CONVACC0.DFORMAT.FBYTES 3");
  set("CONVACC0.KFILT TOT=2 FIRST=1 LAST=1");
  feed_packed(0, {1, 2, 3, 4, 99, 99, 5, 6, 7, 8, 99, 99}, 3);
  feed_packed(1, {99, 99, 99, 10, 1, 99, 99, 99, 99, 1, 10, 99}, 3);
  EXPECT_EQ(result(4), (Values{12, 34, 65, 87}));
}

TEST_F(NeuralArtConvolution, Stride2DepthwiseFeaturesComeInPairs) {
  configure({.width = 4, .depth = 2, .kernel_width = 3, .kernels = 2}, "NOSUM=1 SIMD=1 DSS2MODE=1");
  set("CONVACC0.SAMPLE HSTRD=2 VSTRD=2");
  set("CONVACC0.ZFRAME RIGHT=2");
  feed_packed(0, {1, -1, 2, -2, 3, -3, 4, -4}, 2);
  feed(1, {100, 0, 10, 0, 1, 0, 0, 1, 0, 10, 0, 100});
  EXPECT_EQ(result(4), (Values{123, -321, 340, -43}));
}

TEST(NeuralArtConvolutionModes, RandomShapesFollowTheDefinition) {
  std::mt19937 random(1);
  const auto between = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
  for (int trial = 0; trial < 25; ++trial) {
    const Convolver::Shape s{between(3, 24), between(5, 24), between(1, 9),
                             between(1, 3),  between(1, 5),  between(1, 24)};
    const int stride = between(1, 2);
    const int pad = between(0, 2);
    Values x(s.height * s.width * s.depth);
    Values w(s.kernels * s.kernel_height * s.kernel_width * s.depth);
    for (Values* values : {&x, &w}) {
      for (int& value : *values) value = between(-128, 127);
    }
    Values expected;
    for (int top = -pad; top + s.kernel_height <= s.height; top += stride) {
      for (int left = 0; left + s.kernel_width <= s.width + pad; left += stride) {
        const int* weight = w.data();
        for (int kernel = 0; kernel < s.kernels; ++kernel) {
          int& sum = expected.emplace_back();
          for (int term = 0; term < s.kernel_height * s.kernel_width * s.depth; ++term, ++weight) {
            const int row = top + term / s.depth / s.kernel_width;
            const int column = left + term / s.depth % s.kernel_width;
            if (row >= 0 && column < s.width) sum += *weight * x[(row * s.width + column) * s.depth + term % s.depth];
          }
        }
      }
    }
    Convolver bench;
    bench.configure(s);
    bench.set(fmt::format("CONVACC0.SAMPLE HSTRD={0} VSTRD={0} TPAD={1} RPAD={1}", stride, pad));
    bench.feed(0, x);
    bench.feed(1, w);
    EXPECT_EQ(bench.result(static_cast<int>(expected.size())), expected) << "trial " << trial;
  }
}

TEST(NeuralArtConvolutionModes, BadAndUnknownSettingsAreNamed) {
  struct Case {
    const char* write;
    Status status;
    const char* message;
  };
  const Case cases[] = {
      {"CTRL.FC 1", Status::not_modelled, "CONVACC0: CTRL.FC = 1 is not modelled"},
      {"CTRL.KT1 1", Status::not_modelled, "KT1"},
      {"CTRL.AFILTMODE 1", Status::not_modelled, "AFILTMODE"},
      {"ITER 1", Status::not_modelled, "ITER"},
      {"KFILT TOT=4 FIRST=0 LAST=1", Status::not_modelled, "kernel filter"},
      {"KFORMAT.NR 0", Status::guest_fault, "NR is 0"},
      {"KFORMAT.WIDTH 2", Status::guest_fault, "a kernel WIDTH of 2 does not fit"},
      {"KFORMAT.BTCDEPTH 2", Status::guest_fault, "whole pixels"},
      {"SAMPLE.HSTRD 0", Status::guest_fault, "HSTRD is 0"},
      {"CTRL.DEEPMODE 1", Status::guest_fault, "KSETEN"},
      {"CTRL.FSTAT 1", Status::guest_fault, "FSTATCNT is 0"},
      {"FFORMAT 0xffffffff", Status::limit_reached, "a frame has"},
  };
  for (const Case& bad : cases) {
    Convolver bench;
    bench.configure({});
    bench.set(std::string("CONVACC0.") + bad.write);
    EXPECT_TRUE(bench.refuses("CONVACC0", bad.status, bad.message)) << bad.write;
  }
}

}  // namespace
}  // namespace npuemu::neural_art
