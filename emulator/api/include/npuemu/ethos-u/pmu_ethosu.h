/* The performance monitor's calls of Arm's Ethos-U core driver. docs/timing.md says which events count. */
#ifndef NPUEMU_PMU_ETHOSU_H
#define NPUEMU_PMU_ETHOSU_H

#include "ethosu_driver.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#ifdef ETHOSU85
#define ETHOSU_PMU_NCOUNTERS 8
#else
#define ETHOSU_PMU_NCOUNTERS 4
#endif

#define ETHOSU_PMU_CNT1_Msk 0x01UL
#define ETHOSU_PMU_CNT2_Msk 0x02UL
#define ETHOSU_PMU_CNT3_Msk 0x04UL
#define ETHOSU_PMU_CNT4_Msk 0x08UL
#define ETHOSU_PMU_CNT5_Msk 0x10UL
#define ETHOSU_PMU_CNT6_Msk 0x20UL
#define ETHOSU_PMU_CNT7_Msk 0x40UL
#define ETHOSU_PMU_CNT8_Msk 0x80UL
#define ETHOSU_PMU_CCNT_Msk 0x80000000UL

/* clang-format off */
#define NPUEMU_PMU_PORT(port, first) \
  ETHOSU_PMU_##port##_RD_TRANS_ACCEPTED = (first), ETHOSU_PMU_##port##_RD_TRANS_COMPLETED, \
  ETHOSU_PMU_##port##_RD_DATA_BEAT_RECEIVED, ETHOSU_PMU_##port##_RD_TRAN_REQ_STALLED, \
  ETHOSU_PMU_##port##_WR_TRANS_ACCEPTED, ETHOSU_PMU_##port##_WR_TRANS_COMPLETED_M, \
  ETHOSU_PMU_##port##_WR_TRANS_COMPLETED_S, ETHOSU_PMU_##port##_WR_DATA_BEAT_WRITTEN, \
  ETHOSU_PMU_##port##_WR_TRAN_REQ_STALLED, ETHOSU_PMU_##port##_WR_DATA_BEAT_STALLED, \
  ETHOSU_PMU_##port##_ENABLED_CYCLES = (first) + 0xc, \
  ETHOSU_PMU_##port##_RD_STALL_LIMIT = (first) + 0xe, ETHOSU_PMU_##port##_WR_STALL_LIMIT
#define NPUEMU_PMU_FOUR(name, first) \
  ETHOSU_PMU_##name##0 = (first), ETHOSU_PMU_##name##1, ETHOSU_PMU_##name##2, ETHOSU_PMU_##name##3

/** The events of all three generations. Each value is the event's number in the hardware. */
enum ethosu_pmu_event_type {
  ETHOSU_PMU_NO_EVENT = 0,
  ETHOSU_PMU_CYCLE = 0x11,
  ETHOSU_PMU_NPU_IDLE = 0x20, ETHOSU_PMU_CC_STALLED_ON_BLOCKDEP, ETHOSU_PMU_CC_STALLED_ON_SHRAM_RECONFIG,
  ETHOSU_PMU_NPU_ACTIVE,
  ETHOSU_PMU_MAC_ACTIVE = 0x30, ETHOSU_PMU_MAC_ACTIVE_8BIT, ETHOSU_PMU_MAC_ACTIVE_16BIT, ETHOSU_PMU_MAC_DPU_ACTIVE,
  ETHOSU_PMU_MAC_STALLED_BY_WD_ACC, ETHOSU_PMU_MAC_STALLED_BY_WD, ETHOSU_PMU_MAC_STALLED_BY_ACC,
  ETHOSU_PMU_MAC_STALLED_BY_IB, ETHOSU_PMU_MAC_ACTIVE_32BIT, ETHOSU_PMU_MAC_STALLED_BY_INT_W,
  ETHOSU_PMU_MAC_STALLED_BY_INT_ACC,
  ETHOSU_PMU_AO_ACTIVE = 0x40, ETHOSU_PMU_AO_ACTIVE_8BIT, ETHOSU_PMU_AO_ACTIVE_16BIT, ETHOSU_PMU_AO_STALLED_BY_OFMP_OB,
  ETHOSU_PMU_AO_STALLED_BY_OFMP, ETHOSU_PMU_AO_STALLED_BY_OB, ETHOSU_PMU_AO_STALLED_BY_ACC_IB,
  ETHOSU_PMU_AO_STALLED_BY_ACC, ETHOSU_PMU_AO_STALLED_BY_IB,
  ETHOSU_PMU_WD_ACTIVE = 0x50, ETHOSU_PMU_WD_STALLED, ETHOSU_PMU_WD_STALLED_BY_WS, ETHOSU_PMU_WD_STALLED_BY_WD_BUF,
  ETHOSU_PMU_WD_PARSE_ACTIVE, ETHOSU_PMU_WD_PARSE_STALLED, ETHOSU_PMU_WD_PARSE_STALLED_IN,
  ETHOSU_PMU_WD_PARSE_STALLED_OUT, ETHOSU_PMU_WD_TRANS_WS, ETHOSU_PMU_WD_TRANS_WB, ETHOSU_PMU_WD_TRANS_DW0,
  ETHOSU_PMU_WD_TRANS_DW1,
  ETHOSU_PMU_AXI_LATENCY_ANY = 0xa0, ETHOSU_PMU_AXI_LATENCY_32, ETHOSU_PMU_AXI_LATENCY_64, ETHOSU_PMU_AXI_LATENCY_128,
  ETHOSU_PMU_AXI_LATENCY_256, ETHOSU_PMU_AXI_LATENCY_512, ETHOSU_PMU_AXI_LATENCY_1024,
  ETHOSU_PMU_ECC_DMA = 0xb0, ETHOSU_PMU_ECC_SB0, ETHOSU_PMU_ECC_SB1 = 0x1b1,
  NPUEMU_PMU_PORT(AXI0, 0x80), NPUEMU_PMU_PORT(AXI1, 0x180),

  /* Ethos-U85's names. */
  ETHOSU_PMU_MAC_STALLED_BY_W_OR_ACC = 0x34, ETHOSU_PMU_MAC_STALLED_BY_W,
  ETHOSU_PMU_AO_STALLED_BY_BS_OR_OB = 0x43, ETHOSU_PMU_AO_STALLED_BY_BS,
  ETHOSU_PMU_AO_STALLED_BY_AB_OR_CB = 0x46, ETHOSU_PMU_AO_STALLED_BY_AB, ETHOSU_PMU_AO_STALLED_BY_CB,
  ETHOSU_PMU_WD_STALLED_BY_WS_FC = 0x54, ETHOSU_PMU_WD_STALLED_BY_WS_TC,
  ETHOSU_PMU_WD_TRANS_WBLK = 0x59, ETHOSU_PMU_WD_TRANS_WS_FC, ETHOSU_PMU_WD_TRANS_WS_TC,
  NPUEMU_PMU_FOUR(WD_STALLED_BY_WS_SC, 0x60), NPUEMU_PMU_FOUR(WD_PARSE_ACTIVE_SC, 0x64),
  NPUEMU_PMU_FOUR(WD_PARSE_STALL_SC, 0x68), NPUEMU_PMU_FOUR(WD_PARSE_STALL_IN_SC, 0x6c),
  NPUEMU_PMU_FOUR(WD_PARSE_STALL_OUT_SC, 0x70), NPUEMU_PMU_FOUR(WD_TRANS_WS_SC, 0x74), NPUEMU_PMU_FOUR(WD_TRANS_WB, 0x78),
  ETHOSU_PMU_ECC_MAC_IB = 0xb1, ETHOSU_PMU_ECC_MAC_AB, ETHOSU_PMU_ECC_AO_CB, ETHOSU_PMU_ECC_AO_OB, ETHOSU_PMU_ECC_AO_LUT,
  NPUEMU_PMU_PORT(SRAM, 0x80), NPUEMU_PMU_PORT(EXT, 0x180),
  NPUEMU_PMU_PORT(SRAM0, 0x200), NPUEMU_PMU_PORT(SRAM1, 0x210), NPUEMU_PMU_PORT(SRAM2, 0x220),
  NPUEMU_PMU_PORT(SRAM3, 0x230), NPUEMU_PMU_PORT(EXT0, 0x280), NPUEMU_PMU_PORT(EXT1, 0x290),

  ETHOSU_PMU_SENTINEL = 0x400
};
/* clang-format on */

static inline uint32_t ETHOSU_PMU_Get_NumEventCounters(void) { return ETHOSU_PMU_NCOUNTERS; }

/** It asks for power, which resets an NPU that had none, so set the counters up afterwards. */
void ETHOSU_PMU_Enable(struct ethosu_driver* drv);
void ETHOSU_PMU_Disable(struct ethosu_driver* drv);

void ETHOSU_PMU_Set_EVTYPER(struct ethosu_driver* drv, uint32_t counter, enum ethosu_pmu_event_type event);
enum ethosu_pmu_event_type ETHOSU_PMU_Get_EVTYPER(struct ethosu_driver* drv, uint32_t counter);
void ETHOSU_PMU_Set_EVCNTR(struct ethosu_driver* drv, uint32_t counter, uint32_t value);
uint32_t ETHOSU_PMU_Get_EVCNTR(struct ethosu_driver* drv, uint32_t counter);
void ETHOSU_PMU_EVCNTR_ALL_Reset(struct ethosu_driver* drv);

void ETHOSU_PMU_Set_CCNTR(struct ethosu_driver* drv, uint64_t value);
uint64_t ETHOSU_PMU_Get_CCNTR(struct ethosu_driver* drv);
void ETHOSU_PMU_CYCCNT_Reset(struct ethosu_driver* drv);
void ETHOSU_PMU_PMCCNTR_CFG_Set_Start_Event(struct ethosu_driver* drv, enum ethosu_pmu_event_type event);
void ETHOSU_PMU_PMCCNTR_CFG_Set_Stop_Event(struct ethosu_driver* drv, enum ethosu_pmu_event_type event);

/* A mask is made of the ETHOSU_PMU_*_Msk bits. */
void ETHOSU_PMU_CNTR_Enable(struct ethosu_driver* drv, uint32_t mask);
void ETHOSU_PMU_CNTR_Disable(struct ethosu_driver* drv, uint32_t mask);
uint32_t ETHOSU_PMU_CNTR_Status(struct ethosu_driver* drv);
void ETHOSU_PMU_CNTR_Increment(struct ethosu_driver* drv, uint32_t mask);
uint32_t ETHOSU_PMU_Get_CNTR_OVS(struct ethosu_driver* drv);
/** Despite its name, it clears these overflow flags. */
void ETHOSU_PMU_Set_CNTR_OVS(struct ethosu_driver* drv, uint32_t mask);
void ETHOSU_PMU_Set_CNTR_IRQ_Enable(struct ethosu_driver* drv, uint32_t mask);
void ETHOSU_PMU_Set_CNTR_IRQ_Disable(struct ethosu_driver* drv, uint32_t mask);
uint32_t ETHOSU_PMU_Get_IRQ_Enable(struct ethosu_driver* drv);

uint32_t ETHOSU_PMU_Get_QREAD(struct ethosu_driver* drv);
uint32_t ETHOSU_PMU_Get_STATUS(struct ethosu_driver* drv);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
