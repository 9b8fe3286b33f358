// Long runs of shifts and logic with no branch, which suit a translator best: the rounds of SHA-256.

#include "../program.h"

enum { kRounds = 64, kBlocks = 12 };
static uint32_t constants[kRounds], schedule[kRounds], state[8];

static uint32_t rotated(uint32_t value, int bits) { return value >> bits | value << (32 - bits); }

static void compress(void) {
  for (int i = 16; i < kRounds; ++i) {
    const uint32_t far = schedule[i - 15], near = schedule[i - 2];
    schedule[i] = schedule[i - 16] + (rotated(far, 7) ^ rotated(far, 18) ^ far >> 3) + schedule[i - 7] +
                  (rotated(near, 17) ^ rotated(near, 19) ^ near >> 10);
  }
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
  uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
  for (int i = 0; i < kRounds; ++i) {
    const uint32_t first =
        h + (rotated(e, 6) ^ rotated(e, 11) ^ rotated(e, 25)) + ((e & f) ^ (~e & g)) + constants[i] + schedule[i];
    const uint32_t second = (rotated(a, 2) ^ rotated(a, 13) ^ rotated(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
  }
  state[0] += a, state[1] += b, state[2] += c, state[3] += d;
  state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

uint32_t run_round(uint32_t seed) {
  for (int i = 0; i < kRounds; ++i) constants[i] = next_random(&seed) * 257;
  for (int block = 0; block < kBlocks; ++block) {
    for (int i = 0; i < 16; ++i) schedule[i] = next_random(&seed);
    compress();
  }
  return state[0] ^ state[7];
}
