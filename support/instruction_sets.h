#pragma once

namespace npuemu {

/// What a host has beyond its architecture's baseline.
struct InstructionSets {
  bool sse4 = false;
  bool avx2 = false;  ///< With BMI2 and FMA.
  bool avx_vnni = false;
  bool avx512 = false;  ///< F, CD, VL, DQ and BW.
  bool avx512_vnni = false;
  bool neon_dot = false;
};

const InstructionSets& host_instruction_sets();

#ifdef __x86_64__
template <typename Loop>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] void run_with_avx2(const Loop& loop) {
  loop();
}
#endif

/// Runs a plain integer loop, which is compiled a second time for AVX2: x86-64's baseline has no 32-bit multiplication,
/// minimum or byte shuffle to vectorise it with.
template <typename Loop>
void vectorised(const Loop& loop) {
#ifdef __x86_64__
  if (host_instruction_sets().avx2) return run_with_avx2(loop);
#endif
  loop();
}

}  // namespace npuemu
