// Has the NPU copy 64 bytes, with whichever steps of its set-up the command line leaves out.

#include "copy.h"

enum { kInput = 0x34110000, kOutput = 0x34200000, kWeights = 0x70380000 };

static void set_up(void) {
  if (!wants("no_clock")) RCC_SET(kAhb5) = 3U << 30;
  RCC_SET(kAhb5Resets) = 1U << 31;
  if (!wants("in_reset")) RCC_CLEAR(kAhb5Resets) = 1U << 31;
  if (!wants("bank_unclocked")) RCC_SET(kMemories) = 1;
  if (!wants("bank_shut_down")) REGISTER(0x52023100) = 0;
  if (!wants("untrusted")) trust(1, 3, 10);
  if (wants("registers_open")) REGISTER(0x5402401c) = 0;
  if (!wants("unmapped")) map_flash();
  if (wants("read_only")) {
    REGISTER(0x54029044) = kOutput, REGISTER(0x54029048) = kOutput + 0xfff, REGISTER(0x5402904c) = 2;
    REGISTER(0x54029040) = 0x101;
  }
}

static void use_cache(void) {
  map_psram();
  CACHE(0) = 1;
  copy(kInput, kPsram, 64);
  if (!wants("no_cleaning")) {
    CACHE(8) = 0x10, CACHE(0x104) = kPsram, CACHE(0x108) = kPsram + 63, CACHE(0x100) = 7;
    show("line", await_interrupt(57));
  }
  show("last", BYTE(kPsram + 63));
}

/// The job is long enough for the CPU to get there first.
static void race(void) {
  enum { kBytes = 0x8000 };
  BYTE(kInput + kBytes - 1) = 5;
  start_copy(kInput, kOutput, kBytes);
  if (wants("reads_output")) show("early", BYTE(kOutput + kBytes - 1));
  if (wants("writes_input")) BYTE(kInput + 3) = 6;
  if (wants("keeps_apart")) BYTE(kInput + kBytes) = BYTE(kOutput + kBytes) + BYTE(kInput);
  await_interrupt(53);
  show("late", BYTE(kOutput + kBytes - 1));
}

static int main(int count, char** words) {
  begin(count, words);
  if (wants("fast")) start_pll(1);
  set_up();
  if (!NPU(kReader, 4)) return show("version", 0), 0;
  if (wants("race")) return race(), 0;
  if (wants("cpu_cache")) REGISTER(0xe000ed14) |= 1 << 16;
  for (int n = 0; n < 64; ++n) BYTE(kInput + n) = n + 1;
  if (wants("npu_cache")) return use_cache(), 0;
  if (wants("cpu_cache") && !wants("no_cleaning")) maintain(kClean, kInput, 64);
  if (wants("read_only")) BYTE(kOutput + 63) = 99;
  show("line", copy(wants("weights") ? kWeights : kInput, kOutput, 64));
  show("last", BYTE(kOutput + 63));
  if (wants("read_only")) show("refused", REGISTER(0x54029020)), show("at", REGISTER(0x54029024));
  if (wants("read_only")) REGISTER(0x54025010) = 1 << 14, show("line", await_interrupt(13));
  return 0;
}
