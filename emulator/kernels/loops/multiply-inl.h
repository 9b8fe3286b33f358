// The loop that every convolution but a depthwise one spends its time in.

namespace npuemu::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE V32 load_words(const uint8_t* from) { return hn::BitCast(d32, hn::Load(du8, from)); }

/// Some vectors of outputs, side by side.
template <int kVectors>
struct Columns {
  HWY_INLINE Columns(const Products& products, uint32_t output) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v, output += kLanes) {
      weights[v] = products.weights + output / kGroup * products.weight_group_bytes + output % kGroup * 4;
      start[v] = products.start == nullptr ? hn::Zero(d32) : hn::Load(d32, products.start + output);
    }
  }

  const uint8_t* weights[kVectors];
  V32 start[kVectors];
};

/// Makes the sums of kPixels pixels and kVectors vectors of outputs in registers, and gives them to the sink.
template <typename Sum, int kPixels, int kVectors, typename Sink>
HWY_INLINE void multiply_tile(const Words& words, int32_t first, const Columns<kVectors>& columns, const Sink& sink) {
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
  V32 totals[kPixels][kVectors];
  HWY_UNROLL(8)
  for (int p = 0; p < kPixels; ++p) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) totals[p][v] = sums[p][v].total(columns.start[v]);
  }
  sink.take(first, totals);
}

template <typename Sum, int kPixels, int kVectors, typename Sink>
HWY_INLINE void multiply_tiles(const Words& words, const Columns<kVectors>& columns, const Sink& sink) {
  const auto count = static_cast<int32_t>(words.pixel_offsets.size());
  int32_t n = 0;
  // For more than a few pixels at the end, a whole tile that overlaps the last is quicker than small ones.
  for (; count >= kPixels && n + kPixels / 2 < count; n += kPixels) {
    multiply_tile<Sum, kPixels>(words, std::min(n, count - kPixels), columns, sink);
  }
  for (; n + 2 <= count; n += 2) multiply_tile<Sum, 2>(words, n, columns, sink);
  if (n < count) multiply_tile<Sum, 1>(words, n, columns, sink);
}

/// A sink that stores the sums as they are.
template <int kVectors>
class SumStore {
 public:
  HWY_INLINE SumStore(const Sums& sums, uint32_t output) : pixel_stride_(sums.pixel_stride) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v, output += kLanes) {
      columns_[v] = sums.data + output / kGroup * sums.group_stride + output % kGroup;
    }
  }

  template <int kPixels>
  HWY_INLINE void take(int64_t first, const V32 (&sums)[kPixels][kVectors]) const {
    HWY_UNROLL(8)
    for (int p = 0; p < kPixels; ++p) {
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) hn::Store(sums[p][v], d32, columns_[v] + (first + p) * pixel_stride_);
    }
  }

 private:
  int32_t* columns_[kVectors];
  int64_t pixel_stride_;
};

template <typename Sum, int kVectors>
HWY_NOINLINE void multiply_columns(const Words words, const Products& products, const Sums& sums, uint32_t output) {
  multiply_tiles<Sum, Sum::kPixels>(words, Columns<kVectors>(products, output), SumStore<kVectors>(sums, output));
}

template <typename Sum>
void multiply(const Words& words, const Products& products, const Sums& sums) {
  int32_t output = 0;
  for (; output + (Sum::kVectors - 1) * kLanes < products.outputs; output += Sum::kVectors * kLanes) {
    multiply_columns<Sum, Sum::kVectors>(words, products, sums, output);
  }
  for (; output < products.outputs; output += kLanes) multiply_columns<Sum, 1>(words, products, sums, output);
}

}  // namespace
}  // namespace npuemu::kernels::HWY_NAMESPACE
