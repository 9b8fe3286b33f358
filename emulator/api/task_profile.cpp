#include "emulator/api/task_profile.h"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "traces/figures.h"

namespace npuemu::api {
namespace {

double joules_of(const RunDescription& run, const LayerCost& cost) {
  return counts_energy(run) ? energy_of(*run.figures, usage_of(run, cost)).counted().value_or(NAN) : NAN;
}

}  // namespace

TaskProfile::TaskProfile(const Device& device, const std::string& title)
    : device_(device), recording_(device.monitor().new_recording(title)) {}

const npuemu_cost* TaskProfile::add_cost(const LayerCost& cost) {
  const auto bytes = [&](const Flow& flow) { return flow.beats * device_.description().beat_bytes; };
  const Traffic& sram = cost.traffic[Port::sram];
  const Traffic& dram = cost.traffic[Port::ext];
  return &costs_.emplace_back(npuemu_cost{cost.share(), cost.start, cost.end, bytes(sram.read), bytes(sram.write),
                                          bytes(dram.read), bytes(dram.write)});
}

void TaskProfile::keep_tensors(std::vector<LayerTensor> tensors) {
  kept_ = std::move(tensors);
  for (LayerTensor& kept : kept_) tensors_[kept.layer].add(kept.tensor, kept.bytes.data());
}

void TaskProfile::finish(bool has_run) {
  const RunDescription& run = device_.description();
  const std::vector<LayerCost> costs = has_run ? device_.costs() : std::vector<LayerCost>(run.layers.size());
  if (recording_->is_empty()) recording_->inference_done(costs);
  // The names of kinds and causes are string literals, so they end with a null.
  for (const Recording::Command* command : recording_->commands()) {
    const CommandEvent& event = command->event;
    commands_.add({event.kind.data(), event.layer, event.offset, add_cost(LayerCost(command->cost))});
  }
  LayerCost total;
  for (size_t index = 0; index < run.layers.size(); ++index) {
    const Layer& layer = run.layers[index];
    const LayerCost& cost = costs[index];
    total += cost;
    const auto kept = tensors_.find(index);
    layers_.add({layer.name.c_str(), layer.kind.c_str(), layer.unit == Layer::Unit::npu, add_cost(cost), cost.macs,
                 cost.bound().data(), kept == tensors_.end() ? 0 : kept->second.size(),
                 kept == tensors_.end() ? nullptr : kept->second.data(), cost.cpu_cycles, joules_of(run, cost)});
  }
  std::vector<Finding> findings = run.findings;
  if (has_run) findings.insert(findings.end(), device_.findings().begin(), device_.findings().end());
  findings_.assign(std::move(findings));
  const Latency latency(run, costs);
  view_ = {run.clock_hz,     add_cost(total),  layers_.size(),        layers_.data(),
           commands_.size(), commands_.data(), findings_.size(),      findings_.data(),
           latency.total(),  latency.npu,      latency.cpu_operators, latency.overhead};
  show_figures(total);
}

void TaskProfile::show_figures(const LayerCost& total) {
  const RunDescription& run = device_.description();
  view_.energy_joules = joules_of(run, total);
  view_.mean_power_watts = view_.battery_life_hours = view_.area_mm2 = view_.price = NAN;
  if (!run.figures) return;
  const Figures& figures = *run.figures;
  if (figures.area_mm2) view_.area_mm2 = figures.area_mm2->total().value_or(NAN);
  if (figures.price) view_.price = figures.price->total().value_or(NAN);
  if (counts_energy(run)) {
    const Usage usage = usage_of(run, total);
    not_counted_ = fmt::format("{}", fmt::join(energy_of(figures, usage).missing, " "));
    const Duty duty = figures.rate_hz ? duty_of(figures, usage, *figures.rate_hz) : Duty{};
    if (duty.watts) view_.mean_power_watts = duty.watts->counted().value_or(NAN);
    view_.battery_life_hours = duty.battery_hours.value_or(NAN);
  }
  calibration_ = figures.calibration;
  view_.not_counted = not_counted_.c_str();
  view_.calibration = calibration_.c_str();
}

const std::string& TaskProfile::json() {
  std::call_once(json_written_, [this] {
    std::ostringstream text;
    recording_->write(FileKind::profile, "the profile", text);
    json_ = text.str();
  });
  return json_;
}

}  // namespace npuemu::api
