// Convolutions that scale their sums while those are in registers, and write the bytes straight to the feature map. The
// scaling and the cache misses then overlap the multiplications. It takes AVX-512's 32 registers and masked stores.

namespace npuemu::kernels::HWY_NAMESPACE {
namespace {

static_assert(kLanes == kGroup);

/// A sink for the sums of one or two groups. With kChannels of half a group, two pixels share a vector.
template <ByteScales::Kind kKind, int kGroups, int kChannels>
class ByteStore {
 public:
  HWY_INLINE ByteStore(const ByteResults& results, int32_t outputs)
      : lanes_{{*results.scales.group, 0}, {*results.second_group, 0}},
        zero_point_(hn::Set(d_pairs, results.scales.zero_point)),
        min_(hn::Set(d8, results.scales.min)),
        max_(hn::Set(d8, results.scales.max)),
        flip_(hn::Set(d8, static_cast<int8_t>(results.flip))),
        data_{results.data, results.data + (kGroups - 1) * results.group_stride},
        pixel_offsets_(results.pixel_offsets),
        last_channels_(static_cast<__mmask16>((1 << (outputs - (kGroups - 1) * kGroup)) - 1)) {}

  template <int kPixels>
  HWY_INLINE void take(int64_t first, const V32 (&sums)[kPixels][kGroups]) const {
    write(sums, [this, first](int pixel) { return pixel_offsets_[first + pixel]; });
  }

  /// Each stage is done for all the sums before the next, since a host would otherwise wait on one long chain.
  template <int kPixels, typename Offset>
  HWY_INLINE void write(const V32 (&sums)[kPixels][kGroups], Offset offset_of) const {
    constexpr int kBricks = kPixels * kGroups;
    constexpr int kCount = ceil_div(kBricks, 4 * kPerVector);
    V32 values[kCount][4];
    HWY_UNROLL(16)
    for (int v = 0; v < 4 * kCount; ++v) {
      const int n = std::min(v * kPerVector, kBricks - 1);
      V32 sum = sums[n / kGroups][n % kGroups];
      if (kPerVector == 2) sum = hn::ConcatLowerLower(d32, sums[std::min(n + 1, kPixels - 1)][0], sum);
      const Lanes& lanes = lanes_[n % kGroups];
      values[v / 4][v % 4] =
          kKind == ByteScales::Kind::rectified ? lanes.scale_positive(sum) : lanes.template scale<true>(sum);
    }
    V8 bytes[kCount];
    HWY_UNROLL(4)
    for (int v = 0; v < kCount; ++v) bytes[v] = narrow_to_bytes(values[v], zero_point_);
    __m128i quarters[kCount][4];
    HWY_UNROLL(4)
    for (int v = 0; v < kCount; ++v) {
      const __m512i all = hn::Xor(hn::Min(hn::Max(bytes[v], min_), max_), flip_).raw;
      quarters[v][0] = quarter<0>(all);
      quarters[v][1] = quarter<1>(all);
      quarters[v][2] = quarter<2>(all);
      quarters[v][3] = quarter<3>(all);
    }
    HWY_UNROLL(16)
    for (int n = 0; n < kBricks; ++n) {
      const __m128i part = quarters[n / kPerVector / 4][n / kPerVector % 4];
      uint8_t* to = data_[n % kGroups] + offset_of(n / kGroups);
      if (n % kGroups < kGroups - 1) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(to), part);
      } else {
        _mm_mask_storeu_epi8(to, last_channels_, n % kPerVector == 0 ? part : _mm_unpackhi_epi64(part, part));
      }
    }
  }

 private:
  static constexpr int kPerVector = kGroup / kChannels;

  template <int kIndex>
  static HWY_INLINE __m128i quarter(__m512i bytes) {
    return _mm512_maskz_extracti32x4_epi32(0xf, bytes, kIndex);
  }

  Lanes lanes_[2];
  V16 zero_point_;
  V8 min_, max_, flip_;
  uint8_t* data_[2];
  const int64_t* pixel_offsets_;
  __mmask16 last_channels_;
};

template <ByteScales::Kind kKind, int kGroups, int kChannels>
HWY_NOINLINE void multiply_to_bytes_as(const Words words, const Products& products, const ByteResults& results) {
  constexpr int kPixels = 8;
  multiply_tiles<QuadSums, kPixels>(words, Columns<kGroups>(products, 0),
                                    ByteStore<kKind, kGroups, kChannels>(results, products.outputs));
}

template <ByteScales::Kind kKind>
void multiply_to_bytes_of(const Words& words, const Products& products, const ByteResults& results) {
  if (products.outputs > kGroup) return multiply_to_bytes_as<kKind, 2, kGroup>(words, products, results);
  if (results.scales.channels == kGroup) return multiply_to_bytes_as<kKind, 1, kGroup>(words, products, results);
  multiply_to_bytes_as<kKind, 1, kGroup / 2>(words, products, results);
}

void multiply_to_bytes(const Words& words, const Products& products, const ByteResults& results) {
  using enum ByteScales::Kind;
  (results.scales.kind == rectified ? multiply_to_bytes_of<rectified> : multiply_to_bytes_of<simple>)(words, products,
                                                                                                      results);
}

/// A depthwise 3 x 3 kernel on one group of channels. A vector of four bricks, transposed, has four columns of a
/// channel in each lane. At a stride of 1 that serves two outputs.
template <int kStride>
class BrickSweep {
 public:
  HWY_INLINE explicit BrickSweep(const BrickWindows& windows)
      : windows_(windows),
        start_(hn::Load(d32, windows.start)),
        zero_point_(hn::Set(du8, windows.zero_point).raw),
        flip_(hn::Set(du8, windows.flip).raw),
        channels_(((uint64_t{1} << windows.channels) - 1) * 0x0001'0001'0001'0001) {
    HWY_UNROLL(3)
    for (int row = 0; row < 3; ++row) {
      V32 quads = hn::Zero(d32);
      HWY_UNROLL(3)
      for (int x = 0; x < 3; ++x) {
        const V32 column = load_words(windows.weights + x * kTermBytes);
        const V32 weight = hn::And(hn::ShiftRightSame(column, 8 * row), hn::Set(d32, 0xff));
        quads = hn::Or(quads, hn::ShiftLeftSame(weight, 8 * x));
      }
      weights_[row][0] = quads;
      weights_[row][1] = hn::ShiftLeft<8>(quads);
    }
  }

  /// Makes kRows whole rows of the output, from row `y` on.
  template <int kRows, typename Sink>
  HWY_INLINE void sweep(int32_t y, const int64_t* offsets, const Sink& sink) const {
    constexpr int kInputRows = (kRows - 1) * kStride + 3;
    const uint8_t* rows[kInputRows];
    HWY_UNROLL(16)
    for (int n = 0; n < kInputRows; ++n) {
      const uint8_t* row = windows_.rows[y * kStride + n];
      rows[n] = row == nullptr ? windows_.padding : row + windows_.group_offset;
    }
    const int64_t width = windows_.width;
    for (int64_t next = 0; next < width; next += kColumns) {
      const int64_t x = std::min(next, width - kColumns);
      const int64_t column = x * kStride - windows_.pad_left;
      const __mmask64 inside = bytes_inside(column);
      QuadSums sums[kRows][kColumns];
      HWY_UNROLL(16)
      for (int n = 0; n < kInputRows; ++n) {
        const V32 quads = transposed(_mm512_mask_loadu_epi8(zero_point_, inside, rows[n] + column * kGroup));
        HWY_UNROLL(8)
        for (int k = 0; k < kRows * kColumns; ++k) {
          const int tap = n - k / kColumns * kStride;
          QuadSums& sum = sums[k / kColumns][k % kColumns];
          if (tap == 0) sum.begin(start_);
          if (tap >= 0 && tap < 3) sum.add(quads, weights_[tap][k % kColumns]);
        }
      }
      V32 totals[kRows * kColumns][1];
      HWY_UNROLL(8)
      for (int k = 0; k < kRows * kColumns; ++k) totals[k][0] = sums[k / kColumns][k % kColumns].sums;
      sink.write(totals, [=](int k) { return offsets[(y + k / kColumns) * width + x + k % kColumns]; });
    }
  }

 private:
  static constexpr int kColumns = kStride == 1 ? 2 : 1;

  /// Of the four bricks from this column on.
  HWY_INLINE __mmask64 bytes_inside(int64_t column) const {
    const int64_t before = std::max<int64_t>(0, -column),
                  after = std::max<int64_t>(0, column + 4 - windows_.input_width);
    return channels_ & UINT64_MAX << kGroup * before & UINT64_MAX >> kGroup * after;
  }

  HWY_INLINE V32 transposed(__m512i bricks) const {
    const __m512i words = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m512i bytes = _mm512_set4_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400);
    return V32{
        _mm512_shuffle_epi8(_mm512_maskz_permutexvar_epi32(0xffff, words, _mm512_xor_si512(bricks, flip_)), bytes)};
  }

  BrickWindows windows_;
  V32 start_;
  __m512i zero_point_, flip_;
  uint64_t channels_;
  V32 weights_[3][2];
};

template <ByteScales::Kind kKind, int kChannels, int kStride>
HWY_NOINLINE void sweep_to_bytes_as(const BrickWindows& windows, const ByteResults& results) {
  const BrickSweep<kStride> kernel(windows);
  const ByteStore<kKind, 1, kChannels> sink(results, windows.channels);
  const int64_t* offsets = results.pixel_offsets;
  const int32_t height = windows.height;
  int32_t y = 0;
  for (; y + 4 <= height; y += 4) kernel.template sweep<4>(y, offsets, sink);
  if (height % 4 == 3) kernel.template sweep<3>(y, offsets, sink);
  if (height % 4 == 2) kernel.template sweep<2>(y, offsets, sink);
  if (height % 4 == 1) kernel.template sweep<1>(y, offsets, sink);
}

template <ByteScales::Kind kKind, int kChannels>
void sweep_to_bytes_of(const BrickWindows& windows, const ByteResults& results) {
  (windows.stride == 1 ? sweep_to_bytes_as<kKind, kChannels, 1> : sweep_to_bytes_as<kKind, kChannels, 2>)(windows,
                                                                                                          results);
}

void sweep_to_bytes(const BrickWindows& windows, const ByteResults& results) {
  using enum ByteScales::Kind;
  constexpr std::array kLoops{sweep_to_bytes_of<simple, kGroup>, sweep_to_bytes_of<simple, kGroup / 2>,
                              sweep_to_bytes_of<rectified, kGroup>, sweep_to_bytes_of<rectified, kGroup / 2>};
  kLoops[(results.scales.kind == simple ? 0 : 2) + (results.scales.channels == kGroup ? 0 : 1)](windows, results);
}

}  // namespace
}  // namespace npuemu::kernels::HWY_NAMESPACE
