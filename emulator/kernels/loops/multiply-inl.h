// The loop that every convolution but a depthwise one spends its time in.

namespace npuemu::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE V32 load_words(const uint8_t* from) { return hn::BitCast(d32, hn::Load(du8, from)); }

/// Some vectors of outputs, side by side.
template <int kVectors>
struct Columns {
  const uint8_t* weights[kVectors];
  int32_t* sums[kVectors];
  V32 start[kVectors];
  int64_t pixel_stride;
};

/// The sums of kPixels pixels and kVectors vectors of outputs, which stay in registers.
template <typename Sum, int kPixels, int kVectors>
HWY_INLINE void multiply_tile(const Words& words, int32_t first, const Columns<kVectors>& columns) {
  Sum sums[kPixels][kVectors];
  const uint8_t* pixels[kPixels];
  HWY_UNROLL(8)
  for (int p = 0; p < kPixels; ++p) {
    pixels[p] = words.input + words.pixel_offsets[first + p];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) sums[p][v].begin(columns.start[v]);
  }
  int64_t position = 0;
  auto term = words.term_offsets.begin();
  do {
    const int64_t offset = *term;
    V32 weights[kVectors];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) weights[v] = load_words(columns.weights[v] + position);
    HWY_UNROLL(8)
    for (int p = 0; p < kPixels; ++p) {
      const V32 word = hn::Set(d32, npuemu::load<int32_t>(pixels[p] + offset));
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) sums[p][v].add_in_place(word, weights[v]);
    }
    position += kTermBytes;
  } while (++term != words.term_offsets.end());
  HWY_UNROLL(8)
  for (int p = 0; p < kPixels; ++p) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      hn::Store(sums[p][v].total(columns.start[v]), d32, columns.sums[v] + (first + p) * columns.pixel_stride);
    }
  }
}

template <typename Sum, int kVectors>
HWY_NOINLINE void multiply_columns(const Words words, const Products& products, uint32_t output) {
  Columns<kVectors> columns;
  columns.pixel_stride = products.pixel_stride;
  HWY_UNROLL(4)
  for (int v = 0; v < kVectors; ++v, output += kLanes) {
    columns.weights[v] = products.weights + output / kGroup * products.weight_group_bytes + output % kGroup * 4;
    columns.sums[v] = products.sums + output / kGroup * products.group_stride + output % kGroup;
    columns.start[v] = products.start == nullptr ? hn::Zero(d32) : hn::Load(d32, products.start + output);
  }
  const auto count = static_cast<int32_t>(words.pixel_offsets.size());
  int32_t n = 0;
  // For more than a few pixels at the end, a whole tile that overlaps the last is quicker than small ones.
  for (; count >= Sum::kPixels && n + 4 <= count; n += Sum::kPixels) {
    multiply_tile<Sum, Sum::kPixels>(words, std::min(n, count - Sum::kPixels), columns);
  }
  for (; n + 2 <= count; n += 2) multiply_tile<Sum, 2>(words, n, columns);
  if (n < count) multiply_tile<Sum, 1>(words, n, columns);
}

template <typename Sum>
void multiply(const Words& words, const Products& products) {
  int32_t output = 0;
  for (; output + (Sum::kVectors - 1) * kLanes < products.outputs; output += Sum::kVectors * kLanes) {
    multiply_columns<Sum, Sum::kVectors>(words, products, output);
  }
  for (; output < products.outputs; output += kLanes) multiply_columns<Sum, 1>(words, products, output);
}

}  // namespace
}  // namespace npuemu::kernels::HWY_NAMESPACE
