// Runs the kernels' properties on an emulated host. It passes only if the host's fastest target is the one named.

#include <cstdio>
#include <cstdlib>

#include "tests/emulator/kernels/properties.h"

int main(int argc, char** argv) {
  using namespace npuemu::kernels;
  if (argc != 3) return std::puts("usage: properties FASTEST_TARGET PERCENT_OF_CASES"), 2;
  std::vector<Simd> targets = Simd::supported();
  // An x86 host runs the narrower ones itself.
  std::erase_if(targets, [](const Simd& simd) {
    return simd.name() == "AVX2" || simd.name() == "SSE4" || simd.name() == "plain";
  });
  std::string names;
  for (const Simd& simd : targets) names.append(" ").append(simd.name());
  bool passed = !targets.empty() && targets[0].name() == argv[1];
  for (const Property& property : properties()) {
    const std::string failure = property.failure(targets, std::atoi(argv[2]));
    if (!failure.empty()) std::printf("%s: %s\n", property.name, failure.c_str());
    passed = passed && failure.empty();
  }
  std::printf("%s: %zu properties on%s\n", passed ? "passed" : "FAILED", properties().size(), names.c_str());
  return passed ? 0 : 1;
}
