#include <algorithm>

#include "emulator/neural_art/function/shifter.h"
#include "emulator/neural_art/function/units.h"

namespace npuemu::neural_art {
namespace {

using namespace activ;

class Activation : public Node {
 public:
  Activation(Graph& graph, const UnitRegisters& registers)
      : Node(graph, registers),
        function_(static_cast<Function>(registers[kType])),
        read_(registers, {kFRound, kFRndMode, kFSat}, kFShift, checked_bytes(registers, kFBytes),
              checked_bytes(registers, kFoBytes, 2)),
        finish_(registers, {kRound, kORndMode, kSat}, at_most(registers, kOutShift), checked_bytes(registers, kOBytes)),
        c_shift_(at_most(registers, kCShift)),
        outer_bits_(at_most(registers, kBWidth, 5)),
        input_(connect(0)) {
    if (!registers.is_set(kSignedOp))
      fail(Status::not_modelled, "unsigned activations (SIGNEDOP = 0) are not modelled");
    if (registers[kFBytes] == 1) {
      for (Beat byte = 0; byte < 256; ++byte) by_byte_.push_back(result(byte));
    }
  }

  void report(EpochWork& work) const override {
    work.units.push_back(unit_work(UnitWork::Kind::activation, input_));
    if (const std::optional<Unit> convolution = consumer(kConvacc, 0)) {
      work.findings.emplace_back(
          FindingKind::doubtful_rule,
          fmt::format(
              "{} is linked straight to the features of {}, which hung one user's board; ST has not confirmed it",
              unit().name(), convolution->name()));
    }
  }

 private:
  /// The input's top bits choose an outer segment, whose entry says how many more bits choose among its pieces.
  int64_t quadratic(int64_t x) const {
    const auto position = static_cast<uint16_t>((x + registers_[kParam]) << registers_[kNormShift]);
    const uint32_t segment = registers_.table(kRom0 + 4 * (position >> (16 - outer_bits_)));
    const auto inner_bits = static_cast<int>(bits(segment, 6, 2));
    const uint32_t piece =
        (bits(segment, 0, 6) + bits(position, 16 - outer_bits_ - inner_bits, inner_bits)) % kRom1Entries;
    const auto a = static_cast<int16_t>(registers_.table(kRom1 + 8 * piece));
    const auto b = static_cast<int16_t>(registers_.table(kRom1 + 8 * piece) >> 16);
    const auto c = static_cast<int16_t>(registers_.table(kRom1 + 8 * piece + 4));
    return a * x * x + (b * x << registers_[kBShift]) + (int64_t{c} << c_shift_);
  }

  Beat result(Beat beat) const {
    const int64_t x = low_bytes(read_(beat) - registers_.signed_value(kFsubValue), 2);
    const int64_t parameter = registers_.signed_value(kParam);
    switch (function_) {
      case Function::relu:
        return finish_(std::max<int64_t>(x, 0));
      case Function::prelu:  // The slope has as many fraction bits as are shifted out.
        return finish_(x < 0 ? x * parameter : x << registers_[kOutShift]);
      case Function::thresholded_relu:
        return finish_(x > parameter ? x : registers_.signed_value(kParam2));
      case Function::quadratic:
        break;
    }
    return finish_(quadratic(x));
  }

  Frame produce() override {
    const std::span<const Beat> beats = input_.take_frame();
    Frame frame = graph_.new_frame(beats.size());
    if (by_byte_.empty()) {
      std::ranges::transform(beats, frame.begin(), [&](Beat beat) { return result(beat); });
    } else {
      const Beat* table = by_byte_.data();
      Beat* to = frame.data();
#pragma GCC unroll 4
      for (size_t n = 0; n < beats.size(); ++n) to[n] = table[static_cast<uint8_t>(beats[n])];
    }
    return frame;
  }

  Function function_;
  InputShifter read_;
  Shifter finish_;
  int c_shift_;
  int outer_bits_;
  Input& input_;
  Frame by_byte_;  ///< Every result, if the input has one byte.
};

}  // namespace

std::unique_ptr<Node> make_activation(Graph& graph, const UnitRegisters& registers) {
  return std::make_unique<Activation>(graph, registers);
}

}  // namespace npuemu::neural_art
