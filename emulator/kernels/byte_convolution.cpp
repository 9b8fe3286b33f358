#include "emulator/kernels/byte_convolution.h"

#include <functional>
#include <utility>

#include "emulator/kernels/vector_loops.h"

namespace npuemu::kernels {
namespace {

/// A band's sums are about this many groups, which is half of a small first cache.
constexpr int32_t kBandGroups = 256;
/// A convolution makes this many groups of outputs from one pass over a band's inputs.
constexpr int32_t kPassGroups = 2;
constexpr int64_t kCacheLineBytes = 64;
constexpr uint8_t kSignBit = 0x80;

/// What to take off the values of a range so that they are signed bytes, if anything will do.
std::optional<int32_t> offset_from_signed(const OutputRange& range) {
  const auto [least, most] = std::minmax(range.min, range.max);
  if (least >= INT8_MIN && most <= INT8_MAX) return 0;
  if (least >= 0 && most <= UINT8_MAX) return -INT8_MIN;
  return std::nullopt;
}

/// Calls `visit(first, count)` for the part of these rows in each tile.
template <typename Visit>
void for_each_tile(const ByteMap& map, int32_t first, int32_t end, Visit&& visit) {
  const int32_t split = std::clamp(map.top_height, first, end);
  if (first < split) visit(first, split - first);
  if (split < end) visit(split, end - split);
}

/// Calls `visit(first, last)` with the outermost bytes of each tile.
template <typename Visit>
void for_each_span(const ByteMap& map, Visit&& visit) {
  const int64_t last_group = (map.size.depth - 1) / kGroup;
  const int64_t last_channel = std::max(last_group * map.group_stride + (map.size.depth - 1) % kGroup,
                                        last_group == 0 ? 0 : (last_group - 1) * map.group_stride + kGroup - 1);
  for_each_tile(map, 0, map.size.height, [&](int32_t y, int32_t rows) {
    visit(map.row(y), map.row(y + rows - 1) + (map.size.width - 1) * map.pixel_stride + last_channel);
  });
}

}  // namespace

bool ByteMap::may_overlap(const ByteMap& other) const {
  bool overlaps = false;
  for_each_span(*this, [&](const uint8_t* first, const uint8_t* last) {
    for_each_span(other, [&](const uint8_t* other_first, const uint8_t* other_last) {
      overlaps = overlaps || (std::less_equal()(first, other_last) && std::less_equal()(other_first, last));
    });
  });
  return overlaps;
}

/// What both kinds of convolution do before and after they multiply. A band's input is held as a plane for each group
/// of channels: padded rows of pixels, signed or unsigned as the host's instruction wants them.
class ByteConvolver::Bands {
 public:
  struct Shape {
    int32_t pixels;       ///< That a band should have.
    int32_t pixel_bytes;  ///< In a plane.
    int32_t planes;
    int32_t sum_groups;
    int32_t copies;  ///< The planes need room for this many times their size.
  };

  Bands(ByteConvolver& owner, const ByteInput& input, const Window& window, const ByteOutput& output, Shape shape)
      : owner_(owner),
        loops_(*owner.simd_.loops_),
        input_(input),
        window_(window),
        output_(output),
        shape_(shape),
        most_rows_(std::clamp(shape.pixels / output.map.size.width, 1, output.map.size.height)),
        row_stride_(int64_t{(output.map.size.width - 1) * window.x.stride + window.x.extent} * shape.pixel_bytes),
        // An odd number of lines spreads the planes over the cache's sets.
        plane_stride_((ceil_div(input_rows(most_rows_) * row_stride_, kCacheLineBytes) | 1) * kCacheLineBytes),
        group_stride_(round_up(int64_t{most_rows_} * output.map.size.width, 8) * kGroup),
        input_flip_(input.is_signed == loops_.signed_inputs ? 0 : kSignBit),
        padding_(static_cast<uint8_t>(input.zero_point) ^ input_flip_) {
    owner.inputs_.reserve(planes_bytes() * shape.copies);
    owner.sums_.reserve(shape.sum_groups * group_stride_);
    owner.results_.reserve(group_stride_);
    if (window.x.pad_before + window.x.pad_after > 0) std::memset(planes(), padding_, planes_bytes());
    prepare_scales();
  }

  int32_t most_rows() const { return most_rows_; }
  int32_t rows() const { return rows_; }
  int32_t top() const { return top_; }
  uint8_t input_flip() const { return input_flip_; }
  uint8_t* planes() const { return owner_.inputs_.data(); }
  int64_t row_stride() const { return row_stride_; }
  int64_t plane_stride() const { return plane_stride_; }
  int64_t planes_bytes() const { return shape_.planes * plane_stride_; }
  /// Of the sums.
  int64_t group_stride() const { return group_stride_; }

  /// Where each output's sum starts.
  const int32_t* starts(const ByteFilter& filter) const {
    const std::span<const uint32_t> totals = filter.totals();
    const uint32_t zero_point = loops_.signed_inputs ? static_cast<int8_t>(padding_) : padding_;
    owner_.start_.reserve(std::ssize(totals));
    for (size_t first = 0; first < totals.size(); first += kGroup) {
      std::array<int32_t, kGroup> start = scales_of(first / kGroup).bias;
      for (int n = 0; n < kGroup; ++n) start[n] = static_cast<int32_t>(start[n] - zero_point * totals[first + n]);
      std::memcpy(owner_.start_.data() + first, start.data(), sizeof start);
    }
    return owner_.start_.data();
  }

  /// Moves to the next band, if there is one, and fills the rows of its planes that are padding.
  bool next() {
    first_row_ += rows_;
    rows_ = std::min(most_rows_, output_.map.size.height - first_row_);
    if (rows_ == 0) return false;
    top_ = first_row_ * window_.y.stride - window_.y.pad_before;
    const int32_t count = input_rows(rows_);
    inside_first_ = std::clamp(-top_, 0, count);
    inside_end_ = std::clamp(input_.map.size.height - top_, inside_first_, count);
    for (int32_t n = 0; n < shape_.planes && inside_end_ - inside_first_ < count; ++n) {
      uint8_t* plane = planes() + n * plane_stride_;
      std::memset(plane, padding_, inside_first_ * row_stride_);
      std::memset(plane + inside_end_ * row_stride_, padding_, (count - inside_end_) * row_stride_);
    }
    return true;
  }

  /// Fills a plane with a group of the input's channels.
  void read(int32_t group, uint8_t* plane) const {
    const ByteMap& map = input_.map;
    for_each_tile(map, top_ + inside_first_, top_ + inside_end_, [&](int32_t y, int32_t rows) {
      const uint8_t* from = map.row(y) + group * map.group_stride;
      const uint8_t* last = from + (rows - 1) * map.row_stride + (map.size.width - 1) * map.pixel_stride;
      // Channels past the last meet weights of zero, or give results that are not written.
      const bool whole = input_.memory_end - last >= shape_.pixel_bytes;
      loops_.copy_pixels({.from = from,
                          .from_row_stride = map.row_stride,
                          .from_pixel_stride = map.pixel_stride,
                          .to = plane + (y - top_) * row_stride_ + window_.x.pad_before * shape_.pixel_bytes,
                          .to_row_stride = row_stride_,
                          .to_pixel_stride = shape_.pixel_bytes,
                          .rows = rows,
                          .pixels = map.size.width,
                          .bytes = whole ? shape_.pixel_bytes : map.size.depth - group * kGroup,
                          .flip = input_flip_});
    });
  }

  /// Turns the sums of a group of outputs into bytes, and writes those.
  void write(int32_t group, const int32_t* sums) {
    const ByteMap& map = output_.map;
    const int64_t pixels = int64_t{rows_} * map.size.width;
    uint8_t* results = owner_.results_.data();
    const int32_t channels = std::min(kGroup, map.size.depth - group * kGroup);
    choose_scales(group);
    loops_.scale_to_bytes(scales_, sums, pixels, results);
    if (output_.table != nullptr) loops_.look_up(output_.table, output_flip_, pixels * scales_.channels, results);
    const int64_t results_row = int64_t{map.size.width} * scales_.channels;
    for_each_tile(map, first_row_, first_row_ + rows_, [&](int32_t y, int32_t rows) {
      loops_.copy_pixels({.from = results + (y - first_row_) * results_row,
                          .from_row_stride = results_row,
                          .from_pixel_stride = scales_.channels,
                          .to = map.row(y) + group * map.group_stride,
                          .to_row_stride = map.row_stride,
                          .to_pixel_stride = map.pixel_stride,
                          .rows = rows,
                          .pixels = map.size.width,
                          .bytes = channels,
                          .flip = output_.table != nullptr ? uint8_t{0} : output_flip_});
    });
  }

  /// Call this once before the next.
  void place_outputs() {
    const ByteMap map = output_.map;
    owner_.output_offsets_.reserve(int64_t{most_rows_} * map.size.width);
    int64_t* offset = owner_.output_offsets_.data();
    for (int32_t y = 0; y < most_rows_; ++y) {
      for (int32_t x = 0; x < map.size.width; ++x) *offset++ = y * map.row_stride + x * map.pixel_stride;
    }
  }

  /// In place of `write`. Calls `make(first, count, results)` for the band's rows in each tile of the output.
  template <typename Make>
  void write_fused(int32_t group, Make&& make) {
    const ByteMap& map = output_.map;
    choose_scales(group);
    const int32_t second = (group + 1) * kGroup < map.size.depth ? group + 1 : group;
    for_each_tile(map, first_row_, first_row_ + rows_, [&](int32_t y, int32_t rows) {
      make(y - first_row_, rows,
           ByteResults{.scales = scales_,
                       .second_group = &scales_of(second),
                       .flip = output_flip_,
                       .data = map.row(y) + group * map.group_stride,
                       .pixel_offsets = owner_.output_offsets_.data(),
                       .group_stride = map.group_stride});
    });
  }

 private:
  int32_t input_rows(int32_t rows) const { return (rows - 1) * window_.y.stride + window_.y.extent; }

  const ScaleGroup& scales_of(size_t group) const {
    return output_.scales.groups_[output_.scales.channels_.size() == 1 ? 0 : group];
  }

  void choose_scales(int32_t group) {
    scales_.group = &scales_of(group);
    scales_.channels = output_.map.size.depth - group * kGroup <= kGroup / 2 ? kGroup / 2 : kGroup;
  }

  void prepare_scales() {
    using enum ByteScales::Kind;
    const OutputRange& range = output_.range;
    const int32_t offset = offset_from_signed(range).value_or(0);
    output_flip_ = static_cast<uint8_t>(offset);
    scales_ = {.group = nullptr,
               .channels = kGroup,
               .kind = !output_.scales.simple_         ? general
                       : range.min >= range.zero_point ? rectified
                                                       : simple,
               .zero_point = static_cast<int16_t>(range.zero_point - offset),
               .min = static_cast<int8_t>(range.min - offset),
               .max = static_cast<int8_t>(range.max - offset)};
  }

  ByteConvolver& owner_;
  const VectorLoops& loops_;
  const ByteInput& input_;
  const Window& window_;
  const ByteOutput& output_;
  Shape shape_;
  int32_t most_rows_;
  int64_t row_stride_;
  int64_t plane_stride_;
  int64_t group_stride_;
  uint8_t input_flip_;
  uint8_t padding_;
  uint8_t output_flip_ = 0;
  ByteScales scales_{};
  int32_t first_row_ = 0;  ///< Of the output.
  int32_t rows_ = 0;
  int32_t top_ = 0;           ///< The input's row that is the planes' first; negative in the padding.
  int32_t inside_first_ = 0;  ///< The planes' rows that are not padding.
  int32_t inside_end_ = 0;
};

bool ByteConvolver::takes(const Window& window, bool depthwise) const {
  if (simd_.loops_ == nullptr) return false;
  return !depthwise || (window.y.extent == window.x.extent && (window.x.extent == 3 || window.x.extent == 5) &&
                        window.y.dilation == 1 && window.x.dilation == 1 && window.x.stride <= 2);
}

bool ByteConvolver::takes(const ByteFilter& filter, const Requantiser& scales, const OutputRange& range) {
  // A result is saturated to 16 bits before the zero point is added, so that must not bring it back into a byte's
  // range.
  constexpr int32_t kLargestZeroPoint = 1 << 14;
  const int64_t sum_bound = 4 * filter.quads() * UINT8_MAX * -INT8_MIN;
  return offset_from_signed(range) && range.zero_point >= -kLargestZeroPoint && range.zero_point <= kLargestZeroPoint &&
         scales.fits_lanes(sum_bound, range);
}

bool ByteConvolver::can_fuse(const ByteOutput& output) const {
  return simd_.loops_->multiply_to_bytes != nullptr && output.table == nullptr && output.scales.simple_;
}

void ByteConvolver::convolve(const ByteInput& input, const Window& window, const ByteFilter& filter,
                             const ByteOutput& output) {
  const VectorLoops& loops = *simd_.loops_;
  const bool splits = loops.multiply_quads == nullptr;
  const int32_t inputs = input.map.size.depth;
  const Extent size = output.map.size;
  const int32_t pixel_bytes = inputs <= 4 ? 4 : kGroup;
  const int32_t planes = ceil_div(inputs, kGroup);
  Bands bands(*this, input, window, output,
              {kBandGroups / kPassGroups, pixel_bytes, planes, kPassGroups, splits ? 3 : 1});
  const int32_t* start = bands.starts(filter);
  const bool fuses = can_fuse(output);
  if (fuses) bands.place_outputs();

  pixel_offsets_.resize(int64_t{bands.most_rows()} * size.width);
  int32_t* offset = pixel_offsets_.data();
  for (int32_t y = 0; y < bands.most_rows(); ++y) {
    const auto row = static_cast<int32_t>(y * window.y.stride * bands.row_stride());
    for (int32_t x = 0, step = window.x.stride * pixel_bytes; x < size.width; ++x) *offset++ = row + x * step;
  }
  // Split planes follow the bytes: all the even pairs, then all the odd ones.
  const auto half = static_cast<int32_t>(bands.planes_bytes());
  term_offsets_.resize(filter.quads() * (splits ? 2 : 1));
  offset = term_offsets_.data();
  for (int32_t y = 0; y < window.y.extent; y += window.y.dilation) {
    for (int32_t x = 0; x < window.x.extent; x += window.x.dilation) {
      const int64_t tap = y * bands.row_stride() + x * pixel_bytes;
      for (uint32_t channel = 0; channel < static_cast<uint32_t>(inputs); channel += 4) {
        const auto term = static_cast<int32_t>(tap + channel / kGroup * bands.plane_stride() + channel % kGroup);
        *offset++ = term;
        if (splits) *offset++ = term + half;
      }
    }
  }
  const int64_t weight_group_bytes = std::ssize(term_offsets_) * kTermBytes;
  if (splits) split_weights_.reserve(kPassGroups * weight_group_bytes);
  uint8_t* const words_start = bands.planes() + (splits ? half : 0);

  int32_t split_group = -1;
  while (bands.next()) {
    for (int32_t group = 0; group < planes; ++group) bands.read(group, bands.planes() + group * bands.plane_stride());
    if (splits) loops.split_inputs(bands.planes(), half, words_start, words_start + half);
    const Words words{words_start, std::span(pixel_offsets_).first(int64_t{bands.rows()} * size.width), term_offsets_};
    for (int32_t group = 0; group * kGroup < size.depth; group += kPassGroups) {
      const int32_t outputs = std::min(kPassGroups * kGroup, size.depth - group * kGroup);
      const int32_t groups = ceil_div(outputs, kGroup);
      if (splits && std::exchange(split_group, group) != group) {
        loops.split_weights(filter.group(group), groups * filter.quads(), split_weights_.data());
      }
      const Products products{.outputs = outputs,
                              .weights = splits ? split_weights_.data() : filter.group(group),
                              .weight_group_bytes = weight_group_bytes,
                              .start = start + group * kGroup};
      if (fuses) {
        bands.write_fused(group, [&](int64_t first, int64_t rows, const ByteResults& results) {
          const auto pixels = words.pixel_offsets.subspan(first * size.width, rows * size.width);
          loops.multiply_to_bytes({words.input, pixels, words.term_offsets}, products, results);
        });
        continue;
      }
      (splits ? loops.multiply_pairs : loops.multiply_quads)(words, products,
                                                             {sums_.data(), kGroup, bands.group_stride()});
      for (int32_t n = 0; n < groups; ++n) bands.write(group + n, sums_.data() + n * bands.group_stride());
    }
  }
}

void ByteConvolver::sweep(const ByteInput& input, const Window& window, const ByteFilter& filter,
                          const ByteOutput& output) {
  constexpr int32_t kBandRows = 16;
  const Extent size = output.map.size;
  const ByteMap& map = input.map;
  const int32_t stride = window.x.stride;
  Bands bands(*this, input, window, output, {kBandRows * size.width, kGroup, 0, 0, 0});
  bands.place_outputs();
  const int32_t* start = bands.starts(filter);
  // The loop forms addresses in the padding on either side of a row, though it does not read them.
  const int64_t padding_bytes = (map.size.width + 2 * window.x.extent) * int64_t{kGroup};
  inputs_.reserve(padding_bytes);
  std::memset(inputs_.data(), input.zero_point, padding_bytes);
  std::array<const uint8_t*, 2 * kBandRows + 1> rows;
  while (bands.next()) {
    for (int32_t n = 0, y = bands.top(); n <= (bands.rows() - 1) * stride + 2; ++n, ++y) {
      rows[n] = y >= 0 && y < map.size.height ? map.row(y) : nullptr;
    }
    for (int32_t group = 0; group * kGroup < size.depth; ++group) {
      bands.write_fused(group, [&](int32_t first, int32_t count, const ByteResults& results) {
        simd_.loops_->sweep_to_bytes({.rows = &rows[first * stride],
                                      .group_offset = group * map.group_stride,
                                      .padding = inputs_.data() + window.x.extent * kGroup,
                                      .input_width = map.size.width,
                                      .pad_left = window.x.pad_before,
                                      .zero_point = static_cast<uint8_t>(input.zero_point),
                                      .flip = bands.input_flip(),
                                      .height = count,
                                      .width = size.width,
                                      .channels = std::min(kGroup, size.depth - group * kGroup),
                                      .stride = stride,
                                      .weights = filter.group(group),
                                      .start = start + group * kGroup},
                                     results);
      });
    }
  }
}

void ByteConvolver::convolve_depthwise(const ByteInput& input, const Window& window, const ByteFilter& filter,
                                       const ByteOutput& output) {
  const Extent size = output.map.size;
  if (can_fuse(output) && input.map.pixel_stride == kGroup && window.x.extent == 3 &&
      window.y.stride == window.x.stride && std::max(window.x.pad_before, window.x.pad_after) <= 2 && size.width >= 2) {
    return sweep(input, window, filter, output);
  }
  Bands bands(*this, input, window, output, {kBandGroups / window.y.stride, kGroup, 1, 1, 1});
  const int32_t* start = bands.starts(filter);
  while (bands.next()) {
    for (int32_t group = 0; group * kGroup < size.depth; ++group) {
      bands.read(group, bands.planes());
      simd_.loops_->slide({.bricks = bands.planes(),
                           .row_stride = bands.row_stride(),
                           .height = bands.rows(),
                           .width = size.width,
                           .channels = std::min(kGroup, size.depth - group * kGroup),
                           .side = window.x.extent,
                           .stride_y = window.y.stride,
                           .stride_x = window.x.stride,
                           .weights = filter.group(group),
                           .start = start + group * kGroup,
                           .sums = sums_.data()});
      bands.write(group, sums_.data());
    }
  }
}

}  // namespace npuemu::kernels
