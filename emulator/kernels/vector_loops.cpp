#include "emulator/kernels/vector_loops.h"

#include <array>
#include <cstring>
#include <utility>

#include "support/bytes.h"

// Only the targets that the property tests have run on, whichever others a release of Highway knows. The loops keep
// vectors in arrays, which SVE's and RVV's cannot be in.
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_EMU128 | HWY_SCALAR))
#elif defined(__aarch64__)
#define HWY_COMPILE_ONLY_STATIC
#define TOOLCHAIN_MISS_SYS_AUXV_H  // Or Highway would compile for the AES instructions, which not every Arm host has.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#else
#define HWY_COMPILE_ONLY_SCALAR
#endif
#define HWY_IS_DEBUG_BUILD 0  // Its assertions would need Highway's library; see vector_loops_for.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/kernels/vector_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

// These have no guards, since each target needs its own copy, and each builds on those before it.
// clang-format off
#include "emulator/kernels/loops/instructions-inl.h"
#include "emulator/kernels/loops/lanes-inl.h"
#include "emulator/kernels/loops/multiply-inl.h"
#include "emulator/kernels/loops/strips-inl.h"
#include "emulator/kernels/loops/bricks-inl.h"
#if HWY_TARGET == HWY_AVX3
#include "emulator/kernels/loops/fused-inl.h"
#endif
// clang-format on

namespace npuemu::kernels::HWY_NAMESPACE {
namespace {

VectorLoops with_pairs(std::string_view name) {
  return {.name = name,
          .load = load,
          .store = store,
          .multiply_pairs = multiply<PairSums>,
          .multiply_depthwise = multiply_depthwise,
          .pool = pool,
          .combine = combine,
          .requantise = requantise,
          .copy_pixels = copy_pixels,
          .split_inputs = split_inputs,
          .split_weights = split_weights,
          .slide = slide<PairSums>,
          .scale_to_bytes = scale_to_bytes,
          .look_up = look_up};
}

#ifdef NPUEMU_HAS_QUADS
VectorLoops with_quads(std::string_view name) {
  VectorLoops loops = with_pairs(name);
  loops.multiply_quads = multiply<QuadSums>;
  loops.slide = slide<QuadSums>;
#if HWY_TARGET == HWY_AVX3
  loops.multiply_to_bytes = multiply_to_bytes;
  loops.sweep_to_bytes = sweep_to_bytes;
#endif
  loops.signed_inputs = QuadSums::kSignedInputs;
  return loops;
}
#endif

}  // namespace
}  // namespace npuemu::kernels::HWY_NAMESPACE

#endif
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npuemu::kernels {

// Highway's own dispatcher is in its shared library, which spends 5 ms calibrating a timer whenever it is loaded.
std::vector<VectorLoops> vector_loops_for([[maybe_unused]] const InstructionSets& sets) {
  std::vector<VectorLoops> found;
#ifdef __x86_64__
  // Highway leaves out the targets below what the compiler's flags already require.
#if HWY_TARGETS & HWY_AVX3
  if (sets.avx512_vnni) found.push_back(N_AVX3::with_quads("AVX512-VNNI"));
#endif
#if HWY_TARGETS & HWY_AVX2
  if (sets.avx_vnni) found.push_back(N_AVX2::with_quads("AVX-VNNI"));
#endif
#if HWY_TARGETS & HWY_AVX3
  if (sets.avx512) found.push_back(N_AVX3::with_pairs("AVX512"));
#endif
#if HWY_TARGETS & HWY_AVX2
  if (sets.avx2) found.push_back(N_AVX2::with_pairs("AVX2"));
#endif
#if HWY_TARGETS & HWY_SSE4
  if (sets.sse4) found.push_back(N_SSE4::with_pairs("SSE4"));
#endif
#elif defined(__aarch64__)
  if (sets.neon_dot) found.push_back(HWY_STATIC_DISPATCH(with_quads)("NEON-dot"));
  found.push_back(HWY_STATIC_DISPATCH(with_pairs)("NEON"));
#endif
  return found;
}

}  // namespace npuemu::kernels
#endif
