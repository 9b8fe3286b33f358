/* The least that a Cortex-M55 needs to start a program and to end it. */
#ifndef START_H
#define START_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t*)(address))

int main(void);

/* Semihosting hands the status to the host, where it is npuemu's. */
static void leave(int status) {
  const uint32_t application_exit[] = {0x20026, (uint32_t)status};
  __asm volatile("mov r1, %0\n movs r0, #0x20\n bkpt 0xab" ::"r"(application_exit) : "r0", "r1", "memory");
}

void reset(void) { leave(main()); }

static void on_fault(void) {
  for (;;) continue;
}

extern char stack_top[];

__attribute__((section(".vectors"), used)) static const struct {
  void* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, on_fault, on_fault}};

#endif
