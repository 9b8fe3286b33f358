// The loops of byte_convolution.cpp. A brick is the 16 bytes of one pixel's group of channels.

namespace npuemu::kernels::HWY_NAMESPACE {
namespace {

/// Copies at least one vector of `D`, and so the last may overlap the one before it.
template <typename D>
HWY_INLINE void copy_flipped(D d, const uint8_t* from, uint8_t* to, int64_t count, hn::Vec<D> flip) {
  const int64_t last = count - static_cast<int64_t>(hn::MaxLanes(d));
  for (int64_t n = 0; n < last; n += hn::MaxLanes(d)) hn::StoreU(hn::Xor(hn::LoadU(d, from + n), flip), d, to + n);
  hn::StoreU(hn::Xor(hn::LoadU(d, from + last), flip), d, to + last);
}

/// Uses the widest vectors, of up to kBytes, that a pixel fills.
template <int kBytes>
HWY_INLINE void copy_pixels_by(const PixelCopy& copy) {
  if constexpr (kBytes > 1) {
    if (copy.bytes < kBytes) return copy_pixels_by<kBytes / 2>(copy);
  }
  constexpr hn::CappedTag<uint8_t, kBytes> d;
  const auto flip = hn::Set(d, copy.flip);
  for (int64_t row = 0; row < copy.rows; ++row) {
    const uint8_t* from = copy.from + row * copy.from_row_stride;
    uint8_t* to = copy.to + row * copy.to_row_stride;
    if (copy.bytes == kBytes) {
      HWY_UNROLL(2)
      for (int64_t n = 0; n < copy.pixels; ++n) {
        copy_flipped(d, from + n * copy.from_pixel_stride, to + n * copy.to_pixel_stride, kBytes, flip);
      }
    } else {
      for (int64_t n = 0; n < copy.pixels; ++n) {
        copy_flipped(d, from + n * copy.from_pixel_stride, to + n * copy.to_pixel_stride, copy.bytes, flip);
      }
    }
  }
}

void copy_pixels(const PixelCopy& shared) {
  PixelCopy copy = shared;  // The bytes that are written cannot alias a copy.
  if (copy.from_pixel_stride == copy.bytes && copy.to_pixel_stride == copy.bytes) {
    // Without gaps, a row is one long pixel, and rows take the place of pixels.
    copy.bytes *= copy.pixels;
    copy.pixels = std::exchange(copy.rows, 1);
    copy.from_pixel_stride = copy.from_row_stride;
    copy.to_pixel_stride = copy.to_row_stride;
  }
  copy_pixels_by<kVectorBytes>(copy);
}

// Hosts without a dot product of bytes make two pairs of each quad: its even bytes and its odd ones.

HWY_INLINE V32 signed_pair(V32 quads, int odd) {
  const V16 halves = hn::BitCast(d_pairs, quads);
  return hn::BitCast(d32, hn::ShiftRight<8>(odd != 0 ? halves : hn::ShiftLeft<8>(halves)));
}

void split_inputs(const uint8_t* quads, int64_t bytes, uint8_t* even, uint8_t* odd) {
  for (int64_t n = 0; n < bytes; n += kVectorBytes) {
    const auto halves = hn::BitCast(du16, hn::Load(du8, quads + n));
    hn::Store(hn::BitCast(du8, hn::And(halves, hn::Set(du16, 0xff))), du8, even + n);
    hn::Store(hn::BitCast(du8, hn::ShiftRight<8>(halves)), du8, odd + n);
  }
}

void split_weights(const uint8_t* quads, int64_t terms, uint8_t* pairs) {
  for (int64_t term = 0; term < terms; ++term, quads += kTermBytes, pairs += 2 * kTermBytes) {
    HWY_UNROLL(4)
    for (int n = 0; n < kTermBytes; n += kVectorBytes) {
      const V32 words = load_words(quads + n);
      hn::Store(hn::BitCast(du8, signed_pair(words, 0)), du8, pairs + n);
      hn::Store(hn::BitCast(du8, signed_pair(words, 1)), du8, pairs + kTermBytes + n);
    }
  }
}

/// A depthwise window on one vector of channels. The rows of each of its columns are gathered into words once, and stay
/// in registers while the window slides over them.
template <typename Sum, int kSide>
class SlidingWindow {
 public:
  HWY_INLINE SlidingWindow(const uint8_t* weights, int lane) {
    HWY_UNROLL(4)
    for (int byte = 0; byte < 4; ++byte) {
      // An index with bit 7 set gives zero.
      const auto others = static_cast<int32_t>(0x80808080U & ~(0xffU << 8 * byte));
      to_byte_[byte] = hn::BitCast(du8, hn::Or(hn::ShiftLeftSame(hn::Iota(d32, lane), 8 * byte), hn::Set(d32, others)));
    }
    HWY_UNROLL(8)
    for (int x = 0; x < kSide; ++x) {
      HWY_UNROLL(4)
      for (int w = 0; w < kWords; ++w) {
        const V32 quads = load_words(weights + (x * ceil_div(kSide, 4) + (kPairs ? w / 2 : w)) * kTermBytes + 4 * lane);
        weights_[x][w] = kPairs ? signed_pair(quads, w % 2) : quads;
        columns_[x][w] = hn::Zero(d32);
      }
    }
  }

  /// Moves on by the column that starts at this brick.
  HWY_INLINE void slide(const uint8_t* brick, int64_t row_stride) {
    HWY_UNROLL(4)
    for (int w = 0; w < kWords; ++w) {
      HWY_UNROLL(8)
      for (int x = 1; x < kSide; ++x) columns_[x - 1][w] = columns_[x][w];
      V32 parts[4];
      HWY_UNROLL(4)
      for (int byte = 0; byte < 4; ++byte) {
        const int row = kPairs ? w / 2 * 4 + w % 2 + byte : 4 * w + byte;
        parts[byte] = hn::Zero(d32);
        if (row >= kSide || (kPairs && byte % 2 == 1)) continue;
        const auto bytes = hn::LoadDup128(du8, brick + row * row_stride);
        parts[byte] = hn::BitCast(d32, hn::TableLookupBytesOr0(bytes, to_byte_[byte]));
      }
      columns_[kSide - 1][w] = hn::Or(hn::Or3(parts[0], parts[1], parts[2]), parts[3]);
    }
  }

  HWY_INLINE V32 sum(V32 start) const {
    Sum sums;
    sums.begin(start);
    HWY_UNROLL(16)
    for (int n = 0; n < kSide * kWords; ++n)
      sums.add(columns_[n / kWords][n % kWords], weights_[n / kWords][n % kWords]);
    return sums.total(start);
  }

 private:
  static constexpr bool kPairs = Sum::kInputs == 2;
  static constexpr int kWords = ceil_div(kSide, Sum::kInputs);

  hn::Vec<decltype(du8)> to_byte_[4];
  V32 weights_[kSide][kWords];
  V32 columns_[kSide][kWords];
};

template <typename Sum, int kSide, int kStride>
HWY_NOINLINE void slide_over(const DepthwisePlane plane) {
  for (int lane = 0; lane < plane.channels; lane += kLanes) {
    SlidingWindow<Sum, kSide> window(plane.weights, lane);
    const V32 start = hn::Load(d32, plane.start + lane);
    int32_t* to = plane.sums + lane;
    for (int64_t y = 0; y < plane.height; ++y) {
      const uint8_t* brick = plane.bricks + y * plane.stride_y * plane.row_stride;
      HWY_UNROLL(4)
      for (int x = 0; x < kSide - kStride; ++x, brick += kGroup) window.slide(brick, plane.row_stride);
      for (int32_t x = 0; x < plane.width; ++x, to += kGroup) {
        HWY_UNROLL(2)
        for (int step = 0; step < kStride; ++step, brick += kGroup) window.slide(brick, plane.row_stride);
        hn::Store(window.sum(start), d32, to);
      }
    }
  }
}

template <typename Sum>
void slide(const DepthwisePlane& plane) {
  if (plane.side == 3) return plane.stride_x == 1 ? slide_over<Sum, 3, 1>(plane) : slide_over<Sum, 3, 2>(plane);
  plane.stride_x == 1 ? slide_over<Sum, 5, 1>(plane) : slide_over<Sum, 5, 2>(plane);
}

/// The sums from the nth on, of pixels of which only the first kChannels count.
template <int kChannels>
HWY_INLINE V32 load_sums(const int32_t* sums, uint64_t n) {
  const int32_t* from = sums + n / kChannels * kGroup + n % kChannels;
  if constexpr (kLanes > kChannels) {
    constexpr hn::CappedTag<int32_t, kChannels> half;
    return hn::Combine(d32, hn::Load(half, from + kGroup), hn::Load(half, from));
  } else {
    return hn::Load(d32, from);
  }
}

template <ByteScales::Kind kKind, int kChannels>
HWY_NOINLINE void scale_to_bytes_as(const ByteScales& scales, const int32_t* sums, int64_t pixels, uint8_t* bricks) {
  const ScaleGroup& group = *scales.group;
  const Lanes lanes[4] = {
      {group, 0}, {group, kLanes % kGroup}, {group, 2 * kLanes % kGroup}, {group, 3 * kLanes % kGroup}};
  const V16 zero_point = hn::Set(d_pairs, scales.zero_point);
  const V8 min = hn::Set(d8, scales.min);
  const V8 max = hn::Set(d8, scales.max);
  for (int64_t n = 0; n < pixels * kChannels; n += 4 * kLanes, sums += 4 * kLanes / kChannels * kGroup) {
    V32 values[4];
    HWY_UNROLL(4)
    for (int v = 0; v < 4; ++v) {
      const V32 sum = load_sums<kChannels>(sums, v * kLanes);
      if constexpr (kKind == ByteScales::Kind::rectified) {
        values[v] = lanes[v].scale_positive(sum);
      } else if constexpr (kKind == ByteScales::Kind::simple) {
        values[v] = lanes[v].template scale<true>(sum);
      } else {
        const V32 limit = hn::Load(d32, &group.limit[v * kLanes % kGroup]);
        values[v] = lanes[v].template scale<false>(hn::Min(hn::Max(sum, hn::Neg(limit)), limit));
      }
    }
    hn::Store(hn::BitCast(du8, hn::Min(hn::Max(narrow_to_bytes(values, zero_point), min), max)), du8, bricks + n);
  }
}

template <int kChannels>
void scale_to_bytes_of(const ByteScales& scales, const int32_t* sums, int64_t pixels, uint8_t* bricks) {
  using Kind = ByteScales::Kind;
  if (scales.kind == Kind::rectified)
    return scale_to_bytes_as<Kind::rectified, kChannels>(scales, sums, pixels, bricks);
  if (scales.kind == Kind::simple) return scale_to_bytes_as<Kind::simple, kChannels>(scales, sums, pixels, bricks);
  scale_to_bytes_as<Kind::general, kChannels>(scales, sums, pixels, bricks);
}

void scale_to_bytes(const ByteScales& scales, const int32_t* sums, int64_t pixels, uint8_t* bricks) {
  (scales.channels == kGroup ? scale_to_bytes_of<kGroup> : scale_to_bytes_of<kGroup / 2>)(scales, sums, pixels, bricks);
}

void look_up(const uint8_t* table, uint8_t flip, int64_t bytes, uint8_t* bricks) {
  for (int64_t n = 0; n < bytes; n += kVectorBytes) {
    const auto indices = hn::Xor(hn::Load(du8, bricks + n), hn::Set(du8, flip));
    const auto column = hn::And(indices, hn::Set(du8, 15));
    const auto row = hn::ShiftRight<4>(indices);
    auto results = hn::Zero(du8);
    HWY_UNROLL(16)
    for (int r = 0; r < 16; ++r) {
      const auto entries = hn::TableLookupBytes(hn::LoadDup128(du8, table + 16 * r), column);
      results = hn::IfThenElse(hn::Eq(row, hn::Set(du8, static_cast<uint8_t>(r))), entries, results);
    }
    hn::Store(results, du8, bricks + n);
  }
}

}  // namespace
}  // namespace npuemu::kernels::HWY_NAMESPACE
