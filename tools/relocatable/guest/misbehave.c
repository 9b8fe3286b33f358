#include "network.h"

// A test finds this in the file, and changes its last letter.
volatile char fault[] = "fault:-";

#define WORD(address) (*(volatile uint32_t*)(address))

static int recurse(int depth) {
  volatile int kept = depth;
  return fault[6] ? recurse(depth + 1) + kept : 0;
}

void misbehave(void) {
  if (open_epochs != 0) context.callbacks->report_assertion("misbehave.c", 0, "misbehave", "open_epochs == 0");
  switch (fault[6]) {
    case 'q':  // rightly: reads across the pool's end, and waits for an engine with a write between the reads
      (void)WORD(kSram + 510);
      start_tripling();
      while (WORD(0x580e8000) >> 31) WORD(0x580e9008) = 0;
      return end_tripling();
    case 'e':  // faults with an epoch open, unless the input is zeros
      if (WORD(kSram + kDoubledAt) == 0) return;
      ++open_epochs;
      return (void)WORD(0x12345678);
    case 'k':  // reads what the NPU wrote, and keeps it in the data cache
      return (void)WORD(kSram + kDoubledAt);
    case 'o':
      WORD(kSram + 512) = 0;
      return;
    case 'm':  // writes over its own loop
      for (int n = 0; n < 10000; ++n) {
        volatile uint16_t* here;
        __asm__ volatile("mov %0, pc" : "=r"(here));
        *here = *here;
      }
      return;
    case 'r':
      return (void)WORD(0x12345678);
    case 'w':
      WORD(context.file) = 0;
      return;
    case 'j':
      return ((void (*)(void))0x4001)();
    case 'l':
      while (fault[6]) continue;
      return;
    case 'c':
      for (volatile uint64_t count = 0; fault[6]; ++count) continue;
      return;
    case 'p':  // for an engine that nobody starts
      while (!(WORD(0x580e9000) >> 31)) continue;
      return;
    case 's':
      return (void)recurse(0);
    case 'a':
      return context.callbacks->report_assertion("epochs.c", 12, "misbehave", "rank == 4");
    case 't':
      return (void)context.callbacks->transpose((void*)0x1000, 0, 0, 0, 0, 0);
    case 'u':
      __asm__("udf 7");
      return;
    case 'n':
      __asm__("tt r0, r0" ::: "r0");
      return;
    case 'h':  // asks a debugger to open a file
      __asm__("movs r0, 1; bkpt 0xab" ::: "r0", "cc");
      return;
  }
}
