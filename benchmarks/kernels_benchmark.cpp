#include <benchmark/benchmark.h>

#include <string>

#include "emulator/kernels/byte_convolution.h"
#include "isa/weights/standard_decoder.h"
#include "support/files.h"

// Each kernel on each instruction set of the host, beside its plain version. The inputs are all zero.

namespace npuemu::kernels {
namespace {

/// One strip from the middle of MobileNetV2.
constexpr Extent kOutput{4, 15, 96};
constexpr Window kWindow3x3{{.extent = 3}, {.extent = 3}};

Tensor<int16_t> input_for(const Window& window, int32_t depth) {
  Tensor<int16_t> input;
  input.reshape({window.y.inputs(kOutput.height), window.x.inputs(kOutput.width), depth});
  return input;
}

/// Reports `items` for each output value: multiplications for a convolution, and otherwise 1.
template <typename Kernel>
void measure(benchmark::State& state, int64_t items, Kernel&& kernel) {
  Strip<int32_t> strip;
  strip.cover({kOutput, 0, kOutput.area()});
  for ([[maybe_unused]] const auto iteration : state) {
    kernel(strip);
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * kOutput.volume() * items);
}

void convolve(benchmark::State& state, const Simd& simd) {
  const Tensor input = input_for({}, 384);
  const Filter filter(kOutput.depth, 1, 384);
  measure(state, filter.inputs(), [&](auto& sums) { simd.convolve(input, {}, filter, sums); });
}

void depthwise(benchmark::State& state, const Simd& simd) {
  const Tensor input = input_for(kWindow3x3, kOutput.depth);
  const Filter filter(kOutput.depth, kWindow3x3.taps(), 1);
  measure(state, kWindow3x3.taps(), [&](auto& sums) { simd.convolve_depthwise(input, kWindow3x3, filter, sums); });
}

/// From bricks in memory to bricks in memory, with requantisation.
void measure_bytes(benchmark::State& state, const Simd& simd, const Window& window, int32_t inputs, bool depthwise) {
  const auto bricks = [](Extent size, Bytes& memory) {
    memory.resize(size.volume());
    return ByteMap{size, {memory.data()}, size.height, size.width * size.depth, kGroup, size.width * kGroup};
  };
  Bytes from, to;
  const ByteMap map = bricks({window.y.inputs(kOutput.height), window.x.inputs(kOutput.width), inputs}, from);
  const ByteInput input{map, true, -128, from.data() + from.size()};
  const Requantiser scales(std::vector<ChannelScale>(kOutput.depth, {1000, {1500000000, 38}}));
  const ByteOutput output{bricks(kOutput, to), scales, {-128, -128, 127}};
  ByteFilter filter(kOutput.depth, window.x.taps(), depthwise ? window.y.taps() : inputs);
  filter.add_up();
  ByteConvolver convolver(simd);
  if (!convolver.takes(window, depthwise)) return state.SkipWithError("this target has no such kernel");
  measure(state, depthwise ? window.taps() : inputs, [&](auto&) {
    depthwise ? convolver.convolve_depthwise(input, window, filter, output)
              : convolver.convolve(input, window, filter, output);
  });
}

void convolve_bytes(benchmark::State& state, const Simd& simd) { measure_bytes(state, simd, {}, 384, false); }
void depthwise_bytes(benchmark::State& state, const Simd& simd) {
  measure_bytes(state, simd, kWindow3x3, kOutput.depth, true);
}

void pool(benchmark::State& state, const Simd& simd) {
  const Tensor input = input_for(kWindow3x3, kOutput.depth);
  measure(state, 1, [&](auto& results) { simd.pool(input, kWindow3x3, Reduction::max, results); });
}

void add(benchmark::State& state, const Simd& simd) {
  const Tensor input = input_for({}, kOutput.depth);
  const Elementwise operation{Arithmetic::add, {1500000000, 12, 20}, {1 << 19}};
  measure(state, 1, [&](auto& results) { simd.combine(input, input, operation, results); });
}

void requantise(benchmark::State& state, const Simd& simd) {
  const Requantiser scales(std::vector<ChannelScale>(kOutput.depth, {1000, {1500000000, 38}}));
  measure(state, 1, [&](auto& sums) { simd.requantise(scales, {-128, -128, 127}, sums); });
}

void decode_weights(benchmark::State& state, const std::string& name) {
  const std::string path = "tests/fixtures/weights/" + name + ".stream";
  if (!std::filesystem::exists(path)) return state.SkipWithError("run this from the project's top folder");
  const Bytes stream = read_file(path);
  std::vector<int16_t> weights;
  for ([[maybe_unused]] const auto iteration : state) {
    weights.clear();
    for (ethos_u::StandardWeightDecoder decoder(stream); decoder.decode_slice(weights);) {
    }
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(weights));
}

BENCHMARK_CAPTURE(decode_weights, dense, "bell");
BENCHMARK_CAPTURE(decode_weights, pruned, "pruned");

void register_on_each_target(const std::string& name, void (*kernel)(benchmark::State&, const Simd&)) {
  for (const Simd& simd : Simd::supported()) {
    benchmark::RegisterBenchmark((name + "/").append(simd.name()).c_str(), kernel, simd);
  }
}

}  // namespace
}  // namespace npuemu::kernels

int main(int argc, char** argv) {
  using namespace npuemu::kernels;
  register_on_each_target("convolve_bytes", convolve_bytes);
  register_on_each_target("depthwise_bytes", depthwise_bytes);
  register_on_each_target("convolve", convolve);
  register_on_each_target("depthwise", depthwise);
  register_on_each_target("pool", pool);
  register_on_each_target("add", add);
  register_on_each_target("requantise", requantise);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
}
