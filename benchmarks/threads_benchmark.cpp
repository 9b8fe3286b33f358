// Inferences a second through the C API, with a device for each thread. The argument is a compiled network.

#include <benchmark/benchmark.h>

#include <cstdio>
#include <vector>

#include "npuemu/npuemu.h"

namespace {

void infer(benchmark::State& state, const char* path, uint32_t flags) {
  const npuemu_device_options options{.size = sizeof options, .flags = flags};
  npuemu_device* device = nullptr;
  npuemu_model* model = nullptr;
  if (npuemu_device_open(&options, &device) != NPUEMU_OK ||
      npuemu_model_from_file(device, path, nullptr, &model) != NPUEMU_OK) {
    state.SkipWithError(npuemu_last_error());
  }
  std::vector<std::vector<uint8_t>> zeros(npuemu_model_input_count(model));
  std::vector<npuemu_input> inputs;
  for (std::vector<uint8_t>& bytes : zeros) {
    bytes.resize(npuemu_model_input(model, inputs.size())->bytes);
    inputs.push_back({bytes.data(), bytes.size()});
  }
  const npuemu_request request{sizeof request, inputs.data(), inputs.size()};
  npuemu_run(model, &request, nullptr);  // decodes the weights
  while (state.KeepRunning()) {
    if (npuemu_run(model, &request, nullptr) != NPUEMU_OK) state.SkipWithError(npuemu_last_error());
  }
  state.SetItemsProcessed(state.iterations());
  npuemu_device_close(device);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) {
    std::fputs("Usage: threads_benchmark MODEL [--benchmark_OPTION]...\n", stderr);
    return 2;
  }
  benchmark::RegisterBenchmark("untimed", infer, argv[1], NPUEMU_UNTIMED)->ThreadRange(1, 2)->UseRealTime();
  benchmark::RegisterBenchmark("timed", infer, argv[1], 0)->ThreadRange(1, 2)->UseRealTime();
  benchmark::RunSpecifiedBenchmarks();
}
