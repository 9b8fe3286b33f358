#include <fmt/format.h>

#include "tests/emulator/neural_art/function/bench.h"

namespace npuemu::neural_art {
namespace {

Values activate(const std::string& control, const std::vector<std::string>& writes, const Values& x, int bytes = 1) {
  Bench bench;
  bench.feed(0, x, bytes);
  bench.link("ACTIV1", "STRENG0");
  bench.set(fmt::format("ACTIV1.CTRL EN=1 FBYTES={} ROUND=1 ORNDMODE=1 SAT=1 {}", bytes, control));
  for (const std::string& write : writes) bench.set("ACTIV1." + write);
  bench.set("ACTIV1.FUNC.SIGNEDOP 1");
  return bench.output("ACTIV1", static_cast<int>(x.size()), 3);
}

TEST(NeuralArtActivation, Relu) {
  EXPECT_EQ(activate("TYPE=0", {}, {-128, 0, 127}), (Values{0, 0, 127}));
  EXPECT_EQ(activate("TYPE=0 OBYTES=1", {"FSUB FSUB=10"}, {5, 15, 300}, 2), (Values{0, 5, 127}));
}

TEST(NeuralArtActivation, PreluScalesNegativeInputs) {
  EXPECT_EQ(activate("TYPE=1", {"ACTIVPARAM PARAM=64", "FUNC OUTSHIFT=8"}, {-100, -2, 50}), (Values{-25, -1, 50}));
}

TEST(NeuralArtActivation, ThresholdedReluGivesTheZeroPointUpToTheThreshold) {
  EXPECT_EQ(activate("TYPE=2", {"ACTIVPARAM PARAM=-20", "ACTIVPARAM2 PARAM2=-30"}, {-128, -20, -19, 127}),
            (Values{-30, -30, -19, 127}));
}

TEST(NeuralArtActivation, AQuadraticIsChosenByTheInputsTopBits) {
  const std::vector<std::string> writes{
      "ACTIVPARAM PARAM=0x7f80 FUNC=8",
      "FUNC BWIDTH=1 OUTSHIFT=4 BSHIFT=2 CSHIFT=4",
      "0x400 0x00",        // Below 0: piece 0.
      "0x404 0x41",        // From 0: piece 1, and from 64: piece 2.
      "0x804 0xfff9",      // -7
      "0x808 1",           // x * x / 16
      "0x810 0xfffc0000",  // -x
      "0x814 1000",        //    + 1000
  };
  EXPECT_EQ(activate("TYPE=3", writes, {-128, -1, 0, 12, 63, 64, 127}), (Values{-7, -7, 0, 9, 248, 936, 873}));
}

TEST(NeuralArtActivation, UnsignedOperationIsNotModelled) {
  Bench bench;
  bench.set("ACTIV0.CTRL EN=1");
  EXPECT_TRUE(bench.refuses("ACTIV0", Status::not_modelled, "ACTIV0: unsigned activations"));
}

}  // namespace
}  // namespace npuemu::neural_art
