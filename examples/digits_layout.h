/* What a runtime would read from digits_vela.tflite. */
#ifndef DIGITS_LAYOUT_H
#define DIGITS_LAYOUT_H

enum {
  kFileBytes = 64 << 10, /* at most */
  kPayloadOffset = 43024,
  kPayloadBytes = 3192,
  kPayloadHeaderBytes = 32,
  kConstantsOffset = 880,
  kConstantsBytes = 42112,
  kArenaBytes = 14288,
  kInputOffset = 10000,
  kInputBytes = 28 * 28,
  kOutputOffset = 0,
  kOutputBytes = 10
};

#endif
