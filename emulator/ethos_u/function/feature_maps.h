#pragma once

#include <array>
#include <optional>

#include "emulator/ethos_u/function/executor.h"
#include "emulator/kernels/byte_convolution.h"

namespace npuemu::ethos_u {

/// The largest magnitude of a feature map's values less its zero point, if all of them fit in an int16_t.
std::optional<int32_t> narrow_bound(const FeatureMap& map);

/// A feature map whose bytes have been found and are known to lie within `memory`.
struct PlacedMap {
  FeatureMap map;
  MutableByteView memory;

  /// Calls `visit(run, n)` for the part of these pixels in each tile; n counts the pixels before it.
  template <typename Visit>
  void for_each_run(int32_t y, int32_t x, int32_t count, Visit&& visit) const {
    const int32_t left = std::clamp(map.left_width - x, 0, count);
    if (left > 0) visit(run(y, x, left), 0);
    if (left < count) visit(run(y, x + left, count - left), left);
  }

  /// Calls `visit(run, n)` for all the pixels, with rows joined where they follow each other evenly.
  template <typename Visit>
  void for_each_run(Visit&& visit) const {
    const auto [height, width, depth] = map.size;
    if (map.left_width >= width && map.top_left_height >= height &&
        (width == 1 || map.stride_y == width * map.stride_x)) {
      kernels::PixelRun all = run(0, 0, 1);
      all.count = height * width;
      all.pixel_stride = width == 1 ? map.stride_y : map.stride_x;
      all.can_overread = false;
      return visit(all, int64_t{0});
    }
    for (int32_t y = 0; y < map.size.height; ++y) {
      const int64_t row = int64_t{y} * map.size.width;
      for_each_run(y, 0, map.size.width, [&](const kernels::PixelRun& part, int32_t x) { visit(part, row + x); });
    }
  }

  kernels::PixelRun run(int32_t y, int32_t x, int32_t count) const;
  /// Only for a map that is_byte_map.
  kernels::ByteMap bytes() const;
};

/// Whether it has 8-bit values, whole rows in each tile and no negative stride.
bool is_byte_map(const FeatureMap& map);

/// Moves feature maps between the kernels' tensors and the places where the NPU has them: regions and chain buffers.
class FeatureMaps {
 public:
  explicit FeatureMaps(kernels::Simd simd) : simd_(std::move(simd)) {}

  /// `T` is int16_t, for a map with a narrow_bound, or int64_t.
  template <typename T>
  void load(const FeatureMap& map, const Regions& regions, const AccessKind& access, kernels::Tensor<T>& tensor);

  /// For a map that flat::holds. Its values are repeated along each axis on which it is smaller than `size`.
  void load_flat(const FeatureMap& map, const Regions& regions, const AccessKind& access, Extent size,
                 kernels::Buffer<int32_t>& values);
  /// The sum of each of the IFM's pixels, as a tensor of depth 1.
  void load_sums(const FeatureMap& ifm, const Regions& regions, kernels::Tensor<int64_t>& sums);

  /// The IFM as the operation's window sees it: upscaled, and surrounded by `padding`.
  template <typename T>
  void load_window(const Operation& operation, const Regions& regions, T padding, kernels::Tensor<T>& tensor);

  PlacedMap place_input(const FeatureMap& map, const Regions& regions, const AccessKind& access);
  /// Load the inputs first: this may replace a chain buffer that one of them is in.
  PlacedMap place_output(const FeatureMap& map, const Regions& regions);

  /// Transposes and reverses as the operation says. `T` is int32_t or int64_t.
  template <typename T>
  void store(const kernels::Strip<T>& strip, const Operation& operation, const PlacedMap& output) const;

  void forget_chains() { chains_ = {}; }

 private:
  struct Chain {
    Extent size{0, 0, 0};
    int element_bytes = 0;
    Bytes bytes;
  };

  template <typename T>
  void load_row(const PlacedMap& input, int32_t y, kernels::Tensor<T>& tensor, int32_t to_y, int32_t to_x) const;

  kernels::Simd simd_;
  std::array<Chain, reg::kRegions> chains_;
};

}  // namespace npuemu::ethos_u
