#pragma once

#include <vector>

#include "emulator/ethos_u/observer.h"
#include "emulator/neural_art/observer.h"
#include "emulator/runtime/layers/layer_plan.h"
#include "traces/trace_sink.h"

namespace npuemu {

/// Adds up the costs of commands by layer, and passes them on to traces.
class Recorder final : public ethos_u::Observer, public neural_art::Observer {
 public:
  /// The plan, and each sink, must outlive the recorder's use.
  explicit Recorder(const LayerPlan& plan) : plan_(plan) {}
  void add_sink(TraceSink& sink) { sinks_.push_back(&sink); }
  void watch(const Watcher& watcher) { watcher_ = watcher; }

  void begin_inference();
  void begin_step(size_t step, Cycle now);
  /// Gives the findings their times.
  const std::vector<LayerCost>& end_inference(std::span<Finding> findings = {});
  const std::vector<LayerCost>& costs() const { return costs_; }
  void burst_sent(const BurstEvent& burst) const;
  size_t step() const { return step_; }
  /// In the step that is running, if it has any.
  std::optional<size_t> layer_at(uint32_t offset) const;

  void operation_done(const ethos_u::Operation& operation, const Cost& cost) override;
  void transfer_done(const ethos_u::Transfer& transfer, const Cost& cost) override;
  void job_done(const Cost& rest) override;
  void epoch_done(uint32_t place, uint64_t products, const Cost& cost) override;
  void host_operation_done() const;
  /// It goes to the step's first layer, or to its last if the NPU's work is over.
  void cpu_work_done(const CpuWork& work, bool is_ending);

 private:
  LayerCost& record(std::string_view kind, uint32_t offset, const Cost& cost);

  const LayerPlan& plan_;
  std::vector<TraceSink*> sinks_;
  Watcher watcher_;
  std::vector<LayerCost> costs_;
  size_t step_ = 0;
  Cycle next_share_ = 0;
};

}  // namespace npuemu
