#include "emulator/api/task_profile.h"

#include <sstream>

#include "traces/profile_json.h"

namespace npuemu::api {

TaskProfile::TaskProfile(const Device& device)
    : device_(device), profile_{.run = &device.description(), .keeps_each_inference = true} {}

const npuemu_cost* TaskProfile::add_cost(const LayerCost& cost) {
  const auto bytes = [&](const Flow& flow) { return flow.beats * profile_.run->beat_bytes; };
  const Traffic& sram = cost.traffic[Port::sram];
  const Traffic& dram = cost.traffic[Port::ext];
  return &costs_.emplace_back(npuemu_cost{cost.share(), cost.start, cost.end, bytes(sram.read), bytes(sram.write),
                                          bytes(dram.read), bytes(dram.write)});
}

// The names of kinds and causes are string literals, so they end with a null.
void TaskProfile::add_command(const CommandEvent& command, const Cost& cost) {
  commands_.add({command.kind.data(), command.layer, command.offset, add_cost(LayerCost(cost))});
}

void TaskProfile::keep_tensors(std::vector<LayerTensor> tensors) {
  kept_ = std::move(tensors);
  for (LayerTensor& kept : kept_) tensors_[kept.layer].add(kept.tensor, kept.bytes.data());
}

void TaskProfile::finish(bool has_run) {
  const RunDescription& run = *profile_.run;
  profile_.add(has_run ? device_.costs() : std::vector<LayerCost>(run.layers.size()));
  if (has_run) profile_.findings = device_.findings();
  for (size_t index = 0; index < run.layers.size(); ++index) {
    const Layer& layer = run.layers[index];
    const LayerCost& cost = profile_.sums[index];
    const auto kept = tensors_.find(index);
    layers_.add({layer.name.c_str(), layer.kind.c_str(), layer.unit == Layer::Unit::npu, add_cost(cost), cost.macs,
                 cost.bound().data(), kept == tensors_.end() ? 0 : kept->second.size(),
                 kept == tensors_.end() ? nullptr : kept->second.data()});
  }
  std::vector<Finding> findings = run.findings;
  findings.insert(findings.end(), profile_.findings.begin(), profile_.findings.end());
  findings_.assign(std::move(findings));
  view_ = {run.clock_hz,     add_cost(profile_.total()), layers_.size(),   layers_.data(),
           commands_.size(), commands_.data(),           findings_.size(), findings_.data()};
}

const std::string& TaskProfile::json() {
  std::call_once(json_written_, [this] {
    std::ostringstream text;
    write_profile_json(profile_, text);
    json_ = text.str();
  });
  return json_;
}

}  // namespace npuemu::api
