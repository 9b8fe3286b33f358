/* Firmware for an STM32N6 that wakes its NPU, and says on the serial port whether that answers. */

#include "start.h"

#define RCC_APB2ENSR REGISTER(0x56028a6c)
#define RCC_AHB5ENSR REGISTER(0x56028a60)
#define USART1_CR1 REGISTER(0x52001000)
#define USART1_TDR REGISTER(0x52001028)
#define NPU_STREAM_ENGINE_VERSION REGISTER(0x580e5004)

static void print(const char* text) {
  while (*text) USART1_TDR = *text++;
}

int main(void) {
  RCC_APB2ENSR = 1U << 4; /* USART1EN */
  USART1_CR1 = 0x9;       /* enabled, and sending */
#ifndef FORGET_CLOCK
  RCC_AHB5ENSR = 1U << 31; /* NPUEN */
#endif
  print(NPU_STREAM_ENGINE_VERSION != 0 ? "The NPU answers\n" : "The NPU is silent\n");
  return 0;
}
