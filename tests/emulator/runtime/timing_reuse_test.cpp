// A device whose monitor wants bursts times every job anew, so it is the reference for one that reuses timing.

#include <gtest/gtest.h>

#include <random>

#include "emulator/chip/families.h"
#include "emulator/formats/load.h"
#include "emulator/runtime/device.h"
#include "support/files.h"
#include "tests/emulator/cost_numbers.h"

namespace npuemu {
namespace {

class TimedDevice : private ChipObserver {
 public:
  TimedDevice(const std::filesystem::path& file, const PlatformChoice& choice, bool is_fresh)
      : device(installed(file, choice)) {
    device.monitor().wants_bursts = is_fresh;
    device.monitor().listeners.push_back(this);
  }

  /// The costs of its commands and layers, and its outputs.
  std::vector<uint64_t> infer(const std::vector<Bytes>& inputs) {
    for (size_t n = 0; n < inputs.size(); ++n) device.set_input(n, inputs[n]);
    const std::vector<LayerCost>& layers = device.run();
    std::vector<uint64_t> numbers = numbers_of(std::exchange(commands_, {}));
    for (const LayerCost& layer : layers) numbers.insert(numbers.end(), {layer.start, layer.end, layer.share()});
    for (size_t n = 0; n < device.program().outputs.size(); ++n) {
      numbers.insert(numbers.end(), device.output(n).begin(), device.output(n).end());
    }
    return numbers;
  }

  Device device;

 private:
  static Installation installed(const std::filesystem::path& file, const PlatformChoice& choice) {
    Program program = load_program(read_file(file));
    Platform platform = platform_for(choice, program.npu);
    return install(std::move(program), std::move(platform), {});
  }

  void command_done(const FinishedCommand& /*command*/, const Cost& cost) override { commands_.push_back(cost); }

  std::vector<Cost> commands_;
};

std::vector<Bytes> inputs_in(const std::filesystem::path& folder) {
  std::vector<Bytes> inputs;
  while (exists(folder / fmt::format("input-{}.bin", inputs.size()))) {
    inputs.push_back(read_file(folder / fmt::format("input-{}.bin", inputs.size())));
  }
  return inputs;
}

/// Runs the inferences on both devices, and returns how many jobs reused timing.
uint64_t compare_with_fresh(const std::filesystem::path& file, const PlatformChoice& choice,
                            const std::vector<std::vector<Bytes>>& inferences) {
  TimedDevice fresh(file, choice, true), reusing(file, choice, false);
  for (size_t n = 0; n < inferences.size(); ++n) {
    EXPECT_EQ(reusing.infer(inferences[n]), fresh.infer(inferences[n])) << file << ", inference " << n;
  }
  EXPECT_EQ(fresh.device.reused_timings(), 0);
  return reusing.device.reused_timings();
}

const std::filesystem::path kCompiledNetworks = NPUEMU_SOURCE_DIR "/tests/fixtures/networks";
/// With no pulse, every job meets the same adapters.
const PlatformChoice kSteady{.overrides = {"sram.pulse_on_cycles=0", "sram.pulse_off_cycles=0", "sram.bandwidth_cap=0",
                                           "ext.pulse_on_cycles=0", "ext.pulse_off_cycles=0", "ext.bandwidth_cap=0"}};

// Shuffling an input keeps its indices valid, and changes what indexed DMAs read.
TEST(ReusedTiming, IsThatOfFreshTimingOnNewInputs) {
  std::mt19937 random(1);
  for (const char* name : {"classifier-int8/ethos-u55-128.tflite", "classifier-int8/ethos-u65-512.separate.tflite",
                           "classifier-int8/ethos-u85-2048.cop2.tflite", "cpu-between-int8/ethos-u55-128.tflite",
                           "indexing-int8/ethos-u85-256.tflite", "tosa-scatter/ethos-u85-256.npz"}) {
    const std::filesystem::path file = kCompiledNetworks / name;
    std::vector<std::vector<Bytes>> inferences(3, inputs_in(file.parent_path()));
    for (size_t n = 1; n < inferences.size(); ++n) {
      for (Bytes& input : inferences[n])
        std::ranges::shuffle(std::span(reinterpret_cast<uint32_t*>(input.data()), input.size() / 4), random);
    }
    while (inferences.size() < 8) inferences.push_back(inferences[random() % 3]);
    compare_with_fresh(file, {}, inferences);
    EXPECT_GE(compare_with_fresh(file, kSteady, inferences), 4) << name;
  }
}

TEST(ReusedTiming, FollowsTheBranchThatTheDataTakes) {
  const std::vector<Bytes> taken = inputs_in(kCompiledNetworks / "tosa-branch-taken");
  std::vector<Bytes> not_taken = taken;
  std::ranges::fill(not_taken.front(), 0);
  EXPECT_EQ(compare_with_fresh(kCompiledNetworks / "tosa-branch-taken/ethos-u85-256.npz", kSteady,
                               {taken, not_taken, not_taken, taken}),
            2);
}

TEST(ReusedTiming, BeginsWithTheSecondInferenceOfALongNetwork) {
  const std::filesystem::path file = kCompiledNetworks / "classifier-int8/ethos-u55-128.tflite";
  const std::vector<Bytes> inputs = inputs_in(file.parent_path());
  EXPECT_EQ(compare_with_fresh(file, {.overrides = {"ext.read_latency_cycles=50000"}}, {inputs, inputs}), 1);
}

}  // namespace
}  // namespace npuemu
