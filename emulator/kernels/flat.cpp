#include "emulator/kernels/flat.h"

#include <bit>

#include "emulator/kernels/tensor.h"
#include "emulator/kernels/with_type.h"
#include "support/bytes.h"
#include "support/instruction_sets.h"

namespace npuemu::kernels::flat {
namespace {

/// With this, a product of two values and its rounding term add up within 64 bits.
constexpr int kMostShift = 61;

/// Calls `visit(bytes, first_channel, count)` for each whole group of pixel n, and each value after those. The count is
/// a constant, so a group becomes a few vectors with no loop around them.
template <typename Element, typename Visit>
[[gnu::always_inline]] inline void for_each_value(const PixelRun& run, int64_t n, int32_t depth, Visit&& visit) {
  uint8_t* bytes = run.data + n * run.pixel_stride;
  int32_t channel = 0;
  for (; channel + kGroup <= depth; channel += kGroup) {
    uint8_t* group = bytes + channel / kGroup * run.group_stride;
    visit(group, channel, std::integral_constant<int, kGroup>());
  }
  for (; channel < depth; ++channel) {
    uint8_t* value = bytes + channel / kGroup * run.group_stride + channel % kGroup * sizeof(Element);
    visit(value, channel, std::integral_constant<int, 1>());
  }
}

/// A Scale whose multiplier is a power of two, and the range after it.
class Finish {
 public:
  Finish(const Scale& scale, const OutputRange& range)
      : shift_(scale.shift - std::countr_zero(scale.multiplier)),
        positive_term_(rounding_term(scale, false) >> std::countr_zero(scale.multiplier)),
        negative_term_(rounding_term(scale, true) >> std::countr_zero(scale.multiplier)),
        range_(range) {}

  int32_t operator()(int64_t value) const {
    const int64_t scaled = (value + (value < 0 ? negative_term_ : positive_term_)) >> shift_;
    return static_cast<int32_t>(std::min(std::max(scaled + range_.zero_point, range_.min), range_.max));
  }

 private:
  int64_t shift_;
  int64_t positive_term_;
  int64_t negative_term_;
  OutputRange range_;
};

template <typename Combine>
void combine_with(const Finish& finish, std::span<int32_t> a, const int32_t* b, Combine combine) {
  vectorised([&] {
    const Finish copy = finish;  // It cannot alias the values.
    int32_t* const first = a.data();
    const int32_t* const second = b;
    for (size_t n = 0, count = a.size(); n < count; ++n) first[n] = copy(combine(first[n], second[n]));
  });
}

}  // namespace

bool holds(ElementType type, int32_t zero_point) {
  const Interval stored = interval_of(type);
  return traits(type).bytes <= 4 && stored.min - zero_point >= INT32_MIN && stored.max - zero_point <= INT32_MAX;
}

void load(const PixelRun& run, int32_t depth, int32_t zero_point, int32_t* to) {
  with_type(run.type, [&]<typename Element>(Element) {
    vectorised([=] {
      const PixelRun from = run;
      for (int64_t n = 0; n < from.count; ++n) {
        for_each_value<Element>(from, n, depth, [=](const uint8_t* bytes, int32_t channel, auto count) {
          std::array<int32_t, count> values;
          for (int k = 0; k < count; ++k) {
            values[k] = static_cast<int32_t>(npuemu::load<Element>(bytes + k * sizeof(Element)) - zero_point);
          }
          std::memcpy(to + n * depth + channel, values.data(), sizeof values);
        });
      }
    });
  });
}

void store(const int32_t* from, int32_t depth, const PixelRun& run) {
  with_type(run.type, [&]<typename Element>(Element) {
    vectorised([=] {
      const PixelRun to = run;
      for (int64_t n = 0; n < to.count; ++n) {
        for_each_value<Element>(to, n, depth, [=](uint8_t* bytes, int32_t channel, auto count) {
          std::array<Element, count> values;
          for (int k = 0; k < count; ++k) values[k] = static_cast<Element>(from[n * depth + channel + k]);
          std::memcpy(bytes, values.data(), sizeof values);
        });
      }
    });
  });
}

void sum_channels(const PixelRun& run, int32_t depth, int32_t zero_point, int64_t* sums, int64_t sum_stride) {
  with_type(run.type, [&]<typename Element>(Element) {
    vectorised([=] {
      const PixelRun from = run;
      for (int64_t n = 0; n < from.count; ++n) {
        uint64_t sum = -static_cast<uint64_t>(int64_t{zero_point} * depth);
        for_each_value<Element>(from, n, depth, [&](const uint8_t* bytes, int32_t, auto count) {
          constexpr int kCount = decltype(count)::value;
// Unrolled first, it would not be vectorised.
#pragma GCC unroll 1
          for (int k = 0; k < kCount; ++k)
            sum += static_cast<uint64_t>(npuemu::load<Element>(bytes + k * sizeof(Element)));
        });
        sums[n * sum_stride] = static_cast<int64_t>(sum);
      }
    });
  });
}

bool can_combine(const Elementwise& operation, const Scale& scale) {
  using enum Arithmetic;
  const Arithmetic arithmetic = operation.arithmetic;
  const bool known = arithmetic <= max || arithmetic == leading_zeros || arithmetic == shift_left ||
                     (arithmetic == shift_right && operation.shift_rounding == RoundingMode::natural);
  return known && operation.scale_a.is_unit() && operation.scale_b.is_unit() && scale.shift <= kMostShift &&
         std::has_single_bit(scale.multiplier) && std::countr_zero(scale.multiplier) <= scale.shift;
}

void combine(const Elementwise& operation, const Scale& scale, const OutputRange& range, std::span<int32_t> a,
             const int32_t* b) {
  const Finish finish(scale, range);
  const auto with = [&](auto function) { combine_with(finish, a, b, function); };
  switch (operation.arithmetic) {
    case Arithmetic::add:
      return with([](int64_t x, int64_t y) { return x + y; });
    case Arithmetic::subtract:
      return with([](int64_t x, int64_t y) { return x - y; });
    case Arithmetic::multiply:
      return with([](int64_t x, int64_t y) { return x * y; });
    case Arithmetic::min:
      return with([](int32_t x, int32_t y) { return std::min(x, y); });
    case Arithmetic::max:
      return with([](int32_t x, int32_t y) { return std::max(x, y); });
    case Arithmetic::leading_zeros:
      return with([](uint32_t x, int32_t) { return std::countl_zero(x); });
    case Arithmetic::shift_left:
      return with([](uint32_t x, int32_t y) { return y > 31 ? 0 : static_cast<int32_t>(x << std::max(y, 0)); });
    default:
      // The last bit that is shifted out rounds. From 32 on that is the sign, which makes the result 0.
      return with([](int32_t x, int32_t y) {
        const int32_t nearly = x >> (std::clamp(y, 1, 32) - 1);
        return y <= 0 ? x : (nearly >> 1) + (nearly & 1);
      });
  }
}

}  // namespace npuemu::kernels::flat
