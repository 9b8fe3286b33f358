// Shares buffers with the NPU or a DMA. The command line names a mistake, and what if anything makes up for it.

#include "copy.h"

#define CHANNEL(offset) REGISTER(0x50021050 + (offset))

enum { kInput = 0x34110000, kOutput = 0x34120000, kElsewhere = 0x34140000, kScript = 0x30010000 };

static void copy_by_dma(uint32_t from, uint32_t to, uint32_t bytes) {
  CHANNEL(0x40) = 0x800a800a, CHANNEL(0x44) = 0x200, CHANNEL(0x48) = bytes, CHANNEL(0x4c) = from, CHANNEL(0x50) = to;
  CHANNEL(0x14) = 1;
  while (!(CHANNEL(0x10) & 1)) continue;
}

static void transfer(uint32_t from, uint32_t to) {
  wants("dma") ? copy_by_dma(from, to, 64) : (void)copy(from, to, 64);
}

static void fill(uint32_t address, uint8_t value) {
  for (int n = 0; n < 64; ++n) BYTE(address + n) = value;
}

static void set_attributes(uint32_t attributes) {
  REGISTER(0xe000edc0) = attributes, REGISTER(0xe000ed9c) = kInput, REGISTER(0xe000eda0) = (kOutput + 0xfe0) | 1;
  REGISTER(0xe000ed94) = 5;
}

/// In whichever way the command line names, if any.
static void look_after(uint32_t operation, uint32_t address) {
  if (wants("by_address")) maintain(operation, address, 64);
  for (int n = 1023; wants("by_set") && n >= 0; --n) REGISTER(operation + 4) = n / 4 << 5 | (uint32_t)n << 30;
  if (!wants("by_eviction")) return;
  for (int n = 0; n < 0x8000; n += 32) BYTE(kElsewhere + n);
}

static void command_npu_cache(uint32_t command, uint32_t address, uint32_t bytes) {
  CACHE(0x104) = address, CACHE(0x108) = address + bytes - 1, CACHE(0x100) = command << 1 | 1;
  while (CACHE(4) & 8) continue;
}

static void look_after_npu_cache(uint32_t command) {
  if (wants("by_address")) command_npu_cache(command, kPsram, 64);
  if (wants("by_eviction")) copy(kPsram + 0x40000, kElsewhere, 0x40000);
}

static uint32_t use_cpu_cache(void) {
  fill(kInput, 1);
  if (wants("dirty_input")) return look_after(kClean, kInput), transfer(kInput, kOutput), kOutput + 63;
  maintain(kClean, kInput, 64);
  if (wants("stale_output")) BYTE(kOutput + 63), transfer(kInput, kOutput), look_after(kInvalidate, kOutput);
  if (wants("dirty_output")) {
    fill(kOutput, 0), look_after(kClean, kOutput);
    transfer(kInput, kOutput), maintain(kCleanAndInvalidate, kOutput, 64);
  }
  if (wants("shared_line")) {
    BYTE(kOutput + 64 + 8) = 1, look_after(kClean, kOutput + 64);
    transfer(kInput, kOutput + 8), maintain(kInvalidate, kOutput + 8, 64);
    return kOutput + 64 + 8;
  }
  if (wants("neighbour")) return BYTE(kOutput) = 1, transfer(kInput, kOutput + 8), kOutput;
  return kOutput + 63;
}

static uint32_t use_npu_cache(void) {
  fill(kInput, 1);
  if (wants("old_input")) {
    transfer(kPsram, kOutput), look_after_npu_cache(3), fill(kPsram, 1), transfer(kPsram, kOutput);
    return kOutput + 63;
  }
  transfer(wants("late_write_back") ? kOutput : kInput, kPsram);
  look_after_npu_cache(3);
  if (wants("late_write_back")) fill(kPsram, 1), command_npu_cache(1, kPsram, 64);
  if (wants("dropped_result")) CACHE(0) = 3;
  return kPsram + 63;
}

/// Each step is an operation, an address and an operand.
static void follow_script(void) {
  enum { kEnd, kLoad, kStore, kMaintain, kByDma, kByNpu, kCommand };
  for (const uint32_t* step = (uint32_t*)kScript; step[0] != kEnd; step += 3) {
    const uint32_t address = step[1], operand = step[2];
    if (step[0] == kLoad) show("read", REGISTER(address));
    if (step[0] == kStore) REGISTER(address) = operand;
    if (step[0] == kMaintain) REGISTER(operand) = address;
    if (step[0] == kByDma) copy_by_dma(address, operand, 16);
    if (step[0] == kByNpu) copy(address, operand, 16);
    if (step[0] == kCommand) command_npu_cache(operand, address, 4);
  }
}

static int main(int count, char** words) {
  begin(count, words);
  RCC_SET(kAhb5) = 3U << 30, RCC_SET(kAhb1) = 1 << 4, REGISTER(0x50021000) = REGISTER(0x50021004) = 1;
  trust(1, 3, 10), map_psram();
  CACHE(0) = !wants("off");
  if (wants("uncached")) set_attributes(0x44);
  if (wants("write_through")) set_attributes(0xaa);
  if (wants("no_allocation")) set_attributes(0xee);
  if (wants("forced_through")) REGISTER(0xe001e000) |= 4;
  if (!wants("off") && !wants("cacheaxi")) REGISTER(0xe000ed14) |= 1 << 16;
  if (wants("script")) return follow_script(), 0;
  show("result", BYTE(wants("cacheaxi") ? use_npu_cache() : use_cpu_cache()));
  return 0;
}
