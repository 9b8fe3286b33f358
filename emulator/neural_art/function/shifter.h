#pragma once

#include <algorithm>
#include <cstdint>

#include "emulator/kernels/rounding.h"
#include "emulator/neural_art/function/graph.h"
#include "support/error.h"
#include "support/instruction_sets.h"

namespace npuemu::neural_art {

/// Larger shifts are not documented, and this keeps every sum within 64 bits.
inline constexpr int kMaxShift = 40;

/// A larger value is not modelled.
inline int at_most(const UnitRegisters& registers, const Field& field, int most = kMaxShift) {
  if (registers[field] > most) require_clear(registers, field);
  return registers[field];
}

inline int checked_bytes(const UnitRegisters& registers, const Field& field, int most = 3) {
  const int bytes = registers[field];
  if (bytes == 0 || bytes > most) fail(Status::guest_fault, "{} is {}, but must be 1 to {}", field.name, bytes, most);
  return bytes;
}

/// The low bytes of a value, which are all that a narrower reader sees.
constexpr Beat low_bytes(Beat beat, int bytes, bool is_signed = true) {
  const int unused = 32 - 8 * bytes;
  const uint32_t high = static_cast<uint32_t>(beat) << unused;
  return is_signed ? static_cast<Beat>(high) >> unused : static_cast<Beat>(high >> unused);
}

/// Sets each of `count` results to `result(i)`, in a loop that compilers vectorise.
template <typename Result>
void fill_beats(int64_t count, Beat* results, const Result& result) {
  vectorised([&] {
    const Result copy = result;  // What it has captured cannot alias the results.
    Beat* const to = results;
    for (int i = 0, end = static_cast<int>(count); i < end; ++i) to[i] = copy(i);
  });
}

/// How every unit narrows a value: it shifts right, may round, and saturates or wraps to a number of bytes.
class Shifter {
 public:
  struct Fields {
    Field round;
    Field mode;
    Field saturate;
  };

  Shifter(const UnitRegisters& registers, const Fields& fields, int shift, int bytes, bool is_signed = true)
      : shift_(shift), bytes_(bytes), kept_bits_(is_signed || bytes == 3 ? -1 : (1 << (8 * bytes)) - 1) {
    using kernels::RoundingMode;
    kernels::Scale scale{.shift = shift, .rounding = RoundingMode::to_lower};
    if (registers.is_set(fields.round))
      scale.rounding = registers[fields.mode] % 2 == 1 ? RoundingMode::symmetric : RoundingMode::natural;
    term_ = kernels::rounding_term(scale, false);
    negative_step_ = kernels::rounding_term(scale, true) - term_;
    if (registers.is_set(fields.saturate)) {
      const int32_t half_range = 1 << (8 * bytes - 1);
      is_signed ? clip(-half_range, half_range - 1) : clip(0, 2 * half_range - 1);
    }
  }

  /// Saturates to this range too.
  void clip(int32_t min, int32_t max) {
    saturates_ = true;
    min_ = std::clamp(min_, min, max);
    max_ = std::clamp(max_, min, max);
  }

  Beat operator()(int64_t value) const {
    const int64_t shifted = (value + term_ + (value >> 63 & negative_step_)) >> shift_;
    return low_bytes(static_cast<Beat>(saturates_ ? std::clamp<int64_t>(shifted, min_, max_) : shifted), bytes_) &
           kept_bits_;
  }

  int shift() const { return shift_; }

  /// Whether in_lanes is exact for parts and wholes up to these magnitudes.
  bool fits_lanes(int64_t part, int64_t whole = 0) const {
    return shift_ < 31 && part + term_ <= INT32_MAX && ((part + term_) >> shift_) + whole < INT32_MAX - 1;
  }

  /// The same for part + (whole << shift), in 32-bit arithmetic, which compilers vectorise. Most shifters need not
  /// mind ties or wrap, and their loops are half as long without.
  template <bool kAwayFromZero = true, bool kWraps = true>
  Beat in_lanes(int32_t part, int32_t whole = 0) const {
    const int32_t sum = part + static_cast<int32_t>(term_);
    int32_t result = (sum >> shift_) + whole;
    if constexpr (kAwayFromZero) {
      const int32_t negative_tie = -((sum & ((1 << shift_) - 1)) == 0) & -(result <= 0);
      result += negative_tie & static_cast<int32_t>(negative_step_);
    }
    result = std::min(std::max(result, min_), max_);
    return kWraps ? low_bytes(result, bytes_) & kept_bits_ : result;
  }

  /// Calls `use(narrow)` with the shortest form of in_lanes that is exact for this shifter.
  template <typename Use>
  void with_lanes(Use use) const {
    const auto with = [&]<bool kAwayFromZero, bool kWraps>() {
      use([self = *this](int32_t part, int32_t whole) { return self.in_lanes<kAwayFromZero, kWraps>(part, whole); });
    };
    const auto is_kept = [&](Beat value) { return (low_bytes(value, bytes_) & kept_bits_) == value; };
    if (!is_kept(min_) || !is_kept(max_)) return with.template operator()<true, true>();
    negative_step_ != 0 ? with.template operator()<true, false>() : with.template operator()<false, false>();
  }

  /// Sets each of `count` results to in_lanes of `part(i)` and `whole(i)`.
  template <typename Part, typename Whole>
  void each_in_lanes(int64_t count, Beat* results, Part part, Whole whole) const {
    with_lanes([&](auto narrow) { fill_beats(count, results, [=](int i) { return narrow(part(i), whole(i)); }); });
  }
  template <typename Part>
  void each_in_lanes(int64_t count, Beat* results, Part part) const {
    each_in_lanes(count, results, part, [](int) { return 0; });
  }

 private:
  int shift_;
  int bytes_;
  int32_t kept_bits_;  ///< An unsigned result leaves the upper lanes zero.
  int64_t term_ = 0;
  int64_t negative_step_ = 0;  ///< -1 if ties go away from zero.
  bool saturates_ = false;
  int32_t min_ = INT32_MIN;
  int32_t max_ = INT32_MAX;
};

/// How a unit takes a value from a link: it reads some of the lanes, shifts either way, and narrows to 1 or 2 bytes.
class InputShifter {
 public:
  InputShifter(const UnitRegisters& registers, const Shifter::Fields& fields, const Field& shift, int bytes_in,
               int bytes_out, bool is_signed = true)
      : bytes_(bytes_in),
        is_signed_(is_signed),
        left_shift_(std::max(0, kNoShift - at_most(registers, shift))),
        only_reads_(registers[shift] == kNoShift && bytes_in <= bytes_out),
        narrow_(registers, fields, std::max(0, registers[shift] - kNoShift), bytes_out) {}

  Beat operator()(Beat beat) const {
    const Beat value = low_bytes(beat, bytes_, is_signed_);
    return only_reads_ ? value : narrow_(int64_t{value} << left_shift_);
  }

  /// The same for many beats or single lanes, less `offset`.
  template <typename From, typename T>
  void operator()(std::span<const From> beats, T* values, Beat offset = 0) const {
    vectorised([=, this] {
      const InputShifter self = *this;  // A copy cannot alias the values, which lets the loops be vectorised.
      const auto read = [&](Beat beat) { return low_bytes(beat, self.bytes_, self.is_signed_); };
      const auto each = [beats, values, offset](auto&& result) {
        T* to = values;
        for (const Beat beat : beats) *to++ = static_cast<T>(result(beat) - offset);
      };
      if (self.only_reads_) {
        // A width that is known here keeps the lanes narrow.
        if (!self.is_signed_ && self.bytes_ == 1) return each([](Beat beat) { return static_cast<uint8_t>(beat); });
        if (self.is_signed_ && self.bytes_ == 1) return each([](Beat beat) { return static_cast<int8_t>(beat); });
        if (self.is_signed_ && self.bytes_ == 2) return each([](Beat beat) { return static_cast<int16_t>(beat); });
        return each(read);
      }
      if (!self.narrow_.fits_lanes(int64_t{1} << (8 * self.bytes_ + self.left_shift_))) return each(self);
      self.narrow_.with_lanes(
          [&](auto narrow) { each([&](Beat beat) { return narrow(read(beat) << self.left_shift_, 0); }); });
    });
  }

 private:
  int bytes_;
  bool is_signed_;
  int left_shift_;
  bool only_reads_;
  Shifter narrow_;
};

}  // namespace npuemu::neural_art
