// What each of these programs needs of the STM32N6.
#pragma once

#define STACK_TOP 0x30020000
#include "../../guest/start.h"

#define BYTE(address) (*(volatile uint8_t*)(address))
#define RCC(offset) REGISTER(0x56028000 + (offset))
#define RCC_SET(offset) RCC(0x800 + (offset))
#define RCC_CLEAR(offset) RCC(0x1000 + (offset))
#define CYCLES REGISTER(0xe0001004)
#define NPU(unit, offset) REGISTER(0x580e0000 + 0x1000 * (unit) + (offset))
#define XSPI2(offset) REGISTER(0x5802a000 + (offset))

enum { kAhb5Resets = 0x220, kMemories = 0x24c, kAhb1 = 0x250, kAhb2 = 0x254, kAhb3 = 0x258, kAhb4 = 0x25c };
enum { kAhb5 = 0x260, kApb1 = 0x264, kApb2 = 0x26c, kApb4 = 0x274, kApb5 = 0x27c };

static int word_count;
static char** all_words;

static inline int wants(const char* wish) {
  for (int n = 1; n < word_count; ++n) {
    if (starts_with(all_words[n], wish) && starts_with(wish, all_words[n])) return 1;
  }
  return 0;
}

/// Also gives every interrupt a vector, and starts the cycle counter.
static inline void begin(int count, char** words) {
  static __attribute__((aligned(1024))) void (*table[256])(void);
  word_count = count, all_words = words;
  for (int n = 0; n < 256; ++n) table[n] = handler;
  REGISTER(0xe000ed08) = (uint32_t)table;
  REGISTER(0xe0001000) = 1;
}

static inline void enable_interrupt(int line) { REGISTER(0xe000e100 + line / 32 * 4) = 1 << line % 32; }
static inline void disable_interrupt(int line) { REGISTER(0xe000e180 + line / 32 * 4) = 1 << line % 32; }

static volatile uint32_t last_interrupt;

#ifndef OWN_HANDLER
/// Notes an interrupt and disables it. A fault ends the program with the status 9.
static void on_exception(uint32_t number, uint32_t* frame, uint32_t return_code) {
  if (number < 16) HOST(kExit, 0x20026, 9);
  disable_interrupt(last_interrupt = number - 16);
}
#endif

static inline uint32_t await_interrupt(int line) {
  last_interrupt = 0;
  __asm volatile("cpsid i");
  enable_interrupt(line);
  __asm volatile("wfi\n cpsie i\n isb" ::: "memory");
  return last_interrupt;
}

/// Gives a master of the RIF what the CPU has. The other two are the place of its own bit in RISC_SECCFGR.
static inline void trust(int master, int word, int bit) {
  REGISTER(0x54024c10 + 4 * master) = 0x310;
  REGISTER(0x54024010 + 4 * word) |= 1 << bit;
}

static inline void map_flash(void) {
  RCC_SET(kAhb5) = 1 << 12;
  XSPI2(8) = 26 << 16;
  XSPI2(0) = 0x30000001;
}

/// The CPU gets 64 MHz / 2 * 25 / `cpu_divider`, and the NPU a half of the PLL's 800 MHz.
static inline void start_pll(uint32_t cpu_divider) {
  RCC(0x80) = 2 << 20 | 25 << 8;
  RCC_SET(0) = 1 << 8;
  while (!(RCC(4) & 1 << 8)) continue;
  RCC(0xc4) = (cpu_divider - 1) << 16;
  RCC(0xc8) = 3 << 16;
  RCC(0xd8) = RCC(0xec) = 1 << 16;
  RCC_SET(0x240) = 0x423;
  RCC(0x20) = 0x03030000;
  while (RCC(0x20) != 0x33330000) continue;
}
