#include "support/instruction_sets.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace npuemu {
namespace {

InstructionSets find_instruction_sets() {
  InstructionSets sets;
#if defined(__x86_64__)
  __builtin_cpu_init();
  sets.sse4 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("aes");
  sets.avx2 = sets.sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
              __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
  sets.avx512 = sets.avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw");
  sets.avx512_vnni = sets.avx512 && __builtin_cpu_supports("avx512vnni");
  // Clang 14's builtin does not know AVX-VNNI.
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  sets.avx_vnni = sets.avx2 && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) != 0 && (eax & 1 << 4) != 0;
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
  sets.neon_dot = true;
#elif defined(__aarch64__) && defined(__linux__)
  sets.neon_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#endif
  return sets;
}

}  // namespace

const InstructionSets& host_instruction_sets() {
  static const InstructionSets sets = find_instruction_sets();
  return sets;
}

}  // namespace npuemu
