// One inference's profile, as the C structures and as files.
#pragma once

#include <mutex>

#include "emulator/api/views.h"
#include "emulator/runtime/device.h"

namespace npuemu::api {

/// What is kept of one inference. Its device must outlive it.
class TaskProfile {
 public:
  TaskProfile(const Device& device, const std::string& title);

  /// It is to be a sink of the device while the inference runs.
  Recording& recording() const { return *recording_; }
  void keep_tensors(std::vector<LayerTensor> tensors);
  /// `has_run` says whether the device's costs and findings are this task's.
  void finish(bool has_run);

  const npuemu_profile& view() const { return view_; }
  const std::string& json();

 private:
  const npuemu_cost* add_cost(const LayerCost& cost);
  void show_figures(const LayerCost& total);

  const Device& device_;
  std::unique_ptr<Recording> recording_;
  std::deque<npuemu_cost> costs_;
  std::vector<LayerTensor> kept_;
  std::map<size_t, TensorList> tensors_;
  PointerList<npuemu_layer> layers_;
  PointerList<npuemu_command> commands_;
  FindingList findings_;
  npuemu_profile view_{};
  std::once_flag json_written_;
  std::string json_;
  std::string not_counted_;
  std::string calibration_;
};

}  // namespace npuemu::api
