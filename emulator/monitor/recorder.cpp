#include "emulator/monitor/recorder.h"

#include <algorithm>
#include <utility>

namespace npuemu {

void Recorder::begin_inference() {
  costs_.assign(plan_.layers.size(), {});
  earlier_runs_.clear();
  step_ = 0;
  step_with_layers_.reset();
}

void Recorder::begin_step(size_t step, Cycle now) {
  step_ = step;
  next_share_ = now;
  costs_.resize(plan_.layers.size());  // a plan that follows jobs grows as they run
  if (plan_.owners[step].empty()) return;
  end_run();
  step_with_layers_ = step;
  const size_t layer = plan_.layer_at(step, 0);
  if (plan_.layers[layer].runs_vary) {
    for (const LayerPlan::CommandOwner& owner : plan_.owners[step]) {
      if (earlier_runs_.try_emplace(owner.layer, costs_[owner.layer]).second) costs_[owner.layer] = {};
    }
  }
  costs_[layer].start = costs_[layer].end = now;
}

void Recorder::end_run() {
  for (const auto& [layer, earlier] : std::exchange(earlier_runs_, {})) {
    costs_[layer].runs = 1;
    for (TraceSink* sink : sinks) sink->layer_ran(layer, costs_[layer]);
    costs_[layer] += earlier;
  }
}

const LayerPlan::CommandOwner* Recorder::owner_at(uint32_t offset) const {
  return step_ >= plan_.owners.size() || plan_.owners[step_].empty() ? nullptr : &plan_.owner_at(step_, offset);
}

void give_times(std::span<Finding> findings, std::span<const LayerCost> costs) {
  Cycle end = 0;
  for (const LayerCost& cost : costs) end = std::max(end, cost.end);
  for (Finding& finding : findings) {
    finding.cycle = finding.layer && costs[*finding.layer].end != 0 ? costs[*finding.layer].start : end;
  }
}

void Recorder::end_inference(std::span<Finding> findings) {
  end_run();
  give_times(findings, costs_);
  for (TraceSink* sink : sinks) {
    for (const Finding& finding : findings) sink->found(finding);
    sink->inference_done(costs_);
  }
}

size_t Recorder::command_done(const FinishedCommand& command, const Cost& cost) {
  const LayerPlan::CommandOwner& owner = plan_.owner_at(step_, command.offset);
  if (command.runs_alone) next_share_ = cost.start;
  for (TraceSink* sink : sinks) {
    sink->command_done({owner.layer, command.kind, command.offset, next_share_, owner.consumer}, cost);
  }
  next_share_ += cost.share();
  LayerCost& layer = costs_[owner.layer] += LayerCost(cost);
  ++(command.is_transfer ? layer.transfers : layer.operations);
  // Depthwise kernels may arrive filled out with zeros, which only the compiler's count tells from real weights.
  const uint64_t needed = plan_.layers[owner.layer].source_macs;
  const uint64_t macs = needed == 0 ? command.macs : std::min(needed - layer.macs, command.macs);
  layer.macs += macs;
  layer.padded_macs += command.macs - macs;
  return owner.layer;
}

void Recorder::cpu_work_done(const CpuWork& work, bool is_ending) {
  if (!step_with_layers_) return;
  const size_t layer = plan_.layer_at(*step_with_layers_, is_ending ? UINT32_MAX : 0);
  for (TraceSink* sink : sinks) sink->cpu_work_done(layer, work);
  costs_[layer] += LayerCost(work);
}

// The cycles that no command was given go to the job's last layer. The traffic of fetching commands is shared by the
// bytes of stream that lead up to each command.
void Recorder::rest_of_job(const Cost& rest) {
  const std::vector<LayerPlan::CommandOwner>& owners = plan_.owners[step_];
  for (TraceSink* sink : sinks) sink->job_done(rest.end);
  LayerCost closing(rest);
  closing.traffic = {};
  closing.start = rest.end - rest.share();
  costs_[owners.back().layer] += closing;
  if (LayerCost& first = costs_[owners.front().layer]; first.cpu_cycles == 0) first.start = rest.start;

  const uint64_t stream_bytes = owners.back().offset + 1;
  uint64_t before = 0;
  for (const LayerPlan::CommandOwner& owner : owners) {
    const uint32_t offset = owner.offset;
    const auto part = [&, upto = uint64_t{offset} + 1](const Flow& flow) {
      const auto of = [&](uint64_t count) { return count * upto / stream_bytes - count * before / stream_bytes; };
      Flow share{of(flow.bursts), of(flow.beats), of(flow.cache_hits), of(flow.cache_misses)};
      for (const Moved& moved : flow.moved) share.moved.push_back({of(moved.read), of(moved.written)});
      return share;
    };
    for (size_t port = 0; port < kPortNames.size(); ++port) {
      if (rest.traffic[port].read.beats != 0) costs_[owner.layer].traffic[port].read += part(rest.traffic[port].read);
    }
    before = offset + 1;
  }
}

}  // namespace npuemu
