#include <algorithm>
#include <cstdlib>

#include "emulator/neural_art/function/saturation.h"
#include "emulator/neural_art/function/shifter.h"
#include "emulator/neural_art/function/units.h"

namespace npuemu::neural_art {
namespace {

using namespace arith;

/// Elements are worked on in blocks of up to this many.
constexpr int kBlock = 512;
template <typename T>
using Block = std::array<T, kBlock>;

/// The entry of the coefficient memory that each element uses. After an element, the highest counter that expires moves
/// it.
class EntryWalk {
 public:
  explicit EntryWalk(const UnitRegisters& registers) : entry_(registers[kCoeffAddr] % kCoefficientEntries) {
    const auto counter = [&](bool enabled, const Register& count, const Field& offset) {
      const int64_t period = enabled ? static_cast<int64_t>(bits(registers[count], 0, 27)) + 1 : INT64_MAX;
      return Counter{period, period, registers[offset]};
    };
    counters_ = {counter(true, kIncCnt, kIncOffsetValue), counter(registers.is_set(kCnt1), kRstCnt1, kOffset1),
                 counter(registers.is_set(kCnt2), kRstCnt2, kOffset2),
                 counter(registers.is_set(kCnt3), kRstCnt3, kOffset3)};
  }

  uint32_t next() {
    const uint32_t entry = entry_;
    int offset = 0;
    for (Counter& counter : counters_) {
      if (--counter.left != 0) continue;
      counter.left = counter.period;
      offset = counter.offset;
    }
    entry_ = (entry + offset) % kCoefficientEntries;
    return entry;
  }

  /// The longest block that holds whole periods of the first reset counter, if it can hold one.
  int block_size() const { return counters_[1].period <= kBlock ? kBlock - kBlock % counters_[1].period : kBlock; }

  /// A few dozen elements that hold whole periods of the first reset counter, or else a block.
  int round_size() const {
    constexpr int kLeast = 32;
    const int64_t period = counters_[1].period;
    return period <= kBlock ? round_up(kLeast, static_cast<int>(period)) : kBlock;
  }

  /// Whether a block that led from `before` to here will come again, entry for entry. If so, this passes over it.
  bool repeats(const EntryWalk& before, int count) {
    if (entry_ != before.entry_) return false;
    const auto is_quiet = [&](size_t n) { return before.counters_[n].left > count && counters_[n].left > count; };
    for (size_t n = 0; n < counters_.size(); ++n) {
      if (!is_quiet(n) && counters_[n].left != before.counters_[n].left) return false;
    }
    for (size_t n = 0; n < counters_.size(); ++n) counters_[n].left -= is_quiet(n) ? count : 0;
    return true;
  }

 private:
  struct Counter {
    int64_t period;
    int64_t left;
    int offset;
  };

  uint32_t entry_;
  std::array<Counter, 4> counters_{};
};

/// A, B and C for a block of elements.
class Coefficients {
 public:
  Coefficients(const UnitRegisters& registers, const Shifter& finish)
      : registers_(registers), finish_(finish), walk_(registers), before_(walk_) {}

  int block_size() const { return walk_.block_size(); }

  void advance(int count) {
    const bool vector_a = registers_.is_set(kVectorA);
    const bool vector_b = registers_.is_set(kVectorB);
    const bool vector_c = registers_.is_set(kVectorC);
    if (!vector_a && !vector_b && !vector_c && count <= count_) return;
    if (count == count_ && walk_.repeats(before_, count)) return;
    before_ = walk_;
    count_ = count;
    const uint32_t scalar_a = registers_[kA];
    const uint32_t scalar_b = registers_[kB];
    const uint32_t scalar_c = registers_[kC];
    const int c_shift = registers_[kCShift];
    const bool combined = registers_.is_set(kCombineBc);
    const uint32_t first_entry = registers_[kCoeffAddr] % kCoefficientEntries;
    EntryWalk walk = walk_;  // A copy stays in registers.
    // Where the entries come round within the block, only the first round is worked out.
    const int round = std::min(count, walk.round_size());
    EntryWalk before_round = walk;
    const auto work_out = [&](int i) {
      const uint32_t entry = 8 * walk.next();
      channels[i] = (entry / 8 + kCoefficientEntries - first_entry) % kCoefficientEntries;
      const uint32_t b_bits = vector_b ? registers_.table(entry) >> 16 : scalar_b;
      const auto c_bits = static_cast<uint16_t>(vector_c ? registers_.table(entry + 4) : scalar_c);
      a[i] = static_cast<int16_t>(vector_a ? registers_.table(entry) : scalar_a);
      b[i] = static_cast<int16_t>(b_bits);
      c[i] = int64_t{combined ? static_cast<int32_t>(b_bits << 16 | c_bits) : static_cast<int16_t>(c_bits)} << c_shift;
    };
    for (int first = 0; first < count; first += round) {
      const int size = std::min(round, count - first);
      if (first != 0 && size == round && walk.repeats(before_round, round)) {
        for (auto* values : {&a, &b}) std::copy_n(&(*values)[first - round], round, &(*values)[first]);
        std::copy_n(&c[first - round], round, &c[first]);
        std::copy_n(&channels[first - round], round, &channels[first]);
        continue;
      }
      before_round = walk;
      for (int i = first; i < first + size; ++i) work_out(i);
    }
    walk_ = walk;
    vectorised([this] { split_for_lanes(); });
  }

  Block<uint16_t> channels{};  ///< Entries, from the first.
  Block<int16_t> a{};
  Block<int16_t> b{};
  Block<int64_t> c{};  ///< Shifted.
  /// Whether Shifter::in_lanes is exact for this block, with C in these two pieces.
  bool fit_lanes = false;
  Block<int32_t> c_part{};
  Block<int32_t> c_whole{};

 private:
  void split_for_lanes() {
    const int shift = finish_.shift();
    int most_a = 0;
    int most_b = 0;
    int64_t whole_bits = 0;
    for (int i = 0, count = count_; i < count; ++i) {
      most_a = std::max(most_a, std::abs(a[i]));
      most_b = std::max(most_b, std::abs(b[i]));
      whole_bits |= std::abs(c[i] >> shift);
      c_part[i] = static_cast<int32_t>(bits(c[i], 0, shift));
      c_whole[i] = static_cast<int32_t>(c[i] >> shift);
    }
    const auto product = [&](int64_t most, const Field& bytes) { return most << (registers_[bytes] == 1 ? 7 : 15); };
    const int64_t products = product(most_a, kFoBytesX) + (registers_.is_set(kDualIn) ? product(most_b, kFoBytesY) : 0);
    fit_lanes = finish_.fits_lanes(products + (int64_t{1} << shift), whole_bits);
  }

  const UnitRegisters& registers_;
  const Shifter& finish_;
  EntryWalk walk_;
  EntryWalk before_;
  int count_ = 0;
};

bool needs_y(Operation operation) {
  using enum Operation;
  return operation != affine && operation != bit_not && operation != absolute && operation != sign && operation != clip;
}

class Arithmetic : public Node {
 public:
  Arithmetic(Graph& graph, const UnitRegisters& registers)
      : Node(graph, registers),
        operation_(static_cast<Operation>(registers[kOp])),
        read_x_(registers, {kFRoundX, kFRndModeX, kFSatX}, kFShiftX, checked_bytes(registers, kFBytesX),
                checked_bytes(registers, kFoBytesX, 2)),
        finish_(registers, {kRound, kORndMode, kSat}, at_most(registers, kResShift),
                checked_bytes(registers, kOBytes, 2)),
        coefficients_(registers, finish_),
        x_input_(connect(0)) {
    // Beyond the first three, the operations are the codes that end in two ones.
    if (operation_ > Operation::clip || (operation_ > Operation::maximum && registers[kOp] % 4 != 3) ||
        registers[kOp] == 3)
      require_clear(registers, kOp);
    if (registers.is_set(kDualIn)) {
      if (operation_ == Operation::affine) require_clear(registers, kCombineBc);
      read_y_.emplace(registers, Shifter::Fields{kFRoundY, kFRndModeY, kFSatY}, kFShiftY,
                      checked_bytes(registers, kFBytesY), checked_bytes(registers, kFoBytesY, 2));
      y_input_ = &connect(1);
    } else if (needs_y(operation_)) {
      fail(Status::not_modelled, "operation {:#x} with one input is not modelled", registers[kOp]);
    }
    if (registers.is_set(kClipOut)) {
      const int min = registers.signed_value(kClipMin);
      const int max = registers.signed_value(kClipMax);
      if (min > max) fail(Status::guest_fault, "CLIPMIN, {}, is above CLIPMAX, {}", min, max);
      finish_.clip(min, max);
    }
  }

  void report(EpochWork& work) const override {
    work.units.push_back(unit_work(UnitWork::Kind::arithmetic, x_input_));
    saturated_.report("the 16-bit input of " + unit().name(), beats(), work);
  }

 private:
  /// Of 16-bit operands, so that even a product fits.
  int32_t apply(int32_t x, int32_t y) const {
    if (registers_.is_set(kLogicalOp) && operation_ >= Operation::bit_and && operation_ <= Operation::bit_not) {
      if (operation_ == Operation::bit_not) return x == 0;
      x = x != 0;
      y = y != 0;
    }
    switch (operation_) {
      using enum Operation;
      case minimum:
        return std::min(x, y);
      case maximum:
        return std::max(x, y);
      case multiply:
        return x * y;
      case bit_and:
        return x & y;
      case bit_or:
        return x | y;
      case bit_not:
        return ~x;
      case bit_xor:
        return x ^ y;
      case equal:
        return x == y;
      case less:
        return x < y;
      case less_or_equal:
        return x <= y;
      case greater:
        return x > y;
      case greater_or_equal:
        return x >= y;
      case absolute:
        return std::abs(x);
      case sign:
        return (x > 0) - (x < 0);
      case affine:
      case clip:
        break;
    }
    return x;
  }

  void compute(int count, Beat* results) {
    const Shifter narrow = finish_;
    if (operation_ == Operation::multiply && narrow.fits_lanes(1 << 30)) {
      return narrow.each_in_lanes(count, results, [this](int i) { return x_[i] * y_[i]; });
    }
    if (operation_ != Operation::affine && operation_ != Operation::clip) {
      for (int i = 0; i < count; ++i) results[i] = narrow(apply(x_[i], y_[i]));
      return;
    }
    coefficients_.advance(count);
    const Coefficients& k = coefficients_;
    if (operation_ == Operation::clip) {  // Between A and C.
      for (int i = 0; i < count; ++i) results[i] = narrow(std::min<int64_t>(std::max(x_[i], k.a[i]), k.c[i]));
      return;
    }
    const int ax_shift = registers_[kAxShift];
    const int by_shift = registers_[kByShift];
    const auto ax = [&k, ax_shift, this](int i) { return k.a[i] * x_[i] >> ax_shift; };
    const auto by = [&k, by_shift, this](int i) { return k.b[i] * y_[i] >> by_shift; };
    const auto whole = [&k](int i) { return k.c_whole[i]; };
    if (!k.fit_lanes) {
      for (int i = 0; i < count; ++i) results[i] = narrow(k.c[i] + ax(i) + by(i));
    } else if (y_input_) {
      narrow.each_in_lanes(
          count, results, [=, &k](int i) { return ax(i) + by(i) + k.c_part[i]; }, whole);
    } else {
      narrow.each_in_lanes(
          count, results, [=, &k](int i) { return ax(i) + k.c_part[i]; }, whole);
    }
  }

  /// Sums pass through 16 bits on their way to 8. That does harm if a larger one would have given another result.
  void count_saturated(int count, const Beat* results) {
    constexpr int kLeastSteps = 4;
    const auto is_at_bound = [](int16_t x) { return x == INT16_MAX || x == INT16_MIN; };
    // Over the whole block, since a loop of a fixed length is vectorised.
    int16_t least = 0, most = 0;
    vectorised([&] {
      int16_t low = 0, high = 0;
      for (const int16_t x : x_) {
        low = std::min(low, x);
        high = std::max(high, x);
      }
      least = low;
      most = high;
    });
    if (!is_at_bound(least) && !is_at_bound(most)) return;
    const Coefficients& k = coefficients_;
    for (int i = 0; i < count; ++i) {
      if (!is_at_bound(x_[i])) continue;
      const int64_t doubled = int64_t{2} * k.a[i] * x_[i] >> registers_[kAxShift];
      const Beat other = finish_(k.c[i] + doubled + (k.b[i] * y_[i] >> registers_[kByShift]));
      if (std::abs(other - results[i]) >= kLeastSteps) saturated_.add(k.channels[i], results[i]);
    }
  }

  Frame produce() override {
    const std::span<const Beat> x = x_input_.take_frame();
    const std::span<const Beat> y = y_input_ ? y_input_->take(std::ssize(x)) : std::span<const Beat>();
    Frame frame = graph_.new_frame(x.size());
    const size_t block = coefficients_.block_size();
    for (size_t first = 0; first < x.size(); first += block) {
      const size_t count = std::min(block, x.size() - first);
      read_x_(x.subspan(first, count), x_.data());
      if (read_y_) (*read_y_)(y.subspan(first, count), y_.data());
      compute(static_cast<int>(count), &frame[first]);
      if (operation_ == Operation::affine && narrows_) count_saturated(static_cast<int>(count), &frame[first]);
    }
    return frame;
  }

  Operation operation_;
  InputShifter read_x_;
  std::optional<InputShifter> read_y_;
  Shifter finish_;
  Coefficients coefficients_;
  bool narrows_ = registers_[kFoBytesX] == 2 && registers_[kOBytes] == 1;
  SaturationCount saturated_;
  Input& x_input_;
  Input* y_input_ = nullptr;
  Block<int16_t> x_{};
  Block<int16_t> y_{};  ///< Zeros without a second input.
};

}  // namespace

std::unique_ptr<Node> make_arithmetic(Graph& graph, const UnitRegisters& registers) {
  return std::make_unique<Arithmetic>(graph, registers);
}

}  // namespace npuemu::neural_art
