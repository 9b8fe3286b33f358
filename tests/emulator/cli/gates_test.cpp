#include <nlohmann/json.hpp>

#include "support/files.h"
#include "tests/emulator/cli/command_line.h"

namespace npuemu {
namespace {

class Gates : public CommandLine {
 protected:
  /// A profile of two inferences, whose layers take these cycles in each.
  static std::string profile_of(const std::string& file, int latency,
                                const std::vector<std::pair<std::string, int>>& layers) {
    nlohmann::json root{
        {"format_version", 1}, {"npu", "ethos-u55-128"}, {"platform", {{"ext.read_latency_cycles", latency}}}};
    int total = 0;
    for (const int inference : {0, 1}) {
      for (const auto& [name, cycles] : layers) {
        root["layers"].push_back({{"name", name}, {"inference", inference}, {"cycles", cycles}});
        total += cycles;
      }
    }
    root["counters"] = {{"inferences", 2}, {"npu_active_cycles", total}};
    return write(file, root.dump());
  }

  const std::string before = profile_of("a.json", 64, {{"conv", 600}, {"conv", 300}, {"pool", 100}});
  const std::string after = profile_of("b.json", 99, {{"conv", 600}, {"conv", 450}, {"add\n", 50}});
};

TEST_F(Gates, DiffShowsSettingsAndLayers) {
  const std::string text = succeed({"diff", before, after});
  for (const char* part : {"ext.read_latency_cycles", "+50.0%", "removed", "added", "+10.0%", "1 layer unchanged"}) {
    EXPECT_TRUE(contains(text, part));
  }
  EXPECT_EQ(text.find("add\n"), std::string::npos);
}

TEST_F(Gates, DiffFailsOnlyPastAThreshold) {
  EXPECT_EQ(npuemu({"diff", before, after, "--threshold", "10"}).status, 0);
  EXPECT_EQ(npuemu({"diff", before, after, "--threshold", "9.9%"}).status, 1);
  EXPECT_EQ(npuemu({"diff", after, before, "--threshold", "0"}).status, 0);
  EXPECT_EQ(npuemu({"diff", before, after, "--threshold", "10", "--layer-threshold", "49"}).status, 1);
}

TEST_F(Gates, ALayerThresholdNeedsLayersInCommon) {
  const std::string renamed = profile_of("c.json", 64, {{"other", 5000}});
  EXPECT_TRUE(refuses(2, {"share no layer"}, {"diff", before, renamed, "--layer-threshold=5"}));
}

TEST_F(Gates, AFailedRunLeavesNoFolderOfLayers) {
  EXPECT_TRUE(refuses(2, {"t.csv.gz", "PMU trace"}, {"run", kDigits, "--dump-layers=a/b", "--trace=t.csv.gz"}));
  EXPECT_FALSE(std::filesystem::exists("a"));
}

TEST_F(Gates, DiffReadsWhatARunWritesAndNothingElse) {
  succeed({"run", kDigits, "--profile=p.json"});
  EXPECT_TRUE(contains(succeed({"diff", "p.json", "p.json", "--threshold=0"}), "7 layers unchanged"));
  succeed({"run", kDigits, "--profile=untimed.json", "--untimed"});
  EXPECT_TRUE(refuses(2, {"untimed.json", "--untimed"}, {"diff", "p.json", "untimed.json"}));
  EXPECT_TRUE(refuses(2, {"c.json", "not what --profile writes"}, {"diff", "p.json", write("c.json", "[1]")}));
  EXPECT_TRUE(refuses(2, {"two profiles"}, {"diff", "p.json"}));
}

TEST_F(Gates, MaxCyclesAllowsExactlySoMany) {
  succeed({"run", kDigits, "--profile=p.json"});
  const int cycles = nlohmann::json::parse(read_file("p.json"))["counters"]["npu_active_cycles"];
  succeed({"run", kDigits, "--max-cycles", std::to_string(cycles)});
  EXPECT_EQ(npuemu({"run", kDigits, "-o", "out", "--max-cycles", std::to_string(cycles - 1)}).status, 1);
  EXPECT_TRUE(files().contains("out-0.bin"));
  EXPECT_TRUE(refuses(2, {"--untimed"}, {"run", kDigits, "--max-cycles=1", "--untimed"}));
}

}  // namespace
}  // namespace npuemu
