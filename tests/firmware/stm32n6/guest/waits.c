// Waits for the interrupt that its command line names, in the way that it names.

#define OWN_HANDLER
#include "chip.h"

#define TIM2(offset) REGISTER(0x50000000 + (offset))

static volatile uint32_t ticks, is_done;

static void on_exception(uint32_t number, uint32_t* frame, uint32_t return_code) {
  if (number == 15) {
    is_done = ++ticks == 700 && wants("delay");
  } else {
    is_done = 1, disable_interrupt(number - 16);
  }
}

static void start_timer(void) {
  RCC_SET(kApb1) = 1, enable_interrupt(116);
  TIM2(0x28) = 63999, TIM2(0x2c) = 70000, TIM2(0x14) = 1, TIM2(0x10) = 0, REGISTER(0xe000e28c) = UINT32_MAX,
  TIM2(0xc) = 1;
  TIM2(0) = !wants("not_started");
}

static int main(int count, char** words) {
  begin(count, words);
  if (wants("ticking")) REGISTER(0xe000e014) = 6400000 - 1, REGISTER(0xe000e010) = 7;
  if (wants("spi")) enable_interrupt(157), REGISTER(0x52005010) = 1;
  if (wants("button")) enable_interrupt(33), REGISTER(0x56025080) = 1 << 13;
  if (wants("no_device")) enable_interrupt(230);
  if (wants("timer")) start_timer();
  if (wants("sleeping")) {
    while (!is_done) __asm volatile("wfi");
  }
  while (!is_done) continue;
  show("ticks", ticks);
  return 0;
}
