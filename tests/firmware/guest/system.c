// Prints what interrupts, faults, the MPU and semihosting do, for comparison with QEMU.

#include "start.h"

#define ENABLE REGISTER(0xe000e100)
#define PEND REGISTER(0xe000e200)
#define PRIORITIES ((volatile uint8_t*)0xe000e400)
#define ICSR REGISTER(0xe000ed04)
#define SHCSR REGISTER(0xe000ed24)
#define CFSR REGISTER(0xe000ed28)
#define HFSR REGISTER(0xe000ed2c)
#define MPU(offset) REGISTER(0xe000ed90 + (offset))
#define SYSTICK(offset) REGISTER(0xe000e010 + (offset))
#define UART1(offset) REGISTER(0x49304000 + (offset))
#define WIDE(text) __asm volatile(text ::: "r0", "r1", "memory")

enum { kGuarded = 0x30060000, kProcessStack = 0x30070000 };
static volatile uint32_t ticks, nests;

static void on_exception(uint32_t number, uint32_t* frame, uint32_t return_code) {
  if (number == 15) {
    if (++ticks == 3) SYSTICK(0) = 0;
    return;
  }
  show("exception", number);
  show("  return code", return_code);
  show("  stacked state", frame[7] & 0x011003ff);
  show("  control", SPECIAL("control"));
  show("  interrupt state", ICSR);
  show("  handler state", SHCSR);
  if (number == 11) {
    SET_SPECIAL("control", SPECIAL("control") & ~1);
    if (!(return_code & 0x10)) __asm volatile("vmov s0, %0" ::"r"(99));
  }
  if (number > 32) {
    show("  UART interrupts", UART1(12));
    UART1(12) = 1;
  }
  if (number == 16 && nests) {
    PEND = 6;
    SETTLE();
    show("  after nesting", PEND);
  }
  if (number > 6) return;
  const uint32_t status = CFSR;
  show("  fault status", status);
  show("  hard fault status", HFSR);
  if (status & 0x80) show("  denied address", REGISTER(0xe000ed34));
  if (status & 0x8000) show("  bad address", REGISTER(0xe000ed38));
  CFSR = status, HFSR = HFSR;
  if (number > 2) frame[6] = status & 0x20101 ? frame[5] & ~1 : frame[6] + 4;
  frame[7] |= 1 << 24;
}

static void interrupts(void) {
  PRIORITIES[0] = 0x80, PRIORITIES[1] = 0x40, PRIORITIES[2] = 0xc0;
  ENABLE = 7;
  __asm volatile("cpsid i");
  PEND = 7;
  show("masked", PEND);
  __asm volatile("wfi\n cpsie i\n isb");
  nests = 1;
  REGISTER(0xe000ef00) = 0;
  SETTLE();
  SET_SPECIAL("basepri", 0x80);
  PEND = 6;
  SETTLE();
  show("below the base priority", PEND);
  SET_SPECIAL("basepri", 0);
  REGISTER(0xe000ed0c) = 0x05fa0700;
  PEND = 1;
  SETTLE();
  REGISTER(0xe000ed0c) = 0x05fa0000;
  ICSR = 1 << 28 | 1U << 31;
  SETTLE();
  __asm volatile("sub sp, #4\n svc 0\n add sp, #4" ::: "memory");

  SYSTICK(4) = 100000, SYSTICK(8) = 0, SYSTICK(0) = 7;
  __asm volatile("cpsid i");
  while (ticks < 3) __asm volatile("wfi\n cpsie i\n isb\n cpsid i");
  ICSR = 1 << 25;
  __asm volatile("cpsie i\n sev\n wfe");
}

static void uart_interrupts(void) {
  UART1(16) = 16, UART1(8) = 1;
  UART1(0) = 0;
  show("without interrupts", UART1(12));
  UART1(8) = 5;
  UART1(0) = 0;
  SETTLE();
  show("UART lines", REGISTER(0xe000e204));
  REGISTER(0xe000e104) = 1 << 4;
  SETTLE();
  show("handled", UART1(12));
  REGISTER(0xe000e284) = UINT32_MAX;
  show("UART lines", REGISTER(0xe000e204));
}

static void faults(void) {
  WIDE("udf.w 0");
  SHCSR = 7 << 16;
  SETTLE();
  WIDE("udf.w 0");
  WIDE("ldr r0, =0x30000002\n ldrd r0, r1, [r0]");
  WIDE("ldr r0, =0x0f000000\n ldr.w r0, [r0]");
  REGISTER(0xe000ed14) |= 0x10;
  SETTLE();
  WIDE("mov r0, #0\n udiv r0, r0, r0");
  ((void (*)(void))0x10000100)();
  ((void (*)(void))0x0f000001)();
  WIDE("vmov s0, r0");
  WIDE("mov r0, sp\n sub r0, #1024\n msr msplim, r0\n sub.w sp, sp, #2048\n mov r0, #0\n msr msplim, r0");
}

static void stacks_and_floats(void) {
  uint32_t kept;
  REGISTER(0xe000ed88) = 15 << 20;
  SETTLE();
  __asm volatile("vmov s0, %1\n svc 0\n vmov %0, s0" : "=r"(kept) : "r"(42) : "memory");
  show("kept s0", kept);
  show("control", SPECIAL("control"));
  SET_SPECIAL("psp", kProcessStack);
  WIDE("mov r0, #2\n msr control, r0\n isb\n svc 0\n mov r0, #0\n msr control, r0\n isb");
  show("process stack", SPECIAL("psp"));
}

static void set_region(uint32_t number, uint32_t base, uint32_t last) {
  MPU(8) = number, MPU(12) = base, MPU(16) = last | 1;
}

static void protection(void) {
  enum { kNeverExecute = 1, kAnyone = 2, kReadOnly = 4 };
  MPU(0x30) = 0xff;
  set_region(0, 0x10000000 | kAnyone | kReadOnly, 0x1007ffe0);
  set_region(1, kGuarded | kReadOnly | kNeverExecute, kGuarded + 32);
  set_region(2, (kGuarded + 32) | kAnyone, kGuarded + 64);
  set_region(3, kProcessStack | kAnyone, 0x3007ffe0);
  MPU(4) = 5;
  SETTLE();
  WIDE(
      "ldr r0, =0x30060000\n ldr.w r1, [r0]\n str.w r1, [r0, #-4]\n str.w r1, [r0]\n ldr.w r1, [r0, #32]\n str.w r1, "
      "[r0, #64]");
  ((void (*)(void))(kGuarded + 1))();
  WIDE(
      "mov r0, #1\n msr control, r0\n isb\n ldr r0, =0x30060000\n ldr.w r1, [r0]\n ldr.w r1, [r0, #64]\n"
      "ldr.w r1, [r0, #96]\n ldr r0, =0xe000ed00\n ldr.w r1, [r0]\n svc 0");
  uint32_t answer;
  __asm volatile("tt %0, %1" : "=r"(answer) : "r"(kGuarded));
  show("test target", answer & 0x000d00ff);
  MPU(4) = 0;
}

static void files(void) {
  static char text[8];
  int file = open_file("first", kForWriting);
  show("unwritten", HOST(kWrite, file, (uint32_t) "0123456789", 10));
  show("closed", HOST(kClose, file));
  show("renamed", HOST(kRename, (uint32_t) "first", 5, (uint32_t) "second", 6));
  show("gone", open_file("first", kForReading));
  show("error number", host(0x13, 0));
  file = open_file("second", kForReading);
  show("sought", HOST(kSeek, file, 7));
  show("length", HOST(kLength, file));
  show("unread", HOST(kRead, file, (uint32_t)text, 7));
  show(text, HOST(kRemove, (uint32_t) "second", 6));
}

static int main(int count, char** words) {
  interrupts();
  uart_interrupts();
  faults();
  stacks_and_floats();
  protection();
  files();
  return 0;
}
