/* Firmware for a Corstone-300 that has its Ethos-U55 read a digit, with no driver and no runtime. It expects
 * digits_vela.tflite at 0x70000000, and the picture's bytes at 0x70100000. */

#include "../digits_layout.h"
#include "start.h"

#define NPU(offset) REGISTER(0x58102000 + (offset))
#define UART(offset) REGISTER(0x59303000 + (offset))

enum { kModel = 0x70000000, kPicture = 0x70100000, kArena = 0x31000000 };
enum { kStatus = 0x04, kCommand = 0x08, kQueue = 0x10, kQueueBytes = 0x20, kRegion0 = 0x80, kRegion1 = 0x88 };
enum { kUartData = 0, kUartControl = 8, kEndOfTransmission = 4 };

static void print(const char* text) {
  UART(kUartControl) = 1;
  while (*text) UART(kUartData) = *text++;
}

static void run_network(const int8_t* picture) {
  int8_t* const input = (int8_t*)kArena + kInputOffset;
  for (int n = 0; n < kInputBytes; ++n) input[n] = picture[n];
  __asm volatile("dsb" ::: "memory");
  NPU(kQueue) = kModel + kPayloadOffset + kPayloadHeaderBytes;
  NPU(kQueueBytes) = kPayloadBytes - kPayloadHeaderBytes;
  NPU(kRegion0) = kModel + kConstantsOffset;
  NPU(kRegion1) = kArena;
  NPU(kCommand) = 1;
  while (NPU(kStatus) & 1) continue;
  __asm volatile("dsb" ::: "memory");
}

static int best_digit(const int8_t* scores) {
  int best = 0;
  for (int digit = 1; digit < kOutputBytes; ++digit) {
    if (scores[digit] > scores[best]) best = digit;
  }
  return best;
}

int main(void) {
  run_network((const int8_t*)kPicture);
#ifdef WRONG_ADDRESS
  const int digit = best_digit((const int8_t*)0x3f000000);
#else
  const int digit = best_digit((const int8_t*)kArena + kOutputOffset);
#endif
  const char rest[] = {(char)('0' + digit), '\n', kEndOfTransmission, 0};
  print("It is a ");
  print(rest);
  return 0;
}
