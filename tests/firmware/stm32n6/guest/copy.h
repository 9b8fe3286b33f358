// Has the NPU copy bytes: set up by the CPU, or by a blob if the command line says so.
#pragma once

#include "chip.h"

#define CACHE(offset) REGISTER(0x580dfc00 + (offset))

enum { kInterrupts = 1, kSwitch = 4, kReader, kWriter, kController = 30 };
enum { kBlob = 0x34100000, kPsram = 0x90000000 };
enum { kInvalidate = 0xe000ef5c, kClean = 0xe000ef68, kCleanAndInvalidate = 0xe000ef70 };

static uint32_t* blob_end;

static inline void maintain(uint32_t operation, uint32_t address, uint32_t bytes) {
  SETTLE();
  for (uint32_t line = address & -32; line < address + bytes; line += 32) REGISTER(operation) = line;
}

static inline void map_psram(void) {
  RCC_SET(kAhb5) = 1 << 5, REGISTER(0x58025008) = 24 << 16, REGISTER(0x58025000) = 0x30000001;
}

static void set(uint32_t unit, uint32_t offset, uint32_t value) {
  if (blob_end) {
    *blob_end++ = unit << 26 | offset / 4 << 16 | 31 << 10;
    *blob_end++ = value;
  } else {
    NPU(unit, offset) = value;
  }
}

static void set_up_engine(uint32_t unit, uint32_t address, uint32_t bytes) {
  set(unit, 0, 1 << 30);
  set(unit, 8, address), set(unit, 0xc, bytes), set(unit, 0x30, 4), set(unit, 0x34, 1);
  if (address >= kPsram) set(unit, 0x48, 0x18);
}

static inline void start_copy(uint32_t from, uint32_t to, uint32_t bytes) {
  const int is_blob = wants("blob");
  uint32_t* const blob = (uint32_t*)kBlob;
  blob_end = is_blob ? blob + 2 : 0;
  NPU(kInterrupts, 0x10) = UINT32_MAX, NPU(kInterrupts, 0) = 1, NPU(kInterrupts, 0x14) = 0;
  REGISTER(0xe000e284) = 1 << 21;
  set_up_engine(kReader, from, bytes), set_up_engine(kWriter, to, bytes);
  set(kSwitch, 0, 1), set(kSwitch, 0xc, 1);
  if (!is_blob) set(kWriter, 0x28, 1 << 19);
  // As ST's driver does, it starts the writer first, and may be interrupted before the reader.
  set(kWriter, 0, 0x80109);
  for (const uint32_t start = CYCLES; CYCLES - start < 5000 && !wants("script");) continue;
  if (!wants("no_reader")) set(kReader, 0, 0x80101);
  if (is_blob) {
    *blob_end++ = kWriter << 26 | 31 << 10 | 31 << 5 | 4, *blob_end++ = 100, *blob_end++ = 0, *blob_end++ = 0xc;
    blob[0] = 0xca057a7a, blob[1] = blob_end - blob - 2;
    if (!wants("dirty_blob")) maintain(kClean, kBlob, 4 * (blob_end - blob));
    NPU(kController, 8) = kBlob, NPU(kController, 0) = 1;
  }
}

static __attribute__((noinline)) uint32_t copy(uint32_t from, uint32_t to, uint32_t bytes) {
  start_copy(from, to, bytes);
  return await_interrupt(53);
}
