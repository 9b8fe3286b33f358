/* Code written for Arm's Ethos-U core driver, with nothing of npuemu in it. */

#include <ethosu_driver.h>
#include <pmu_ethosu.h>

#include "digits.h"

void ethosu_inference_begin(struct ethosu_driver* driver, void* cycles) {
  (void)cycles;
  ETHOSU_PMU_Enable(driver);
  ETHOSU_PMU_CNTR_Enable(driver, ETHOSU_PMU_CCNT_Msk);
}

void ethosu_inference_end(struct ethosu_driver* driver, void* cycles) {
  *(uint64_t*)cycles = ETHOSU_PMU_Get_CCNTR(driver);
  ETHOSU_PMU_Disable(driver);
}

int main(int argc, char** argv) {
  static _Alignas(16) uint8_t file[kFileBytes], arena[kArenaBytes];
  read_example(argc, argv, "digits_vela.tflite", file, sizeof file);
  read_example(argc, argv, "seven.bin", arena + kInputOffset, kInputBytes);

  uint64_t bases[] = {(uintptr_t)(file + kConstantsOffset), (uintptr_t)arena};
  const size_t sizes[] = {kConstantsBytes, kArenaBytes};
  uint64_t cycles = 0;
  struct ethosu_driver* driver = ethosu_reserve_driver();
  const int result = ethosu_invoke_v3(driver, file + kPayloadOffset, kPayloadBytes, bases, sizes, 2, &cycles);
  ethosu_release_driver(driver);
  if (result != 0) return 1;
  print_result(arena + kOutputOffset, cycles);
  return 0;
}
