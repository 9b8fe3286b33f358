#pragma once

#include <deque>

#include "emulator/ethos_u/inspector.h"
#include "emulator/runtime/layers/recorder.h"

namespace npuemu {

/// A copy of what a layer made. The tensor's `data` gives only its size.
struct LayerTensor {
  size_t layer = 0;
  Tensor tensor;
  Bytes bytes;
};

/// Keeps each layer's results. An Ethos-U's are put together from its stripes and depth slices, and have no name or
/// scale of their own: their shape is 1 x height x width x depth as the NPU stores them.
class LayerTensors final : public ethos_u::Inspector {
 public:
  static constexpr uint64_t kMaxBytes = uint64_t{4} << 30;

  /// Both must outlive it.
  LayerTensors(const LayerPlan& plan, const Recorder& recorder) : plan_(plan), recorder_(recorder) {}

  bool is_on = false;

  void clear();
  void add(size_t layer, const Tensor& tensor, ByteView bytes);
  /// In the order in which they were begun, without what only passes between the steps of one operator.
  std::vector<LayerTensor> take();

 private:
  void job_begins(const ethos_u::JobSetup& /*job*/) override { open_.clear(); }
  void executed(const ethos_u::Executed& /*command*/, const ethos_u::Footprint& /*footprint*/) override {}
  bool wants_outputs() const override { return is_on; }
  void output_made(const ethos_u::Operation& operation, ByteView values) override;
  LayerTensor& begin(size_t layer, Tensor tensor);

  const LayerPlan& plan_;
  const Recorder& recorder_;
  std::deque<LayerTensor> tensors_;
  std::map<uint32_t, LayerTensor*> open_;  ///< Of this job, by their first command.
  uint64_t bytes_ = 0;
};

}  // namespace npuemu
