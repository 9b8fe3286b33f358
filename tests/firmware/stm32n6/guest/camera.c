// Shows the middle of what the camera sees on a display of 64 by 48, under a bar that is as long as it is red,
// or under the edges that the NPU finds in it. SCALE makes it all larger.

#define OWN_HANDLER
#include "chip.h"

#define I2C(offset) REGISTER(0x50005400 + (offset))
#define PIPE(offset) REGISTER(0x58002400 + 0x400 * pipe + (offset))
#define LTDC(offset) REGISTER(0x58001000 + (offset))
#define DMA2D(offset) REGISTER(0x58021000 + (offset))

#ifndef SCALE
#define SCALE 1
#endif

enum { kWidth = 64 * SCALE, kSide = 48 * SCALE, kPorch = 9 };
enum { kPicture = 0x34100000, kOverlay = 0x34180000, kGrey = 0x341b0000, kEdges = 0x341d0000, kBlended = 0x341f0000 };

static volatile int only_serves;

static void on_exception(uint32_t number, uint32_t* frame, uint32_t return_code) {
  if (number == 15) return;
  if (only_serves) {
    REGISTER(0x580023fc) = UINT32_MAX;
  } else {
    disable_interrupt(last_interrupt = number - 16);
  }
}

static void hang(void) {
  if (wants("masked")) __asm volatile("cpsid i");
  if (wants("serving")) only_serves = 1, enable_interrupt(48), REGISTER(0xe000e014) = 6400000, REGISTER(0xe000e010) = 7;
  if (wants("on_spi")) enable_interrupt(157);
  for (;;) continue;
}

static int send(uint32_t device, uint32_t bytes, int count, int ends) {
  I2C(4) = ends << 25 | count << 16 | 1 << 13 | device << 1;
  while (count--) {
    while (!(I2C(0x18) & 0x12)) continue;
    if (I2C(0x18) & 0x10) return I2C(0x1c) = 0x30, 0;
    I2C(0x28) = bytes >> 8 * count & 0xff;
  }
  while (!(I2C(0x18) & 0x60)) continue;
  return I2C(0x1c) = 0x20, 1;
}

static void start_sensor(void) {
  RCC_SET(kApb1) = 1 << 21, I2C(0) = 1;
  show("stranger", send(0x10, 0, 2, 1));
  send(0x1a, 0x3030, 2, 0);
  I2C(4) = 1 << 25 | 1 << 16 | 1 << 13 | 1 << 10 | 0x1a << 1;
  show("lines", I2C(0x24)), I2C(0x1c) = 0x20;
  if (wants("codec")) send(0x1a, 0, 1, 0), I2C(4) = 1 << 25 | 1 << 16 | 1 << 13 | 1 << 10 | 0x1a << 1, I2C(0x24);
  if (wants("mirror")) send(0x1a, 0x304e01, 3, 1);
  send(0x1a, 0x300000, 3, 1);
  REGISTER(0x58006000) = 5;
  while (!(REGISTER(0x58006090) & 1 << 17)) continue;
}

static void start_pipe(int pipe, uint32_t format, uint32_t address, uint32_t pitch) {
  enum { kRatio = 8192 * (1944 / 8) / kSide };
  if (!wants("untrusted")) trust(9, 2, 29);
  PIPE(0x104) = (2592 - 1944) / 2, PIPE(0x108) = 1U << 31 | 1944 << 16 | 1944, PIPE(0x10c) = 0x1f;
  PIPE(0x110) = 1U << 31, PIPE(0x114) = kRatio << 16 | kRatio, PIPE(0x118) = kSide << 16 | kSide;
  PIPE(0x1c0) = format, PIPE(0x1c4) = address, PIPE(0x1cc) = pitch;
  REGISTER(0x580023f0) = 1 << 17;
  PIPE(4) = 1U << 31, PIPE(0x100) = 8;
}

static void set_layer(uint32_t layer, uint32_t left, uint32_t width, uint32_t format, uint32_t address, int pitch) {
  LTDC(layer + 0x10) = (kPorch + left + width) << 16 | (kPorch + left + 1);
  LTDC(layer + 0x14) = (kPorch + kSide) << 16 | (kPorch + 1);
  LTDC(layer + 0x1c) = format, LTDC(layer + 0x34) = address, LTDC(layer + 0x38) = pitch << 16;
  LTDC(layer + 0xc) = 1;
}

static void start_display(void) {
  trust(10, 3, 7), trust(11, 3, 8);
  LTDC(0xc) = kPorch << 16 | kPorch, LTDC(0x10) = (kPorch + kWidth) << 16 | (kPorch + kSide);
  LTDC(0x14) = 999 << 16 | 499, LTDC(0x2c) = 0x000080, LTDC(0x18) = 1;
  set_layer(0x100, (kWidth - kSide) / 2, kSide, 6, kPicture, 3 * kSide);
  // Four bits each of alpha, red, green and blue.
  LTDC(0x274) = 4 << 14 | 8 << 9 | 4 << 5 | 12, LTDC(0x278) = 2 << 18 | 4 << 14 | 4 << 5 | 4;
  set_layer(0x200, 0, kWidth, 7, kOverlay, 2 * kWidth);
  LTDC(0x34) = 8, LTDC(0x24) = 2;
  show("line", await_interrupt(58));
}

static void await_blanking(void) {
  LTDC(0x3c) = 8, LTDC(0x24) = 2, REGISTER(0xe000e284) = UINT32_MAX, await_interrupt(58);
}

static void fill(uint32_t colour, uint32_t width) {
  DMA2D(0x34) = 4, DMA2D(0x38) = colour, DMA2D(0x3c) = kOverlay, DMA2D(0x40) = kWidth - width;
  DMA2D(0x44) = width << 16 | 4 * SCALE, DMA2D(0) = 3 << 16 | 1;
  while (!(DMA2D(4) & 2)) continue;
  DMA2D(8) = 2;
}

static void blend(void) {
  REGISTER(kBlended) = 0x80ff0000, REGISTER(kBlended + 4) = 0x001f;
  DMA2D(0xc) = kBlended, DMA2D(0x1c) = 0, DMA2D(0x14) = kBlended + 4, DMA2D(0x24) = 2;
  DMA2D(0x34) = 0, DMA2D(0x3c) = kBlended + 8, DMA2D(0x44) = 1 << 16 | 1, DMA2D(0) = 2 << 16 | 1 << 9 | 1;
  show("line", await_interrupt(60)), show("blended", REGISTER(kBlended + 8));
}

static void start_engine(uint32_t unit, uint32_t control, uint32_t address, uint32_t bytes) {
  NPU(unit, 0) = 1 << 30;
  NPU(unit, 8) = address, NPU(unit, 0xc) = bytes, NPU(unit, 0x30) = 4, NPU(unit, 0x34) = 1;
  NPU(unit, 0) = control | 0x80101;
}

/// A network of one convolution.
static void find_edges(void) {
  enum { kSwitch = 4, kFeatures, kKernels, kResults, kConvolution = 15 };
  static const int8_t kernel[] = {0, -1, 0, -1, 4, -1, 0, -1, 0};
  RCC_SET(kAhb5) = 1U << 31, trust(1, 3, 10);
  NPU(kSwitch, 0) = 1, NPU(kSwitch, 0x10) = 10 << 1 | 1, NPU(kSwitch, 0x30) = 1, NPU(kSwitch, 0x34) = 1 << 1 | 1;
  start_engine(kResults, 8, kEdges, kSide * kSide);
  NPU(kConvolution, 0) = 1 << 30;
  NPU(kConvolution, 0xc) = 0x1155, NPU(kConvolution, 0x10) = 0x10520000, NPU(kConvolution, 0x14) = kSide << 16 | kSide;
  NPU(kConvolution, 0) = 0x100035;
  start_engine(kKernels, 0xc000, (uint32_t)kernel, sizeof kernel),
      start_engine(kFeatures, 0x4000, kGrey, kSide * kSide);
  while (NPU(kResults, 0) >> 31) continue;
}

static void draw_edges(void) {
  volatile uint16_t* const overlay = (uint16_t*)kOverlay + (kWidth - kSide) / 2;
  for (int n = 0; n < kSide * kSide; ++n)
    overlay[n / kSide * kWidth + n % kSide] = (int8_t)BYTE(kEdges + n) > 12 ? 0xf0f0 : 0;
}

static int main(int count, char** words) {
  begin(count, words);
  RCC_SET(kApb5) = 0x46, RCC_SET(kAhb5) = 2;
  trust(8, 3, 5);
  if (wants("blend")) return blend(), 0;
  start_display();
  if (wants("cached")) {
    REGISTER(0xe000ed14) |= 1 << 16, REGISTER(kOverlay) = 0xff00;
    if (wants("cleaned")) REGISTER(0xe000ef68) = kOverlay;
    for (int n = 0; n < 8; ++n) await_blanking();
    return 0;
  }
  if (wants("bars")) {
    for (int n = 0; n < 4; ++n) fill(0xff00, 10 + n / 2), await_blanking();
    return 0;
  }
  start_sensor(), start_pipe(1, 0, kPicture, 3 * kSide), start_pipe(2, 4, kGrey, kSide);
  if (wants("npu_on")) RCC_SET(kAhb5) = 1U << 31;
  if (wants("preview")) hang();
  for (int frame = 0;; ++frame) {
    await_interrupt(48);
    REGISTER(0x580023fc) = UINT32_MAX, REGISTER(0xe000e284) = UINT32_MAX;
    if (frame == 0) CYCLES = 0;
    if (frame == 2 && wants("hang")) hang();
    if (frame == 1) show("period", CYCLES);
    if (wants("edges") && !(frame >= 2 && wants("gives_up"))) {
      find_edges(), draw_edges();
    } else {
      fill(0, kWidth), fill(0xf0f0, 1 + BYTE(kPicture + 2) * SCALE / 8);
    }
  }
}
