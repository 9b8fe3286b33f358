#pragma once

#include <array>
#include <optional>

#include "emulator/ethos_u/function/executor.h"
#include "emulator/kernels/simd.h"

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

  kernels::PixelRun run(int32_t y, int32_t x, int32_t count) const;
};

/// Moves feature maps between the kernels' tensors and the places where the NPU has them: regions and chain buffers.
class FeatureMaps {
 public:
  explicit FeatureMaps(kernels::Simd simd) : simd_(simd) {}

  /// `T` is int16_t, for a map with a narrow_bound, or int64_t.
  template <typename T>
  void load(const FeatureMap& map, const Regions& regions, const AccessKind& access, kernels::Tensor<T>& tensor);

  /// The IFM as the operation's window sees it: upscaled, and surrounded by `padding`.
  template <typename T>
  void load_window(const Operation& operation, const Regions& regions, T padding, kernels::Tensor<T>& tensor);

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

  PlacedMap place_input(const FeatureMap& map, const Regions& regions, const AccessKind& access);
  template <typename T>
  void load_row(const PlacedMap& input, int32_t y, kernels::Tensor<T>& tensor, int32_t to_y, int32_t to_x) const;

  kernels::Simd simd_;
  std::array<Chain, reg::kRegions> chains_;
};

}  // namespace npuemu::ethos_u
