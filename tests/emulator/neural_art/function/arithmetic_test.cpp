#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/emulator/neural_art/function/bench.h"

namespace npuemu::neural_art {
namespace {

using Writes = std::vector<std::string>;

/// What ARITH0 makes of 16-bit inputs, as the link carries it.
Values compute(const std::string& control, const Writes& writes, const Values& x, const Values& y = {},
               int frames = 1) {
  Bench bench;
  bench.feed(0, x, 2, frames);
  bench.link("ARITH0_0", "STRENG0");
  if (!y.empty()) {
    bench.feed(1, y, 2);
    bench.link("ARITH0_1", "STRENG1");
  }
  for (const std::string& write : writes) bench.set("ARITH0." + write);
  bench.set(fmt::format("ARITH0.CTRL EN=1 DUALIN={} {}", y.empty() ? 0 : 1, control));
  return bench.output("ARITH0", static_cast<int>(x.size()), 3);
}

/// Makes entry n hold A = n.
Writes numbered_entries(Writes writes) {
  for (int entry = 0; entry < 512; ++entry) {
    if (entry % 384 == 0) writes.push_back(fmt::format("TRANSLATEADDR {}", entry == 0 ? 1 : 0));
    writes.push_back(fmt::format("{} {}", 8 * entry + (entry < 384 ? 0x400 : 0), entry));
  }
  return writes;
}

TEST(NeuralArtArithmetic, RoundsInThreeWays) {
  const Writes quarter{"COEFFAC A=1", "SHIFT RES=2"};
  const Values x{-7, -6, -5, -2, 2, 5, 6, 7};
  EXPECT_EQ(compute("", quarter, x), (Values{-2, -2, -2, -1, 0, 1, 1, 1}));
  EXPECT_EQ(compute("ROUND=1", quarter, x), (Values{-2, -1, -1, 0, 1, 1, 2, 2}));
  EXPECT_EQ(compute("ROUND=1 ORNDMODE=1", quarter, x), (Values{-2, -2, -1, -1, 1, 1, 2, 2}));
}

TEST(NeuralArtArithmetic, TellsOfASaturatedInputOnlyIfTheResultSticksInsideItsRange) {
  const auto findings = [](int shift) {
    Bench bench;
    bench.feed(0, {0, 1000, INT16_MAX, INT16_MAX}, 2);
    bench.link("ARITH0_0", "STRENG0");
    bench.set("ARITH0.COEFFAC A=1");
    bench.set(fmt::format("ARITH0.SHIFT RES={}", shift));
    bench.set("ARITH0.CTRL EN=1 OBYTES=1 SAT=1");
    bench.collect(9, "ARITH0", 4);
    return bench.run().findings;
  };
  EXPECT_TRUE(findings(8).empty());
  ASSERT_EQ(findings(9).size(), 1);
  EXPECT_TRUE(
      findings(9)[0].second.ends_with("2 of 4 values (50%); 2 are in that unit's channel 0, which sticks at 63"));
}

TEST(NeuralArtArithmetic, SaturatesOrWraps) {
  const Writes add_128{"COEFFAC A=1 C=128"};
  EXPECT_EQ(compute("OBYTES=1 SAT=1", add_128, {-300, -128, 0}), (Values{-128, 0, 127}));
  EXPECT_EQ(compute("OBYTES=1", add_128, {-128, 0, 127}), (Values{0, -128, -1}));
}

TEST(NeuralArtArithmetic, ShiftsEachTermOfTwoInputs) {
  // (3x >> 1) + (-5y >> 2) + (-1 << 4), and the shifts round down.
  const Writes writes{"COEFFAC A=3 C=-1", "COEFFB B=-5", "SHIFT AX=1 BY=2 C=4"};
  EXPECT_EQ(compute("", writes, {10, -1}, {4, 1}, 2), (Values{15 - 5 - 16, -2 - 2 - 16}));
}

TEST(NeuralArtArithmetic, BAndCMakeOneConstant) {
  EXPECT_EQ(compute("COMBINEBC=1", {"COEFFAC A=256 C=0x8000", "COEFFB B=-1", "SHIFT RES=8 BY=9"}, {0, 200}),
            (Values{-128, 72}));
}

TEST(NeuralArtArithmetic, AffineResultsAreExactOverTheWholeRange) {
  std::mt19937 random(1);
  const auto extreme = [&] { return random() % 4 == 0 ? -32768 : static_cast<int16_t>(random()) >> random() % 16; };
  for (int trial = 0; trial < 200; ++trial) {
    const int a = extreme();
    const int b = extreme();
    const int c = extreme();
    const int c_shift = static_cast<int>(random() % 32);
    const int shift = static_cast<int>(random() % 34);
    Values x(40);
    Values y(40);
    Values expected;
    for (size_t i = 0; i < x.size(); ++i) {
      x[i] = extreme();
      y[i] = extreme();
      const double exact = std::ldexp(1.0 * a * x[i] + 1.0 * b * y[i] + std::ldexp(c, c_shift), -shift);
      expected.push_back(static_cast<int>(std::clamp(std::round(exact), -32768.0, 32767.0)));
    }
    const Writes writes{fmt::format("COEFFAC A={} C={}", a, c), fmt::format("COEFFB B={}", b),
                        fmt::format("SHIFT C={} RES={}", c_shift, shift)};
    EXPECT_EQ(compute("ROUND=1 ORNDMODE=1 SAT=1", writes, x, y), expected) << "trial " << trial;
  }
}

TEST(NeuralArtArithmetic, InputsAreNarrowedAndShiftedEitherWay) {
  const auto read = [](const char* fields, const Values& x) {
    return compute("", {"COEFFAC A=1", std::string("INSHIFTER ") + fields}, x);
  };
  EXPECT_EQ(read("FBYTESX=1", {0x1ff, 0x17f}), (Values{-1, 127}));
  EXPECT_EQ(read("FSHIFTX=13", {-3, 5}), (Values{-24, 40}));
  EXPECT_EQ(read("FSHIFTX=18 FROUNDX=1 FRNDMODEX=1 FSATX=1 FOBYTESX=1", {-6, 1000}), (Values{-2, 127}));
}

TEST(NeuralArtArithmetic, AnEntryHoldsAllThreeCoefficients) {
  const Writes writes{"TRANSLATEADDR 1",  "0x400 0x00030002", "0x404 100",
                      "0x408 0xfffffffe", "0x40c 0xfff6",     "INCOFFSET VAL=1"};
  EXPECT_EQ(compute("COEFFA=1 COEFFB=1 COEFFC=1", writes, {1, 1}, {10, 10}), (Values{2 + 30 + 100, -2 - 10 - 10}));
}

TEST(NeuralArtArithmetic, CountersWalkTheChannelsOfEachBatch) {
  // Two tensors of 500 pixels and 6 channels, in batches of 3, whose entries pass the end of the first window.
  const Writes writes = numbered_entries({"COEFFADDR 381", "INCOFFSET VAL=1", "RSTCNT1 2", "RSTCNT2 1499",
                                          "RSTCNT3 2999", "ADDROFFSET OFFSET1=-2 OFFSET2=1 OFFSET3=-5"});
  Values expected;
  for (int i = 0; i < 6000; ++i) expected.push_back(381 + i / 1500 % 2 * 3 + i % 3);
  for (const int frames : {1, 4, 48})
    EXPECT_EQ(compute("COEFFA=1 CNT1=1 CNT2=1 CNT3=1", writes, Values(6000, 1), {}, frames), expected) << frames;
}

TEST(NeuralArtArithmetic, RandomCountersWalkOneElementAtATime) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int trial = 0; trial < 40; ++trial) {
    // Compilers nest the periods, and go back to the first channel after each pixel.
    const bool nests = trial % 4 != 0;
    const int channels = up_to(trial % 5 == 0 ? 600 : 20);
    const std::array periods{nests ? 1 : up_to(9), channels, nests ? channels * up_to(60) : up_to(900), up_to(3000)};
    const std::array offsets{1, nests ? (1 - channels) % 512 : up_to(9), up_to(9), up_to(9)};
    const Writes writes = numbered_entries(
        {fmt::format("INCCNT {}", periods[0] - 1), "INCOFFSET VAL=1", fmt::format("RSTCNT1 {}", periods[1] - 1),
         fmt::format("RSTCNT2 {}", periods[2] - 1), fmt::format("RSTCNT3 {}", periods[3] - 1),
         fmt::format("ADDROFFSET OFFSET1={} OFFSET2={} OFFSET3={}", offsets[1] & 511, offsets[2], offsets[3])});
    Values expected;
    for (int done = 1, entry = 0; done <= 2400; ++done) {
      expected.push_back(entry);
      int offset = 0;
      for (size_t n = 0; n < periods.size(); ++n) offset = done % periods[n] == 0 ? offsets[n] : offset;
      entry = (entry + offset) & 511;
    }
    EXPECT_EQ(compute("COEFFA=1 CNT1=1 CNT2=1 CNT3=1", writes, Values(2400, 1), {}, up_to(4)), expected) << trial;
  }
}

TEST(NeuralArtArithmetic, TheEntryMayMoveOncePerRowAndWraps) {
  const Writes writes = numbered_entries({"COEFFADDR 511", "INCCNT 699", "INCOFFSET VAL=1"});
  Values expected;
  for (int i = 0; i < 2100; ++i) expected.push_back((511 + i / 700) % 512);
  EXPECT_EQ(compute("COEFFA=1", writes, Values(2100, 1)), expected);
}

TEST(NeuralArtArithmetic, MultipliesAndShifts) {
  EXPECT_EQ(compute("OP=7 ROUND=1 ORNDMODE=1 SAT=1", {"SHIFT RES=4"}, {100, -3, -32768}, {100, 8, -32768}),
            (Values{625, -2, 32767}));
}

TEST(NeuralArtArithmetic, ClipsItsResults) {
  EXPECT_EQ(compute("CLIPOUT=1 SAT=1 OBYTES=1", {"COEFFAC A=2", "CLIPRANGE CLIPMIN=-200 CLIPMAX=-80"}, {-90, -50, 0}),
            (Values{-128, -100, -80}));
  EXPECT_EQ(compute("OP=0x37", {"COEFFAC A=-2 C=6"}, {-3, 3, 7}), (Values{-2, 3, 6}));
}

TEST(NeuralArtArithmetic, ComparesAndCombinesBits) {
  const std::pair<const char*, Values> cases[] = {
      {"OP=0x01", {-6, 5, 0}},   {"OP=0x02", {3, 5, 12}},
      {"OP=0x0b", {2, 5, 0}},    {"OP=0x0b LOGICALOP=1", {1, 1, 0}},
      {"OP=0x0f", {-5, 5, 12}},  {"OP=0x0f LOGICALOP=1", {1, 1, 1}},
      {"OP=0x13", {5, -6, -13}}, {"OP=0x13 LOGICALOP=1", {0, 0, 0}},
      {"OP=0x17", {-7, 0, 12}},  {"OP=0x1b", {0, 1, 0}},
      {"OP=0x1f", {1, 0, 0}},    {"OP=0x23", {1, 1, 0}},
      {"OP=0x27", {0, 0, 1}},    {"OP=0x2b", {0, 1, 1}},
      {"OP=0x2f", {6, 5, 12}},   {"OP=0x33", {-1, 1, 1}},
  };
  for (const auto& [control, expected] : cases)
    EXPECT_EQ(compute(control, {}, {-6, 5, 12}, {3, 5, 0}), expected) << control;
}

TEST(NeuralArtArithmetic, UnknownOperationsAreNotModelled) {
  for (const char* control : {"OP=3", "OP=4", "OP=0x3b", "OP=7", "DUALIN=1 COMBINEBC=1"}) {
    Bench bench;
    bench.set(std::string("ARITH0.CTRL EN=1 ") + control);
    EXPECT_TRUE(bench.refuses("ARITH0", Status::not_modelled, "ARITH0: ")) << control;
  }
}

}  // namespace
}  // namespace npuemu::neural_art
