#include <algorithm>
#include <cstring>

#include "emulator/kernels/simd.h"
#include "emulator/neural_art/function/lanes.h"
#include "emulator/neural_art/function/shifter.h"
#include "emulator/neural_art/function/units.h"

namespace npuemu::neural_art {
namespace {

using namespace convacc;

enum class Multipliers : uint8_t { wide_by_wide, narrow_by_narrow, wide_by_narrow };

constexpr int kLanes = 3;
constexpr int kAllLanes = 3;  ///< As a value of KSETEN.
/// In deep mode this many kernels are interleaved.
constexpr int kDeepGroup = 8;

/// One axis of a frame, in pixels. It is cropped, then framed with ZFBIAS, then padded with zeros.
struct Axis {
  int size = 0;
  int crop_first = 0;
  int kept = 0;
  int pad_before = 0;
  int frame_before = 0;
  int frame_after = 0;
  int pad_after = 0;
  int kernel = 0;
  int stride = 0;

  int framed() const { return frame_before + kept + frame_after; }
  int padded() const { return pad_before + framed() + pad_after; }
  int outputs() const { return (padded() - kernel) / stride + 1; }
};

struct AxisFields {
  Field size, crop_first, crop_last, pad_before, frame_before, frame_after, pad_after, kernel, stride;
};

/// Sizes, crops and frames count `unit` to a pixel.
Axis read_axis(const UnitRegisters& registers, const AxisFields& fields, int unit) {
  const auto pixels = [&](const Field& field, int value) {
    if (value % unit != 0) fail(Status::guest_fault, "{} does not give whole pixels of {} channels", field.name, unit);
    return value / unit;
  };
  const auto read = [&](const Field& field) { return pixels(field, registers[field]); };
  Axis axis{.size = read(fields.size),
            .crop_first = read(fields.crop_first),
            .pad_before = registers[fields.pad_before],
            .frame_before = read(fields.frame_before),
            .frame_after = read(fields.frame_after),
            .pad_after = registers[fields.pad_after],
            .kernel = registers[fields.kernel],
            .stride = registers[fields.stride]};
  axis.kept =
      pixels(fields.crop_last, std::min(registers[fields.crop_last] + 1, registers[fields.size])) - axis.crop_first;
  if (axis.stride == 0) fail(Status::guest_fault, "{} is 0", fields.stride.name);
  if (axis.kept <= 0 || axis.kernel == 0 || axis.kernel > axis.padded()) {
    fail(Status::guest_fault, "a kernel {} of {} does not fit the {} pixels that are kept", fields.kernel.name,
         axis.kernel, std::max(axis.kept, 0));
  }
  return axis;
}

int positive(const UnitRegisters& registers, const Field& field) {
  if (!registers.is_set(field)) fail(Status::guest_fault, "{} is 0", field.name);
  return registers[field];
}

/// How many features come in a beat.
int features_per_beat(const UnitRegisters& registers) {
  if (registers.is_set(kDeepMode)) return kLanes;
  return registers.is_set(kDss2Mode) ? 2 : 1;
}

/// The first two or three lanes of each beat, as bytes.
ByteView split_lanes(std::span<const Beat> beats, int used_lanes, Bytes& lanes) {
  lanes.resize(std::max(lanes.size(), beats.size() * used_lanes));
  (used_lanes == kLanes ? pack_lanes<kLanes> : pack_lanes<2>)(beats, lanes.data());
  return ByteView(lanes).first(beats.size() * used_lanes);
}

class Convolution : public Node {
 public:
  Convolution(Graph& graph, const UnitRegisters& registers)
      : Node(graph, registers),
        depth_(positive(registers, kBatchDepth)),
        kernels_(positive(registers, kKernels)),
        per_beat_(features_per_beat(registers)),
        multipliers_(static_cast<Multipliers>(at_most(registers, kSimd, 2))),
        y_(read_axis(
            registers,
            {kHeight, kCropTop, kCropBottom, kPadTop, kFrameTop, kFrameBottom, kPadBottom, kKernelHeight, kStrideY},
            1)),
        x_(read_axis(
            registers,
            {kWidth, kCropLeft, kCropRight, kPadLeft, kFrameLeft, kFrameRight, kPadRight, kKernelWidth, kStrideX},
            depth_)),
        read_feature_(registers, {kFRound, kFRndMode, kFSat}, kFShift,
                      per_beat_ > 1 ? 1 : checked_bytes(registers, kFBytes), 2, !registers.is_set(kFUnsigned)),
        finish_(registers, {kRound, kORndMode, kSat}, at_most(registers, kOutShift), checked_bytes(registers, kOBytes),
                !registers.is_set(kFUnsigned) || !registers.is_set(kKUnsigned)),
        sum_shift_(at_most(registers, kInShift, kMaxShift - 2)),
        features_(connect(kFeaturePort)),
        weights_(connect(kKernelPort)),
        sums_(registers.is_set(kNoSum) ? nullptr : &connect(kSumPort)),
        filter_(checked_filter()) {
    check_modes();
    check_frame_size(int64_t{y_.size} * x_.size * depth_);
    check_frame_size(int64_t{y_.padded()} * x_.padded() * depth_);
    check_frame_size(output().volume());
    prepare_border();
  }

  void report(EpochWork& work) const override {
    UnitWork& mine = work.units.emplace_back(unit_work(UnitWork::Kind::convolution, features_));
    mine.kernel_beats = weights_.beats_taken();
    mine.products = beats() * kernel_size();
    mine.kernel_height = y_.kernel;
    mine.kernel_width = x_.kernel;
    mine.batch_depth = depth_;
    mine.kernels = kernels_;
    mine.wide_features = multipliers_ != Multipliers::narrow_by_narrow;
  }

 private:
  bool deep() const { return registers_.is_set(kDeepMode); }
  int frames_per_features() const { return registers_.is_set(kFstat) ? registers_[kFstatCount] : 1; }
  int taps() const { return y_.kernel * x_.kernel; }
  int64_t kernel_size() const { return int64_t{taps()} * depth_; }
  int weight_bytes() const { return multipliers_ == Multipliers::wide_by_wide ? 2 : 1; }
  Extent output() const { return {y_.outputs(), x_.outputs(), kernels_}; }

  kernels::Filter checked_filter() const {
    check_frame_size(int64_t{taps()} * round_up(depth_, 2) * round_up(kernels_, kernels::kGroup));
    return {kernels_, taps(), depth_};
  }

  void check_modes() const {
    for (const Field& field : {kKt1, kFc}) require_clear(registers_, field);
    if (registers_[kIter] != 0) fail(Status::not_modelled, "ITER is not modelled");
    if (registers_[kORndMode] > 1) require_clear(registers_, kORndMode);
    if (per_beat_ == 1 && registers_[kFBytes] > 1) require_clear(registers_, kFUnsigned);
    if (weight_bytes() == 2) require_clear(registers_, kKUnsigned);
    if (registers_[kDeepMode] + registers_[kDss2Mode] + registers_[kFstat] > 1)
      fail(Status::guest_fault, "DEEPMODE, DSS2MODE and FSTAT exclude each other");
    if (registers_.is_set(kFstat)) positive(registers_, kFstatCount);
    if (per_beat_ > 1 && multipliers_ != Multipliers::narrow_by_narrow)
      fail(Status::not_modelled, "DEEPMODE and DSS2MODE are modelled only with SIMD = 1");
    if (deep() != (registers_[kKsetEn] == kAllLanes) || (deep() && taps() != 1)) {
      fail(Status::guest_fault, "DEEPMODE needs a 1x1 kernel and KSETEN = 3, which needs DEEPMODE");
    }
    const auto sum_filter = static_cast<SumFilter>(registers_[kAfiltMode]);
    if (sum_filter != SumFilter::zero_frames) require_clear(registers_, kAfiltMode);
    if (sum_filter == SumFilter::zero_frames) positive(registers_, kAfiltTotal);
    const int total = registers_[kKfiltTotal];
    const int first = registers_[kKfiltFirst];
    if (total <= 1) return;
    if (registers_[kKfiltLast] != first + kernels_ - 1 || first + kernels_ > total ||
        (deep() && (first % kernels_ != 0 || total % kernels_ != 0))) {
      fail(Status::not_modelled, "a kernel filter that does not keep one whole set of {} kernels is not modelled",
           kernels_);
    }
  }

  /// Frames overwrite only what lies within the border.
  void prepare_border() {
    image_.reshape({y_.padded(), x_.padded(), depth_});
    const auto bias = static_cast<int16_t>(registers_.signed_value(kZfBiasValue));
    for (int y = 0; y < y_.framed() && bias != 0; ++y) {
      std::fill_n(image_.pixel(y_.pad_before + y, x_.pad_before), x_.framed() * image_.pixel_stride(), bias);
    }
  }

  void load_features() {
    // Several features in a beat are packed densely over the frame if FBYTES says so, and else start anew at each
    // pixel.
    const bool dense = per_beat_ == 1 || registers_[kFBytes] == per_beat_;
    const int64_t pixel_step = dense ? depth_ : round_up(depth_, per_beat_);
    const std::span<const Beat> beats = features_.take(ceil_div(pixel_step * x_.size * y_.size, per_beat_));
    per_beat_ > 1 ? fill_image(split_lanes(beats, per_beat_, lanes_), pixel_step) : fill_image(beats, pixel_step);
  }

  template <typename Value>
  void fill_image(std::span<const Value> values, int64_t pixel_step) {
    const Beat offset = registers_.signed_value(kFsubValue);
    const int64_t depth = depth_, stride = image_.pixel_stride();
    const int64_t count = (x_.kept - 1) * pixel_step + depth;
    // A pixel may have a single channel, so the long loop is over the row, and any gaps are made afterwards.
    const bool has_gaps = pixel_step != depth || stride != depth;
    if (has_gaps) row_.resize(count);
    for (int y = 0; y < y_.kept; ++y) {
      const auto row = values.subspan((int64_t{y_.crop_first + y} * x_.size + x_.crop_first) * pixel_step, count);
      int16_t* to = image_.pixel(y_.pad_before + y_.frame_before + y, x_.pad_before + x_.frame_before);
      read_feature_(row, has_gaps ? row_.data() : to, offset);
      for (int64_t channel = 0; has_gaps && channel < depth; ++channel) {
#pragma GCC unroll 4
        for (int64_t x = 0; x < x_.kept; ++x) to[x * stride + channel] = row_[x * pixel_step + channel];
      }
    }
  }

  /// This unit's kernels, out of those that the units on the link share.
  void load_kernels() {
    const bool filtered = registers_[kKfiltTotal] > 1;
    const int total = filtered ? registers_[kKfiltTotal] : kernels_;
    const int first = filtered ? registers_[kKfiltFirst] : 0;
    if (!deep()) {
      check_frame_size(total * kernel_size());
      return fill_filter(weights_.take(total * kernel_size()).subspan(first * kernel_size(), kernels_ * kernel_size()));
    }
    const int64_t set_beats = ceil_div(kernels_ * depth_, kLanes);
    const auto beats = weights_.take(total / kernels_ * set_beats).subspan(first / kernels_ * set_beats, set_beats);
    fill_filter(split_lanes(beats, kLanes, lanes_));
  }

  template <typename Value>
  void fill_filter(std::span<const Value> values) {
    const int lane_shift = deep() || weight_bytes() == 2 ? 0 : 8 * registers_[kKsetEn];
    const int bytes = weight_bytes();
    const bool is_signed = !registers_.is_set(kKUnsigned);
    std::array<int16_t, 256> weights{};
    for (int kernel = 0; kernel < kernels_; ++kernel) {
      // The order is [kernel][tap][channel], or in deep mode [group][channel][kernel of the group].
      const int group = deep() ? kernel - kernel % kDeepGroup : kernel;
      const int step = deep() ? std::min(kDeepGroup, kernels_ - group) : 1;
      for (int tap = 0; tap < taps(); ++tap) {
        const Value* from = &values[group * kernel_size() + tap * depth_ + kernel - group];
        for (int channel = 0; channel < depth_; ++channel)
          weights[channel] = static_cast<int16_t>(low_bytes(from[channel * step] >> lane_shift, bytes, is_signed));
        filter_.set(kernel, tap, 0, weights.data(), depth_);
      }
    }
  }

  /// Empty if this frame starts from zero. All the frames made from the same stationary features count as one.
  std::span<const Beat> take_sums() {
    const int64_t pass = frames() / frames_per_features();
    if (!sums_ || (pass == 0 && (registers_.is_set(kNo1Sum) || registers_.is_set(kGen1Sum)))) return {};
    const std::span<const Beat> sums = sums_->take(output().volume());
    if (!registers_.is_set(kAfiltMode)) return sums;
    const int64_t index = pass % registers_[kAfiltTotal];
    return index >= registers_[kAfiltFirst] && index <= registers_[kAfiltLast] ? sums : std::span<const Beat>();
  }

  /// No product of a feature and a weight is larger.
  int64_t product_bound() const { return int64_t{1} << (14 + 8 * weight_bytes() + registers_[kKUnsigned]); }
  kernels::Window window() const {
    return {{.extent = y_.kernel, .stride = y_.stride}, {.extent = x_.kernel, .stride = x_.stride}};
  }

  /// `sums` may be null.
  void compute_in_lanes(const Beat* sums, Beat* results) {
    simd_.convolve(image_, window(), filter_, narrow_products_);
    // Closing the gaps between the pixels makes the next loop long, however few the kernels.
    int32_t* products = narrow_products_.pixel(0);
    const int32_t pixels = narrow_products_.pixels().count;
    const int count = kernels_;
    const int64_t stride = narrow_products_.pixel_stride();
    for (int64_t n = 1; n < pixels && stride != count; ++n) {
      const int32_t* from = products + n * stride;
      for (int k = 0; k < count; k += 4) std::memmove(products + n * count + k, from + k, 4 * sizeof *from);
    }
    const int shift = sum_shift_;
    if (sums == nullptr) return finish_.each_in_lanes(pixels * count, results, [=](int i) { return products[i]; });
    finish_.each_in_lanes(pixels * count, results, [=](int i) { return products[i] + (sums[i] << shift); });
  }

  void compute_wide(const Beat* sums, Beat* results) {
    wide_products_.cover(narrow_products_.pixels());
    simd_.convolve(image_, window(), filter_, product_bound(), narrow_products_, wide_products_);
    for (int i = 0; i < wide_products_.pixels().count * kernels_; ++i) {
      results[i] =
          finish_(wide_products_.pixel(i / kernels_)[i % kernels_] + (sums ? int64_t{sums[i]} << sum_shift_ : 0));
    }
  }

  Frame produce() override {
    graph_.count_products(output().area() * round_up(kernels_, kernels::kGroup) * kernel_size());
    if (frames() % frames_per_features() == 0) load_features();
    load_kernels();
    const std::span<const Beat> sums = take_sums();
    const bool fits =
        finish_.fits_lanes(product_bound() * kernel_size() + (sums.empty() ? 0 : int64_t{1} << (23 + sum_shift_)));
    Frame frame = graph_.new_frame(output().volume());
    for (int64_t first = 0; first < output().area(); first += kStripPixels) {
      narrow_products_.cover({output(), first, static_cast<int32_t>(std::min(kStripPixels, output().area() - first))});
      const Beat* strip_sums = sums.empty() ? nullptr : &sums[first * kernels_];
      fits ? compute_in_lanes(strip_sums, &frame[first * kernels_])
           : compute_wide(strip_sums, &frame[first * kernels_]);
    }
    return frame;
  }

  static constexpr int64_t kStripPixels = 192;

  int depth_;
  int kernels_;
  int per_beat_;
  Multipliers multipliers_;
  Axis y_;
  Axis x_;
  InputShifter read_feature_;
  Shifter finish_;
  int sum_shift_;
  Input& features_;
  Input& weights_;
  Input* sums_;
  kernels::Filter filter_;
  kernels::Simd simd_;
  kernels::Tensor<int16_t> image_;
  kernels::Strip<int32_t> narrow_products_;
  kernels::Strip<int64_t> wide_products_;
  Bytes lanes_;
  std::vector<int16_t> row_;
};

}  // namespace

std::unique_ptr<Node> make_convolution(Graph& graph, const UnitRegisters& registers) {
  return std::make_unique<Convolution>(graph, registers);
}

}  // namespace npuemu::neural_art
