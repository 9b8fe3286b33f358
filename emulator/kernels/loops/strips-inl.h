// The loops from 16-bit tensors to strips, and from strips to memory.

namespace npuemu::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE V32 load_widened(const int16_t* from) {
  return hn::PromoteTo(d32, hn::LoadU(hn::Rebind<int16_t, D32>(), from));
}

template <typename Element>
void load_as(const PixelRun run, int32_t depth, int32_t zero_point, int16_t* to, int64_t pixel_stride) {
  constexpr hn::CappedTag<int16_t, kGroup> d16;
  constexpr hn::Rebind<Element, decltype(d16)> d_stored;
  constexpr hn::Repartition<uint8_t, decltype(d_stored)> d_bytes;
  const auto offset = hn::Set(d16, static_cast<int16_t>(zero_point));
  // The last group goes first: it may spill into the next pixel, whose own groups then overwrite that.
  for (int32_t group = (depth - 1) / kGroup; group >= 0; --group) {
    const uint8_t* from = run.data + group * run.group_stride;
    int16_t* column = to + group * kGroup;
    for (int64_t n = 0; n < run.count; ++n) {
      for (size_t lane = 0; lane < kGroup; lane += hn::MaxLanes(d16)) {
        const auto stored =
            hn::BitCast(d_stored, hn::LoadU(d_bytes, from + (n * run.pixel_stride + lane * sizeof(Element))));
        if constexpr (sizeof(Element) == 1) {
          hn::StoreU(hn::Sub(hn::PromoteTo(d16, stored), offset), d16, column + n * pixel_stride + lane);
        } else {
          hn::StoreU(hn::Sub(stored, offset), d16, column + n * pixel_stride + lane);
        }
      }
    }
  }
}

void load(const PixelRun& run, int32_t depth, int32_t zero_point, int16_t* to, int64_t pixel_stride) {
  if (run.type == ElementType::int8) return load_as<int8_t>(run, depth, zero_point, to, pixel_stride);
  if (run.type == ElementType::uint8) return load_as<uint8_t>(run, depth, zero_point, to, pixel_stride);
  load_as<int16_t>(run, depth, zero_point, to, pixel_stride);
}

template <typename Element>
HWY_INLINE auto low_bytes(V32 values) {
  constexpr hn::Rebind<Element, D32> d_stored;
  constexpr hn::Repartition<uint8_t, decltype(d_stored)> d_bytes;
  if constexpr (sizeof(Element) == 4) {
    return hn::BitCast(d_bytes, values);
  } else {
    return hn::BitCast(d_bytes, hn::TruncateTo(d_stored, hn::BitCast(hn::RebindToUnsigned<D32>(), values)));
  }
}

/// Copies fewer than twice kPiece bytes, in pieces of fixed sizes.
template <size_t kPiece>
HWY_INLINE void copy_short(const uint8_t* from, size_t count, uint8_t* to) {
  const size_t piece = count & kPiece;
  if (piece != 0) std::memcpy(to, from, kPiece);
  if constexpr (kPiece > 1) copy_short<kPiece / 2>(from + piece, count, to + piece);
}

template <typename Element>
void store_as(const Strip<int32_t>& strip, int32_t first, const PixelRun run) {
  constexpr hn::DFromV<decltype(low_bytes<Element>(V32()))> d_bytes;
  constexpr size_t kStoredBytes = kLanes * sizeof(Element);
  const uint32_t depth = strip.depth();
  const int64_t pixel_stride = strip.pixel_stride();
  const int32_t* pixels = strip.pixel(first);
  for (uint32_t channel = 0; channel < depth; channel += kLanes) {
    const auto bytes = [&](int64_t n)
                           HWY_ATTR { return low_bytes<Element>(hn::Load(d32, pixels + n * pixel_stride + channel)); };
    uint8_t* to =
        run.data + (channel / kGroup * run.group_stride + static_cast<int64_t>(channel % kGroup * sizeof(Element)));
    if (channel + kLanes <= depth) {
      for (int64_t n = 0; n < run.count; ++n) hn::StoreU(bytes(n), d_bytes, to + n * run.pixel_stride);
      continue;
    }
    for (int64_t n = 0; n < run.count; ++n) {
      std::array<uint8_t, kStoredBytes> last;
      hn::StoreU(bytes(n), d_bytes, last.data());
      copy_short<kStoredBytes / 2>(last.data(), (depth - channel) * sizeof(Element), to + n * run.pixel_stride);
    }
  }
}

void store(const Strip<int32_t>& strip, int32_t first, const PixelRun& run) {
  if (traits(run.type).bytes == 1) return store_as<uint8_t>(strip, first, run);
  if (traits(run.type).bytes == 2) return store_as<uint16_t>(strip, first, run);
  store_as<uint32_t>(strip, first, run);
}

/// A widened input is a pair whose second half, its sign, meets a weight of zero.
template <int kPixels>
HWY_INLINE void depthwise_tile(const Terms& terms, int32_t first, const int16_t* filter, int32_t depth, int32_t* to,
                               int64_t pixel_stride) {
  const int16_t* pixels[kPixels];
  HWY_UNROLL(4)
  for (int p = 0; p < kPixels; ++p) pixels[p] = terms.input + terms.pixel_offsets[first + p];
  for (int32_t channel = 0; channel < depth; channel += kLanes) {
    const int16_t* weights =
        filter + channel / kGroup * std::ssize(terms.term_offsets) * Filter::kPairWeights + channel % kGroup * 2;
    PairSums sums[kPixels];
    HWY_UNROLL(4)
    for (int p = 0; p < kPixels; ++p) sums[p].begin(hn::Zero(d32));
    for (const int64_t offset : terms.term_offsets) {
      const V32 pairs = hn::BitCast(d32, hn::Load(d_pairs, weights));
      HWY_UNROLL(4)
      for (int p = 0; p < kPixels; ++p) sums[p].add(load_widened(pixels[p] + (offset + channel)), pairs);
      weights += Filter::kPairWeights;
    }
    HWY_UNROLL(4)
    for (int p = 0; p < kPixels; ++p)
      hn::Store(sums[p].total(hn::Zero(d32)), d32, to + (first + p) * pixel_stride + channel);
  }
}

void multiply_depthwise(const Terms& shared_terms, const int16_t* weights, Strip<int32_t>& sums) {
  constexpr int kPixels = 4;
  const Terms terms = shared_terms;
  const int32_t count = sums.pixels().count;
  int32_t n = 0;
  for (; n + kPixels <= count; n += kPixels) {
    depthwise_tile<kPixels>(terms, n, weights, sums.depth(), sums.pixel(0), sums.pixel_stride());
  }
  for (; n < count; ++n) depthwise_tile<1>(terms, n, weights, sums.depth(), sums.pixel(0), sums.pixel_stride());
}

template <Reduction kReduction>
void pool_as(const Terms terms, Strip<int32_t>& results) {
  const int32_t depth = results.depth();
  for (int32_t n = 0; n < results.pixels().count; ++n) {
    int32_t* to = results.pixel(n);
    for (int32_t channel = 0; channel < depth; channel += kGroup) {
      constexpr int kVectors = kGroup / kLanes;
      const int16_t* from = terms.input + terms.pixel_offsets[n] + channel;
      V32 group[kVectors];
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) group[v] = load_widened(from + terms.term_offsets[0] + v * kLanes);
      for (const int32_t offset : terms.term_offsets.subspan(1)) {
        HWY_UNROLL(4)
        for (int v = 0; v < kVectors; ++v) {
          const V32 value = load_widened(from + offset + v * kLanes);
          if constexpr (kReduction == Reduction::sum) group[v] = hn::Add(group[v], value);
          if constexpr (kReduction == Reduction::max) group[v] = hn::Max(group[v], value);
          if constexpr (kReduction == Reduction::min) group[v] = hn::Min(group[v], value);
        }
      }
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) hn::Store(group[v], d32, to + channel + v * kLanes);
    }
  }
}

void pool(const Terms& terms, Reduction reduction, Strip<int32_t>& results) {
  if (reduction == Reduction::sum) return pool_as<Reduction::sum>(terms, results);
  if (reduction == Reduction::max) return pool_as<Reduction::max>(terms, results);
  pool_as<Reduction::min>(terms, results);
}

HWY_INLINE V32 load_operand(const VectorOperand& operand, int32_t n, int32_t channel) {
  const int16_t* pixel = operand.values + operand.pixel_offsets[n];
  return operand.one_channel ? hn::Set(d32, *pixel) : load_widened(pixel + channel);
}

/// Inlined, so that arguments which are constants take the choices out of the loop.
HWY_INLINE void combine_as(const VectorOperand a, const VectorOperand b, Arithmetic arithmetic, bool scaled,
                           Strip<int32_t>& results) {
  static constexpr ScaleGroup kUnused;
  const Lanes scale_a(scaled ? *a.scale : kUnused, 0);
  const Lanes scale_b(scaled ? *b.scale : kUnused, 0);
  const int32_t depth = results.depth();
  for (int32_t n = 0; n < results.pixels().count; ++n) {
    int32_t* to = results.pixel(n);
    for (int32_t channel = 0; channel < depth; channel += kLanes) {
      const V32 unscaled = load_operand(a, n, channel);
      V32 first = unscaled;
      V32 second = arithmetic == Arithmetic::leaky ? unscaled : load_operand(b, n, channel);
      if (scaled) {
        first = scale_a.scale<false>(first);
        second = scale_b.scale<false>(second);
      }
      // clang-format off
      switch (arithmetic) {
        case Arithmetic::add: first = hn::Add(first, second); break;
        case Arithmetic::subtract: first = hn::Sub(first, second); break;
        case Arithmetic::multiply: first = hn::Mul(first, second); break;
        case Arithmetic::min: first = hn::Min(first, second); break;
        case Arithmetic::max: first = hn::Max(first, second); break;
        case Arithmetic::abs: first = hn::Abs(first); break;
        default: first = hn::IfNegativeThenElse(unscaled, second, first);
      }
      // clang-format on
      hn::Store(first, d32, to + channel);
    }
  }
}

void combine(const VectorOperand& a, const VectorOperand& b, Arithmetic arithmetic, Strip<int32_t>& results) {
  const bool scaled = a.scale != nullptr;
  if (!a.one_channel && !b.one_channel) {
    if (arithmetic == Arithmetic::add && scaled) return combine_as(a, b, Arithmetic::add, true, results);
    if (arithmetic == Arithmetic::multiply && !scaled) return combine_as(a, b, Arithmetic::multiply, false, results);
  }
  combine_as(a, b, arithmetic, scaled, results);
}

template <bool kSimple>
void requantise_as(const VectorScales& scales, Strip<int32_t>& sums) {
  const V32 zero_point = hn::Set(d32, scales.zero_point);
  const V32 min = hn::Set(d32, scales.min);
  const V32 max = hn::Set(d32, scales.max);
  const int64_t pixel_stride = sums.pixel_stride();
  const int32_t count = sums.pixels().count;
  for (int32_t channel = 0; channel < sums.depth(); channel += kLanes) {
    const ScaleGroup& group = scales.groups[scales.per_channel ? channel / kGroup : 0];
    const Lanes lanes(group, channel % kGroup);
    const V32 bias = hn::Load(d32, &group.bias[channel % kGroup]);
    const V32 limit = hn::Load(d32, &group.limit[channel % kGroup]);
    int32_t* column = sums.pixel(0) + channel;
    for (int32_t n = 0; n < count; ++n) {
      V32 value = hn::Add(hn::Load(d32, column + n * pixel_stride), bias);
      if constexpr (!kSimple) value = hn::Min(hn::Max(value, hn::Neg(limit)), limit);
      value = hn::Min(hn::Max(lanes.scale<kSimple>(value), min), max);
      hn::Store(hn::Add(value, zero_point), d32, column + n * pixel_stride);
    }
  }
}

void requantise(const VectorScales& scales, Strip<int32_t>& sums) {
  scales.simple ? requantise_as<true>(scales, sums) : requantise_as<false>(scales, sums);
}

}  // namespace
}  // namespace npuemu::kernels::HWY_NAMESPACE
