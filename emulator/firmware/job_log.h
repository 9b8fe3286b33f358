#pragma once

#include "emulator/runtime/installation.h"
#include "emulator/runtime/layers/recorder.h"

namespace npuemu::firmware {

/// Finds the layers of each job as firmware starts it. A whole run is one sequence of them, with a layer for each
/// stretch of the CPU's work between.
class JobLog {
 public:
  static constexpr size_t kMaxLayers = 1'000'000;

  JobLog(const Platform& platform, const DebugDatabase* database);

  /// `so_far` counts from reset, and its `end` is the time now.
  void job_starts(ByteView commands, const CpuWork& so_far);
  void job_ended(Cycle now) { cpu_resumed_at_ = now; }
  const std::vector<LayerCost>& finish(const CpuWork& so_far, std::span<Finding> findings);

  RunDescription description;
  std::function<void(const std::string&)> warn;

 private:
  void add_step(LayerPlan step, Cycle now);
  LayerPlan plan_of(const Program& job);
  void add_cpu_work(const CpuWork& so_far);

  const ethos_u::NpuConfig& npu_;
  const DebugDatabase* database_;
  LayerPlan plan_;
  CpuWork counted_;
  Cycle cpu_resumed_at_ = 0;
  bool has_warned_ = false;

 public:
  Recorder recorder{plan_};
};

}  // namespace npuemu::firmware
