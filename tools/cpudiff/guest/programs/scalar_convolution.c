// Nested loops of loads and products: a padded int8 convolution, written as reference kernels are.

#include "../program.h"

enum { kSide = 6, kInputs = 8, kOutputs = 4, kKernel = 3 };
static int8_t input[kSide][kSide][kInputs], weights[kOutputs][kKernel][kKernel][kInputs];
static int8_t output[kSide][kSide][kOutputs];

static void fill(int8_t* bytes, unsigned count, uint32_t* seed) {
  for (unsigned i = 0; i < count; ++i) bytes[i] = next_random(seed);
}

// Sizes are arguments, so that the compiler can neither unroll its loops nor use Helium.
__attribute__((noipa, optimize("no-tree-vectorize"))) static void convolve(int side, int inputs, int zero_point) {
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      for (int channel = 0; channel < kOutputs; ++channel) {
        int32_t sum = 0;
        for (int row = y - 1; row <= y + 1; ++row) {
          for (int column = x - 1; column <= x + 1; ++column) {
            if (row < 0 || row >= side || column < 0 || column >= side) continue;
            const int8_t* weight = weights[channel][row - y + 1][column - x + 1];
            for (int i = 0; i < inputs; ++i) sum += (input[row][column][i] - zero_point) * weight[i];
          }
        }
        const int32_t scaled = ((int64_t)sum * 1518500250 + (1LL << 39)) >> 40;
        output[y][x][channel] = scaled < -128 ? -128 : scaled > 127 ? 127 : scaled;
      }
    }
  }
}

uint32_t run_round(uint32_t seed) {
  fill((int8_t*)input, sizeof input, &seed);
  fill((int8_t*)weights, sizeof weights, &seed);
  convolve(kSide, kInputs, seed % 16);
  uint32_t checksum = 0;
  for (unsigned i = 0; i < sizeof output; ++i) checksum = checksum * 33 + ((int8_t*)output)[i];
  return checksum;
}
