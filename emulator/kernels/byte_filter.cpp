#include "emulator/kernels/byte_filter.h"

#include <array>

namespace npuemu::kernels {

void ByteFilter::add_up() {
  constexpr int64_t kSafeQuads = 256;  // So many weights add up within 16 bits.
  totals_.assign(round_up(outputs_, kGroup), 0);
  const int8_t* weights = weights_.data();
  for (int32_t output = 0; output < outputs_; output += kGroup) {
    for (int64_t first = 0; first < quads_; first += kSafeQuads) {
      std::array<int16_t, kQuadWeights> sums{};
      for (int64_t quad = first; quad < std::min(quads_, first + kSafeQuads); ++quad, weights += kQuadWeights) {
        for (int n = 0; n < kQuadWeights; ++n) sums[n] = static_cast<int16_t>(sums[n] + weights[n]);
      }
      for (int n = 0; n < kQuadWeights; ++n) totals_[output + n / 4] += sums[n];
    }
  }
}

}  // namespace npuemu::kernels
