#include <algorithm>

#include "emulator/neural_art/function/shifter.h"
#include "emulator/neural_art/function/units.h"

namespace npuemu::neural_art {
namespace {

using namespace pool;

/// One axis of a frame, in pixels.
struct Axis {
  int size = 0;
  int first = 0;  ///< Of those that the crop keeps.
  int end = 0;
  int window = 0;
  int stride = 1;
  int pad_before = 0;
  int outputs = 1;

  /// The pixels under an output's window, without the padding.
  int window_first(int output) const { return first + std::max(0, output * stride - pad_before); }
  int window_end(int output) const { return std::min(end, first + output * stride - pad_before + window); }
};

struct AxisFields {
  Field size, crop_first, crop_last, window, stride, pad_before, outputs;
};

Function function_of(const UnitRegisters& registers) {
  const int type = registers[kType];
  if (type % static_cast<int>(Function::global_maximum) > static_cast<int>(Function::average))
    require_clear(registers, kType);
  return static_cast<Function>(type);
}

/// Sizes and crops count `unit` to a pixel.
Axis read_axis(const UnitRegisters& registers, const AxisFields& fields, int unit) {
  if (unit == 0 || registers[fields.size] % unit != 0)
    fail(Status::guest_fault, "{} does not give whole pixels of {} channels", fields.size.name, unit);
  Axis axis{.size = registers[fields.size] / unit};
  axis.end = axis.size;
  if (registers.is_set(kCropEn)) {
    axis.first = registers[fields.crop_first] / unit;
    axis.end = std::min(axis.size, registers[fields.crop_last] / unit + 1);
  }
  axis.window = axis.end - axis.first;
  if (function_of(registers) < Function::global_maximum) {
    axis.window = registers[fields.window];
    axis.stride = registers[fields.stride];
    axis.pad_before = registers[fields.pad_before];
    axis.outputs = registers[fields.outputs];
  }
  const auto is_empty = [&](int output) { return axis.window_first(output) >= axis.window_end(output); };
  if (axis.stride == 0 || axis.outputs == 0 || is_empty(0) || is_empty(axis.outputs - 1)) {
    fail(Status::guest_fault, "{} windows of {} at a stride of {} do not fit the {} pixels that are kept", axis.outputs,
         axis.window, axis.stride, std::max(0, axis.end - axis.first));
  }
  return axis;
}

class Pooling : public Node {
 public:
  Pooling(Graph& graph, const UnitRegisters& registers)
      : Node(graph, registers),
        function_(function_of(registers)),
        depth_(registers[kBatchSize]),
        y_(read_axis(registers, {kHeight, kCropTop, kCropBottom, kWindowHeight, kStrideY, kPadTop, kOutHeight}, 1)),
        x_(read_axis(registers, {kWidth, kCropLeft, kCropRight, kWindowWidth, kStrideX, kPadLeft, kOutWidth}, depth_)),
        read_(registers, {kFRound, kFRndMode, kFSat}, kFShift, checked_bytes(registers, kFBytes),
              checked_bytes(registers, kFoBytes, 2)),
        finish_(registers, {kRound, kORndMode, kSat}, averages() ? at_most(registers, kOutShift) : 0,
                checked_bytes(registers, kOBytes, 2)),
        input_(connect(0)) {}

  void report(EpochWork& work) const override { work.units.push_back(unit_work(UnitWork::Kind::pooling, input_)); }

 private:
  bool averages() const { return function_ == Function::average || function_ == Function::global_average; }

  /// Padding adds nothing to a sum and never wins a comparison. The rows under a window are combined first, in one long
  /// loop, since a pixel may have few channels.
  template <typename Result, typename Combine>
  Frame reduce(int64_t multiplier, Combine combine) const {
    Frame frame = graph_.new_frame(int64_t{y_.outputs} * x_.outputs * depth_);
    Beat* to = frame.data();
    const int64_t depth = depth_;
    const int64_t first = x_.window_first(0) * depth;
    std::vector<Result> columns(x_.window_end(x_.outputs - 1) * depth - first);
    for (int out_y = 0; out_y < y_.outputs; ++out_y) {
      const auto row = [&](int y) { return &values_[y * depth * x_.size + first]; };
      std::copy_n(row(y_.window_first(out_y)), columns.size(), columns.begin());
      for (int y = y_.window_first(out_y) + 1; y < y_.window_end(out_y); ++y) {
        std::transform(columns.begin(), columns.end(), row(y), columns.begin(), combine);
      }
      for (int out_x = 0; out_x < x_.outputs; ++out_x) {
        const int64_t start = x_.window_first(out_x) * depth - first;
        const int64_t end = x_.window_end(out_x) * depth - first;
        for (int64_t channel = 0; channel < depth; ++channel) {
          Result result = columns[start + channel];
          for (int64_t n = start + channel + depth; n < end; n += depth) result = combine(result, columns[n]);
          *to++ = finish_(result * multiplier);
        }
      }
    }
    return frame;
  }

  Frame produce() override {
    const std::span<const Beat> beats = input_.take(int64_t{y_.size} * x_.size * depth_);
    graph_.count_beats(int64_t{y_.outputs} * x_.outputs * depth_ * y_.window * x_.window);
    values_.resize(beats.size());
    read_(beats, values_.data());
    if (averages()) return reduce<int64_t>(registers_[kMultiplier], [](int64_t a, int64_t b) { return a + b; });
    if (function_ == Function::maximum || function_ == Function::global_maximum) {
      return reduce<int16_t>(1, [](int16_t a, int16_t b) { return std::max(a, b); });
    }
    return reduce<int16_t>(1, [](int16_t a, int16_t b) { return std::min(a, b); });
  }

  Function function_;
  int depth_;
  Axis y_;
  Axis x_;
  InputShifter read_;
  Shifter finish_;
  Input& input_;
  std::vector<int16_t> values_;
};

}  // namespace

std::unique_ptr<Node> make_pooling(Graph& graph, const UnitRegisters& registers) {
  return std::make_unique<Pooling>(graph, registers);
}

}  // namespace npuemu::neural_art
