// Uses whichever of the chip's devices its command line names.

#include "chip.h"

#define USART(offset) REGISTER(usart + (offset))
#define TIM2(offset) REGISTER(0x50000000 + (offset))
#define CHANNEL(offset) REGISTER(0x50021050 + (offset))
#define GPIOB(offset) REGISTER(0x56020400 + (offset))

enum { kRam = 0x34100000 };

static uint32_t usart;

static void start_usart(void) {
  usart = wants("low_power") ? 0x56000c00 : 0x52001000;
  if (!wants("unclocked")) RCC_SET(kApb2) = 1 << 4, RCC_SET(kApb4) = 1 << 3;
  USART(0) = 0xd;
}

/// Sends back each byte plus one, up to a full stop.
static void echo(void) {
  start_usart();
  USART(0x28) = '>';
  if (wants("announce")) show("prompted", 1);
  if (wants("by_interrupt")) USART(0) |= 1 << 5;
  for (uint8_t byte = 0; byte != '.'; USART(0x28) = byte + 1) {
    if (wants("by_interrupt") && await_interrupt(159) != 159) return;
    while (!(USART(0x1c) & 1 << 5)) continue;
    byte = USART(0x24);
  }
}

static void time_timer(void) {
  if (wants("fast")) start_pll(2);
  RCC_SET(kApb1) = 1;
  TIM2(0x28) = 63, TIM2(0x2c) = 999, TIM2(0x34) = 250, TIM2(0x14) = 1, TIM2(0x10) = 0;
  TIM2(0xc) = 2;
  CYCLES = 0, TIM2(0) = 1;
  await_interrupt(116);
  const uint32_t compared = CYCLES, count = TIM2(0x24);
  TIM2(0x10) = 0, TIM2(0xc) = 1, REGISTER(0xe000e28c) = UINT32_MAX;
  await_interrupt(116);
  show("updated", CYCLES), show("compared", compared), show("count", count);
}

/// Half a second at 64 MHz, and then a quarter at 800.
static void read_host_clock(void) {
  enum { kClock = 0x10, kTickFrequency = 0x31 };
  RCC_SET(kApb1) = 1, TIM2(0x2c) = 32000000, TIM2(0xc) = 1, TIM2(0) = 1, await_interrupt(116);
  start_pll(1);
  REGISTER(0xe000e014) = 8000000 - 1, REGISTER(0xe000e010) = 7;
  for (int n = 0; n < 25; ++n) {
    __asm volatile("cpsid i\n wfi");
    REGISTER(0xe000ed04) = 1 << 25;
  }
  show("hundredths", host(kClock, 0)), show("hertz", host(kTickFrequency, 0));
}

static void use_small_devices(void) {
  REGISTER(0x56024820) = 1, REGISTER(0x5602483c) = 4;
  show("voltage", REGISTER(0x56024820)), show("supplies", REGISTER(0x5602483c));
  show("compensation", REGISTER(0x56008058));
  RCC_SET(kAhb4) = 2;
  GPIOB(0) = 0x05, GPIOB(0xc) = 0x10, GPIOB(0x18) = 3, GPIOB(0x18) = 1 << 16;
  show("pins", GPIOB(0x10));
  for (uint32_t burnt = 1; burnt <= 4; burnt *= 4) REGISTER(0x56009c08) = burnt, REGISTER(0x56009c04) = 0x2000 | 124;
  show("fuse", REGISTER(0x56009000 + 4 * 124));
  RCC_SET(kAhb3) = 1, REGISTER(0x54020000) = 4;
  show("random", REGISTER(0x54020004) && REGISTER(0x54020008) != REGISTER(0x54020008));
  REGISTER(0xe000e400) = 0xff;
  show("priority", REGISTER(0xe000e400));
  RCC_SET(0x21c) = 2, RCC_CLEAR(0x21c) = 2;
  show("modes", GPIOB(0));
}

static void start_channel(uint32_t widths, uint32_t request, uint32_t bytes, uint32_t from, uint32_t to) {
  RCC_SET(kAhb1) = 1 << 4;
  if (!wants("untrusted")) REGISTER(0x50021000) = REGISTER(0x50021004) = 1;
  CHANNEL(0xc) = 0x7f00;
  CHANNEL(0x40) = widths | 0x80008000, CHANNEL(0x44) = request, CHANNEL(0x48) = bytes;
  CHANNEL(0x4c) = from, CHANNEL(0x50) = to;
  CHANNEL(0x14) = 0x101;
}

static void await_channel(void) {
  while (!(CHANNEL(0x10) & 1)) continue;
}

static void copy(void) {
  enum { kBytes = 0x80008, kWords = 0xa000a, kBySoftware = 0x200, kItem = kRam + 0x200, kTo = kRam + 0x100 };
  REGISTER(kRam) = 0x04030201, REGISTER(kRam + 4) = 0x08070605;
  start_channel(kWords, kBySoftware, 8, kRam, kTo);
  show("line", await_interrupt(84)), show("copied", REGISTER(kTo + 4));
  // Bytes become halfwords.
  start_channel(kBytes | 1 << 16, kBySoftware, 2, kRam, kTo), await_channel();
  show("widened", REGISTER(kTo));
  // Two blocks of two bytes with two left out between them, and then an item of a list.
  REGISTER(kItem) = 1, REGISTER(kItem + 4) = kRam + 7, REGISTER(kItem + 8) = 0;
  CHANNEL(0) = kRam, CHANNEL(0x7c) = 0x30010000 | (kItem & 0xffff), CHANNEL(0x58) = 2;
  start_channel(kBytes, kBySoftware, 1 << 16 | 2, kRam, kTo + 8), await_channel();
  show("gathered", REGISTER(kTo + 8)), show("linked", REGISTER(kTo + 12));
  start_channel(kWords, kBySoftware, 4, 0x60000000, kTo), await_channel();
  show("status", CHANNEL(0x10));
}

static void echo_by_dma(void) {
  start_usart();
  USART(8) = 0xc0;
  start_channel(0x80000, 107, 5, usart + 0x24, kRam), await_interrupt(84);
  start_channel(0x8, 108 | 1 << 10, 5, kRam, usart + 0x28), await_channel();
}

static void listen(void) {
  // 32 MHz / 4 / 5 / 25 / 4 is 16 kHz.
  RCC_SET(kAhb2) = 1 << 16;
  REGISTER(0x52025004) = 3 << 24 | 4 << 16 | 1, REGISTER(0x5202508c) = 24 << 8;
  start_channel(0xa0002, 132, 4 * 160, 0x520250f0, kRam);
  CYCLES = 0, REGISTER(0x52025088) = 3;
  await_interrupt(84);
  show("cycles", CYCLES), show("first", REGISTER(kRam)), show("last", REGISTER(kRam + 4 * 159));
}

static void command(uint32_t mode, uint32_t opcode, int address, uint32_t bytes) {
  XSPI2(0) = mode << 28 | 1 << 22 | 1, XSPI2(0x24) = 0x1f;
  XSPI2(0x40) = bytes - 1, XSPI2(0x100) = (bytes ? 1 << 24 : 0) | (address >= 0 ? 0x3100 : 0) | 1;
  XSPI2(0x110) = opcode;
  if (address >= 0) XSPI2(0x48) = address;
}

static void use_flash(void) {
  RCC_SET(kAhb5) = 1 << 12 | 1 << 5;
  command(1, 0x9f, -1, 3), show("maker", BYTE(0x5802a050)), BYTE(0x5802a050), BYTE(0x5802a050);
  command(1, 0x5a, 0, 4), show("parameters", XSPI2(0x50));
  command(0, 0x12, 0x1000, 4), XSPI2(0x50) = 0;
  command(1, 0x13, 0x1000, 4), show("protected", XSPI2(0x50));
  for (int n = 0; n < 2; ++n) {
    command(0, 0x06, -1, 0);
    XSPI2(0x80) = XSPI2(0x88) = 2, command(2, 0x05, -1, 1);
    while (!(XSPI2(0x20) & 8)) continue;
    command(0, 0x12, 0x1000, 4), XSPI2(0x50) = n ? 0x0ff0ffff : 0x12345678;
  }
  map_flash(), show("programmed", REGISTER(0x70001000));
  command(0, 0x06, -1, 0), command(0, 0x21, 0x1abc, 0);
  map_flash(), show("erased", REGISTER(0x70001000));
  REGISTER(0x58025008) = 24 << 16, REGISTER(0x58025000) = 0x30000001;
  REGISTER(0x91fffffc) = 77, show("psram", REGISTER(0x91fffffc));
}

static void use_banks(void) {
  RCC_SET(kMemories) = 3, REGISTER(0x52023100) = REGISTER(0x52023180) = 0;
  __asm volatile("str %0, [%1]" ::"r"(0x44332211), "r"(0x3426fffe) : "memory");
  show("across", REGISTER(0x24270000));
  REGISTER(0x52023180) = 1 << 20, REGISTER(0x52023180) = 0;
  show("lost", REGISTER(0x34270000));
  REGISTER(0x342e0000) = 5, show("asleep", REGISTER(0x342e0000));
}

static void scan_flash(void) {
  for (uint32_t n = 0;; ++n) REGISTER(0x70400000 + (n * 32 & 0xfffff));
}

static int main(int count, char** words) {
  begin(count, words);
  if (wants("echo")) echo();
  if (wants("timer")) time_timer();
  if (wants("host_clock")) read_host_clock();
  if (wants("small")) use_small_devices();
  if (wants("copy")) copy();
  if (wants("echo_by_dma")) echo_by_dma();
  if (wants("listen")) listen();
  if (wants("flash")) use_flash();
  if (wants("banks")) use_banks();
  if (wants("read_flash")) show("flash", REGISTER(0x70400000));
  if (wants("scan_flash")) scan_flash();
  if (wants("set_up_spi")) REGISTER(0x52005008) = 1;
  while (wants("wait_for_spi") && !REGISTER(0x52005014)) continue;
  if (wants("dma_of_spi")) start_channel(0, 88, 4, kRam, 0x52005020);
  if (wants("place")) show("code", (uint32_t)main & 0xfff80000), show("switches", RCC(0x20));
  if (wants("reboot") && !(RCC(0x34) & 1 << 24)) {
    BYTE((uint32_t)vectors + 5) = 0x55;
    REGISTER(0xe000ed0c) = 0x05fa0004;
  }
  return 0;
}
