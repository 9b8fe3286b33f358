#include "emulator/runtime/layers/recorder.h"

#include <algorithm>

namespace npuemu {

void Recorder::begin_inference() {
  costs_.assign(plan_.layers.size(), {});
  step_ = 0;
  if (watcher_.inputs_written) watcher_.inputs_written();
}

void Recorder::begin_step(size_t step, Cycle now) {
  step_ = step;
  next_share_ = now;
  costs_.resize(plan_.layers.size());  // firmware's plan grows as it runs
  if (plan_.owners[step].empty()) return;
  const size_t layer = plan_.layer_at(step, 0);
  costs_[layer].start = costs_[layer].end = now;
}

std::optional<size_t> Recorder::layer_at(uint32_t offset) const {
  if (step_ >= plan_.owners.size() || plan_.owners[step_].empty()) return std::nullopt;
  return plan_.layer_at(step_, offset);
}

const std::vector<LayerCost>& Recorder::end_inference(std::span<Finding> findings) {
  Cycle end = 0;
  for (const LayerCost& cost : costs_) end = std::max(end, cost.end);
  for (Finding& finding : findings) {
    finding.cycle = finding.layer && costs_[*finding.layer].end != 0 ? costs_[*finding.layer].start : end;
    for (TraceSink* sink : sinks_) sink->found(finding);
  }
  for (TraceSink* sink : sinks_) sink->inference_done(costs_);
  return costs_;
}

void Recorder::operation_done(const ethos_u::Operation& operation, const Cost& cost) {
  LayerCost& layer = record(operation.kind_name(), operation.command_offset, cost);
  ++layer.operations;
  layer.macs += operation.macs();
}

void Recorder::transfer_done(const ethos_u::Transfer& transfer, const Cost& cost) {
  ++record("dma", transfer.command_offset, cost).transfers;
}

void Recorder::epoch_done(uint32_t place, uint64_t products, const Cost& cost) {
  const size_t number = plan_.layer_at(step_, place);
  next_share_ = cost.start;
  LayerCost& layer = record("epoch", place, cost);
  ++layer.operations;
  // Depthwise kernels arrive filled out with zeros, which only the compiler's count tells from real weights.
  const uint64_t needed = plan_.layers[number].source_macs;
  const uint64_t macs = needed == 0 ? products : std::min(needed - layer.macs, products);
  layer.macs += macs;
  layer.padded_macs += products - macs;
  if (watcher_.layer_done) watcher_.layer_done(number);
}

void Recorder::host_operation_done() const {
  if (watcher_.layer_done) watcher_.layer_done(plan_.layer_at(step_, 0));
}

void Recorder::cpu_work_done(const CpuWork& work, bool is_ending) {
  if (step_ >= plan_.owners.size()) return;  // a network with no epochs
  const size_t layer = plan_.layer_at(step_, is_ending ? UINT32_MAX : 0);
  for (TraceSink* sink : sinks_) sink->cpu_work_done(layer, work);
  costs_[layer] += LayerCost(work);
}

LayerCost& Recorder::record(std::string_view kind, uint32_t offset, const Cost& cost) {
  const LayerPlan::CommandOwner& owner = plan_.owner_at(step_, offset);
  for (TraceSink* sink : sinks_) sink->command_done({owner.layer, kind, offset, next_share_, owner.consumer}, cost);
  next_share_ += cost.share();
  return costs_[owner.layer] += LayerCost(cost);
}

void Recorder::burst_sent(const BurstEvent& burst) const {
  for (TraceSink* sink : sinks_) {
    if (sink->wants_bursts()) sink->burst_sent(burst);
  }
}

// The cycles that no command was given go to the job's last layer. The traffic of fetching commands is shared by the
// bytes of stream that lead up to each command.
void Recorder::job_done(const Cost& rest) {
  const std::vector<LayerPlan::CommandOwner>& owners = plan_.owners[step_];
  for (TraceSink* sink : sinks_) sink->job_done(rest.end);
  LayerCost closing(rest);
  closing.traffic = {};
  closing.start = rest.end - rest.share();
  costs_[owners.back().layer] += closing;
  costs_[owners.front().layer].start = rest.start;

  const uint64_t stream_bytes = owners.back().offset + 1;
  uint64_t before = 0;
  for (const LayerPlan::CommandOwner& owner : owners) {
    const uint32_t offset = owner.offset;
    const auto part = [&, upto = uint64_t{offset} + 1](const Flow& flow) {
      const auto of = [&](uint64_t count) { return count * upto / stream_bytes - count * before / stream_bytes; };
      return Flow{of(flow.bursts), of(flow.beats), of(flow.cache_hits), of(flow.cache_misses)};
    };
    for (size_t port = 0; port < kPortNames.size(); ++port) {
      if (rest.traffic[port].read.beats != 0) costs_[owner.layer].traffic[port].read += part(rest.traffic[port].read);
    }
    before = offset + 1;
  }
}

}  // namespace npuemu
