// Exact scaling in 32-bit lanes.

namespace npuemu::kernels::HWY_NAMESPACE {
namespace {

/// A vector's worth of a ScaleGroup, in registers.
class Lanes {
 public:
  HWY_INLINE Lanes(const ScaleGroup& group, int lane)
      : multiplier_(hn::Load(d32, &group.multiplier[lane])),
        odd_multiplier_(odd_to_even(multiplier_)),
        left_(hn::Load(d32, &group.left[lane])),
        right_(hn::Load(d32, &group.right[lane])),
        positive_{hn::Load(d64, &group.positive_term[lane / 2]),
                  hn::Load(d64, &group.positive_term[(kGroup + lane) / 2])},
        negative_{hn::Load(d64, &group.negative_term[lane / 2]),
                  hn::Load(d64, &group.negative_term[(kGroup + lane) / 2])} {}

  template <bool kSimple>
  HWY_INLINE V32 scale(V32 values) const {
    if constexpr (!kSimple) values = hn::Shl(values, left_);
    const V64 even = hn::MulEven(values, multiplier_);
    const V64 odd = hn::MulEven(odd_to_even(values), odd_multiplier_);
    const V64 even_sign = kSimple ? even : hn::ShiftLeft<32>(hn::BitCast(d64, values));
    const V64 even_term = hn::IfNegativeThenElse(even_sign, negative_[0], positive_[0]);
    const V64 odd_term = hn::IfNegativeThenElse(hn::BitCast(d64, values), negative_[1], positive_[1]);
    V32 upper = upper_halves(hn::Add(even, even_term), hn::Add(odd, odd_term));
    // The signed multiplication took a multiplier with bit 31 set to be 2^32 less than it is.
    if constexpr (!kSimple) upper = hn::Add(upper, hn::And(values, hn::BroadcastSignBit(multiplier_)));
    return hn::Shr(upper, right_);
  }

  /// For simple scales. It rounds a negative value as if it were positive, which still leaves it at most 0.
  HWY_INLINE V32 scale_positive(V32 values) const {
    const V64 even = hn::Add(hn::MulEven(values, multiplier_), positive_[0]);
    const V64 odd = hn::Add(hn::MulEven(odd_to_even(values), odd_multiplier_), positive_[1]);
    return hn::Shr(upper_halves(even, odd), right_);
  }

 private:
  V32 multiplier_, odd_multiplier_, left_, right_;
  V64 positive_[2], negative_[2];
};

}  // namespace
}  // namespace npuemu::kernels::HWY_NAMESPACE
