// The vector types, and all that is written for one instruction set alone.

namespace npuemu::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using D32 = hn::CappedTag<int32_t, kGroup>;
using V32 = hn::Vec<D32>;
constexpr D32 d32;
constexpr hn::Repartition<int8_t, D32> d8;
constexpr hn::Repartition<uint8_t, D32> du8;
constexpr hn::Repartition<int16_t, D32> d_pairs;
constexpr hn::Repartition<uint16_t, D32> du16;
constexpr hn::Repartition<int64_t, D32> d64;
constexpr hn::Repartition<uint64_t, D32> du64;
using V8 = hn::Vec<decltype(d8)>;
using V16 = hn::Vec<decltype(d_pairs)>;
using V64 = hn::Vec<decltype(d64)>;
constexpr int kLanes = hn::MaxLanes(d32);
constexpr int kVectorBytes = 4 * kLanes;

// A 32-bit word holds the inputs or weights of one step of a sum: a pair of 16 bits each, or a quad of bytes. The two
// classes below add up the products of such words, lane by lane, and wrap around. Each is told the sum's start twice,
// and uses it when that is cheapest. kPixels by kVectors of them fill the registers.

/// Some targets keep each sum in two halves until the end.
struct PairSums {
  static constexpr int kInputs = 2;
  static constexpr int kPixels = kLanes == 16 ? 7 : 6;
  static constexpr int kVectors = 2;

  V32 first;
  V32 second;

  HWY_INLINE void begin(V32 /*start*/) { first = second = hn::Zero(d32); }
  HWY_INLINE void add(V32 pairs, V32 weights) {
    first =
        hn::ReorderWidenMulAccumulate(d32, hn::BitCast(d_pairs, pairs), hn::BitCast(d_pairs, weights), first, second);
  }
  /// For a tile that fills the registers. Left to itself, g++ makes all the products first and spills the sums.
  HWY_INLINE void add_in_place(V32 pairs, V32 weights) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
    auto raw = first.raw;
    first = hn::Zero(d32);
    add(pairs, weights);
    asm volatile("vpaddd %1, %0, %0" : "+v"(raw) : "v"(first.raw));
    first.raw = raw;
#else
    add(pairs, weights);
#endif
  }
  HWY_INLINE V32 total(V32 start) const { return hn::Add(hn::RearrangeToOddPlusEven(first, second), start); }
};

#undef NPUEMU_HAS_QUADS
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_ARCH_ARM_A64
#define NPUEMU_HAS_QUADS

/// Highway 1.0 lacks these instructions. As assembly they need no compiler flag, so the code around them is the same
/// with and without them.
struct QuadSums {
  static constexpr int kInputs = 4;
  static constexpr int kPixels = kLanes == 16 ? 7 : 6;
  static constexpr int kVectors = kLanes == 4 ? 4 : 2;
  /// Weights are signed on every host.
  static constexpr bool kSignedInputs = HWY_ARCH_ARM_A64 != 0;

  V32 sums;

  HWY_INLINE void begin(V32 start) { sums = start; }
  HWY_INLINE void add(V32 quads, V32 weights) {
    auto raw = sums.raw;  // With a member as its operand, g++ keeps the sums in memory.
#if HWY_TARGET == HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(quads.raw), "v"(weights.raw));
#elif HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(quads.raw), "x"(weights.raw));
#elif defined(__ARM_FEATURE_DOTPROD)
    asm("sdot %0.4s, %1.16b, %2.16b" : "+w"(raw) : "w"(quads.raw), "w"(weights.raw));
#else
    // The same by its encoding, since Clang 14's assembler has no directive that allows the instruction.
    asm(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        ".set .Lnumber_of_v\\n, \\n\n"
        ".endr\n"
        ".inst 0x4e809400 + .Lnumber_of_%0 + (.Lnumber_of_%1 << 5) + (.Lnumber_of_%2 << 16)"
        : "+w"(raw)
        : "w"(quads.raw), "w"(weights.raw));
#endif
    sums.raw = raw;
  }
  HWY_INLINE void add_in_place(V32 quads, V32 weights) { add(quads, weights); }
  HWY_INLINE V32 total(V32 /*start*/) const { return sums; }
};
#endif

HWY_INLINE V32 odd_to_even(V32 values) { return hn::BitCast(d32, hn::ShiftRight<32>(hn::BitCast(du64, values))); }

/// The upper halves of the lanes of `even` and `odd`, in turn.
HWY_INLINE V32 upper_halves(V64 even, V64 odd) {
#if HWY_TARGET == HWY_AVX3
  return V32{_mm512_mask_shuffle_epi32(odd.raw, 0x5555, even.raw, _MM_PERM_DDBB)};
#else
  return hn::OddEven(hn::BitCast(d32, odd), odd_to_even(hn::BitCast(d32, even)));
#endif
}

/// Saturates four vectors to 16 bits, adds `offset`, and saturates them to bytes, in order.
HWY_INLINE V8 narrow_to_bytes(const V32 (&values)[4], V16 offset) {
#if HWY_TARGET == HWY_AVX3
  const V16 low = hn::SaturatedAdd(V16{_mm512_packs_epi32(values[0].raw, values[1].raw)}, offset);
  const V16 high = hn::SaturatedAdd(V16{_mm512_packs_epi32(values[2].raw, values[3].raw)}, offset);
  const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return V8{_mm512_maskz_permutexvar_epi32(0xffff, order, _mm512_packs_epi16(low.raw, high.raw))};
#elif HWY_TARGET == HWY_AVX2
  const V16 low = hn::SaturatedAdd(V16{_mm256_packs_epi32(values[0].raw, values[1].raw)}, offset);
  const V16 high = hn::SaturatedAdd(V16{_mm256_packs_epi32(values[2].raw, values[3].raw)}, offset);
  const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  return V8{_mm256_permutevar8x32_epi32(_mm256_packs_epi16(low.raw, high.raw), order)};
#else
  constexpr hn::Half<decltype(d_pairs)> half16;
  constexpr hn::Half<decltype(d8)> half8;
  const V16 low = hn::Combine(d_pairs, hn::DemoteTo(half16, values[1]), hn::DemoteTo(half16, values[0]));
  const V16 high = hn::Combine(d_pairs, hn::DemoteTo(half16, values[3]), hn::DemoteTo(half16, values[2]));
  return hn::Combine(d8, hn::DemoteTo(half8, hn::SaturatedAdd(high, offset)),
                     hn::DemoteTo(half8, hn::SaturatedAdd(low, offset)));
#endif
}

}  // namespace
}  // namespace npuemu::kernels::HWY_NAMESPACE
