#include "emulator/api/drop_in/host_ethos_u.h"
#include "pmu_ethosu.h"

using namespace npuemu;
using namespace npuemu::api::drop_in;
namespace reg = npuemu::ethos_u::reg;

namespace {

constexpr uint32_t kPmuEnable = 1, kResetEvents = 2, kResetCycles = 4;
constexpr uint32_t kEventMask = 0x3ff;
constexpr int kStopEventShift = 16;

template <typename Work>
uint64_t on_pmu(ethosu_driver* driver, const Work& work) {
  return or_else<uint64_t>(0, "ETHOSU_PMU", [&] {
    HostEthosU& npu = HostEthosU::of(driver);
    const std::lock_guard lock(npu.mutex);
    return work(npu);
  });
}

/// `counter` chooses from a row of registers.
uint32_t offset_of(const HostEthosU& npu, uint32_t first, uint32_t counter) {
  if (counter >= npu.event_counters()) {
    fail(Status::bad_input, "there is no counter {}; this NPU has {}", counter, npu.event_counters());
  }
  return first + 4 * counter;
}

uint32_t pmu_read(ethosu_driver* driver, uint32_t offset, uint32_t counter = 0) {
  return on_pmu(driver, [=](HostEthosU& npu) { return npu.read_pmu(offset_of(npu, offset, counter)); });
}

void pmu_write(ethosu_driver* driver, uint32_t offset, uint32_t value, uint32_t counter = 0) {
  on_pmu(driver, [=](HostEthosU& npu) {
    npu.write_pmu(offset_of(npu, offset, counter), value);
    return 0;
  });
}

void pmu_change(ethosu_driver* driver, uint32_t offset, uint32_t mask, uint32_t value) {
  pmu_write(driver, offset, (pmu_read(driver, offset) & ~mask) | (value & mask));
}

}  // namespace

void ETHOSU_PMU_Enable(ethosu_driver* drv) {
  if (ethosu_request_power(drv) == 0) pmu_write(drv, reg::kPmuControl, kPmuEnable);
}

void ETHOSU_PMU_Disable(ethosu_driver* drv) {
  pmu_write(drv, reg::kPmuControl, 0);
  ethosu_release_power(drv);
}

void ETHOSU_PMU_Set_EVTYPER(ethosu_driver* drv, uint32_t counter, ethosu_pmu_event_type event) {
  pmu_write(drv, reg::kPmuEventType, event & kEventMask, counter);
}

ethosu_pmu_event_type ETHOSU_PMU_Get_EVTYPER(ethosu_driver* drv, uint32_t counter) {
  return static_cast<ethosu_pmu_event_type>(pmu_read(drv, reg::kPmuEventType, counter));
}

void ETHOSU_PMU_Set_EVCNTR(ethosu_driver* drv, uint32_t counter, uint32_t value) {
  pmu_write(drv, reg::kPmuEventCount, value, counter);
}

uint32_t ETHOSU_PMU_Get_EVCNTR(ethosu_driver* drv, uint32_t counter) {
  return pmu_read(drv, reg::kPmuEventCount, counter);
}

void ETHOSU_PMU_EVCNTR_ALL_Reset(ethosu_driver* drv) { pmu_change(drv, reg::kPmuControl, kResetEvents, kResetEvents); }

void ETHOSU_PMU_Set_CCNTR(ethosu_driver* drv, uint64_t value) {
  pmu_write(drv, reg::kPmuCycles, static_cast<uint32_t>(value));
  pmu_write(drv, reg::kPmuCycles + 4, value >> 32);
}

uint64_t ETHOSU_PMU_Get_CCNTR(ethosu_driver* drv) {
  return on_pmu(drv, [](HostEthosU& npu) {
    return uint64_t{npu.read_pmu(reg::kPmuCycles + 4)} << 32 | npu.read_pmu(reg::kPmuCycles);
  });
}

void ETHOSU_PMU_CYCCNT_Reset(ethosu_driver* drv) { pmu_change(drv, reg::kPmuControl, kResetCycles, kResetCycles); }

void ETHOSU_PMU_PMCCNTR_CFG_Set_Start_Event(ethosu_driver* drv, ethosu_pmu_event_type event) {
  pmu_change(drv, reg::kPmuCyclesConfig, kEventMask, event);
}

void ETHOSU_PMU_PMCCNTR_CFG_Set_Stop_Event(ethosu_driver* drv, ethosu_pmu_event_type event) {
  pmu_change(drv, reg::kPmuCyclesConfig, kEventMask << kStopEventShift, event << kStopEventShift);
}

void ETHOSU_PMU_CNTR_Enable(ethosu_driver* drv, uint32_t mask) { pmu_write(drv, reg::kPmuEnableSet, mask); }

void ETHOSU_PMU_CNTR_Disable(ethosu_driver* drv, uint32_t mask) { pmu_write(drv, reg::kPmuEnableClear, mask); }

uint32_t ETHOSU_PMU_CNTR_Status(ethosu_driver* drv) { return pmu_read(drv, reg::kPmuEnableSet); }

void ETHOSU_PMU_CNTR_Increment(ethosu_driver* drv, uint32_t mask) {
  if ((mask & ETHOSU_PMU_CCNT_Msk) != 0) ETHOSU_PMU_Set_CCNTR(drv, ETHOSU_PMU_Get_CCNTR(drv) + 1);
  const uint64_t counters = on_pmu(drv, std::mem_fn(&HostEthosU::event_counters));
  for (uint32_t n = 0; n < counters; ++n) {
    if ((mask >> n & 1) != 0) ETHOSU_PMU_Set_EVCNTR(drv, n, ETHOSU_PMU_Get_EVCNTR(drv, n) + 1);
  }
}

uint32_t ETHOSU_PMU_Get_CNTR_OVS(ethosu_driver* drv) { return pmu_read(drv, reg::kPmuOverflowSet); }

void ETHOSU_PMU_Set_CNTR_OVS(ethosu_driver* drv, uint32_t mask) { pmu_write(drv, reg::kPmuOverflowClear, mask); }

void ETHOSU_PMU_Set_CNTR_IRQ_Enable(ethosu_driver* drv, uint32_t mask) { pmu_write(drv, reg::kPmuInterruptSet, mask); }

void ETHOSU_PMU_Set_CNTR_IRQ_Disable(ethosu_driver* drv, uint32_t mask) {
  pmu_write(drv, reg::kPmuInterruptClear, mask);
}

uint32_t ETHOSU_PMU_Get_IRQ_Enable(ethosu_driver* drv) { return pmu_read(drv, reg::kPmuInterruptSet); }

uint32_t ETHOSU_PMU_Get_QREAD(ethosu_driver* drv) {
  return on_pmu(drv, [](HostEthosU& npu) { return npu.read(reg::kQueueRead); });
}

uint32_t ETHOSU_PMU_Get_STATUS(ethosu_driver* drv) {
  return on_pmu(drv, [](HostEthosU& npu) { return npu.read(reg::kStatus); });
}
