#include "emulator/monitor/monitor.h"

#include <cmath>

#include "emulator/platform/npu_family.h"
#include "support/text.h"
#include "traces/figures.h"

namespace npuemu {
namespace {

/// A preset's errors hold for the chip as it is built.
std::string accuracy_of(const Platform& platform) {
  if (platform.accuracy == Platform{}.accuracy) return platform.accuracy;
  if (!platform.is_built_with(platform.npu.name))
    return "this chip is not built with this NPU, so nothing was measured";
  const bool is_changed = std::ranges::any_of(
      platform.users_keys, [](const std::string& key) { return !key.starts_with("place.") && key != "memory_mode"; });
  return (is_changed ? "with its own settings, not yours: " : "") + platform.accuracy;
}

std::vector<MasterUse> masters_of(const Platform& platform) {
  std::vector<MasterUse> uses;
  uses.reserve(platform.masters.size());
  for (const MasterSettings& master : platform.masters) {
    uses.push_back({master.name, master.memory, master.is_saturating()});
  }
  return uses;
}

}  // namespace

RunDescription describe(const Platform& platform) {
  return {.npu = platform.npu.name,
          .macs_per_cycle = platform.npu.macs_per_cycle,
          .beat_bytes = platform.npu.beat_bytes,
          .clock_hz = platform.clock_hz,
          .timed = platform.timed,
          .has_cache = platform.cache.size_bytes != 0,
          .counter_prefixes = platform.npu.counter_prefixes,
          .platform = platform.name,
          .settings = list_settings(platform),
          .masters = masters_of(platform),
          .accuracy = accuracy_of(platform)};
}

ReportExtras extras_of(const Platform& platform) {
  const auto peak = [&](Port port) { return platform.family->peak_bytes_per_cycle(platform, port); };
  return {.peak_bytes_per_cycle = {{peak(Port::sram), peak(Port::ext)}}};
}

Monitor::Monitor(const Platform& platform, RunDescription run, LayerPlan plan, bool checks_memory)
    : ChipObserver(checks_memory),
      platform_(platform),
      description_(std::make_shared<RunDescription>(std::move(run))),
      plan_(std::move(plan)) {
  wants_moved_bytes = counts_energy(*description_);
  diagnostics.locate = [this](uint32_t offset) -> std::optional<Diagnostics::Place> {
    const LayerPlan::CommandOwner* owner = is_in_step_ ? recorder_.owner_at(offset) : nullptr;
    if (owner == nullptr) return std::nullopt;
    return Diagnostics::Place{owner->layer, plan_.layers[owner->layer].name};
  };
}

Monitor::Monitor(const Platform& platform, bool checks_memory)
    : Monitor(platform, describe(platform), {}, checks_memory) {
  has_plan_ = false;
}

void Monitor::add_sink(TraceSink& sink) {
  recorder_.sinks.push_back(&sink);
  wants_bursts |= sink.wants_bursts();
}

std::unique_ptr<Recording> Monitor::new_recording(std::string title) const {
  return std::make_unique<Recording>(std::move(title), description_, extras_of(platform_));
}

void Monitor::record(std::string title, bool is_wanted) {
  if (!is_wanted && !EnvironmentFiles::are_wanted()) return;
  recording_ = new_recording(std::move(title));
  environment_files_.emplace(recording_);
  add_sink(*recording_);
  if (has_plan_) return;
  follow_jobs();
  // The inference never ends, which is when sinks are told of findings.
  diagnostics.on_finding = [this](const Finding& finding) { recording_->found(finding); };
}

std::shared_ptr<const Recording> Monitor::recording() const {
  if (!recording_) fail(Status::bad_input, "nothing was recorded; its options must ask for that");
  return recording_;
}

void Monitor::begin_inference() {
  layer_tensors.clear();
  recorder_.begin_inference();
  is_in_step_ = true;
}

void Monitor::begin_step(size_t step, Cycle now) {
  recorder_.begin_step(step, now + shift_);
  is_in_step_ = true;
}

void Monitor::cpu_work_done(CpuWork work, bool is_ending) {
  work.start += shift_;
  work.end += shift_;
  recorder_.cpu_work_done(work, is_ending);
}

void Monitor::add_estimated_cpu_work(uint64_t cycles, Cycle now, bool is_ending) {
  if (cycles == 0) return;
  const double ratio = static_cast<double>(platform_.clock_hz) / static_cast<double>(platform_.cpu_clock_hz());
  const Cycle duration = std::llround(static_cast<double>(cycles) * ratio);
  cpu_work_done({now, now + duration, cycles}, is_ending);
  shift_ += duration;
  recorder_.delay_next_share(duration);
}

Cost Monitor::shifted(Cost cost) const {
  cost.start += shift_;
  cost.end += shift_;
  for (Activity& activity : cost.engines) {
    if (activity.end != activity.start) activity = {activity.start + shift_, activity.end + shift_, activity.busy};
  }
  return cost;
}

void Monitor::cpu_operator_done() const {
  if (on_layer_done) on_layer_done(recorder_.owner_at(0)->layer);
}

std::vector<Finding> Monitor::end_inference() {
  std::vector<Finding> findings = diagnostics.take();
  recorder_.end_inference(findings);
  return findings;
}

void Monitor::follow_jobs(const DebugDatabase* database) {
  follows_jobs_ = true;
  database_ = database;
}

void Monitor::add_step(LayerPlan step, Cycle now) {
  first_layer_of_job_ = plan_.layers.size();
  if (first_layer_of_job_ + step.layers.size() > Outline::kMaxEntries) {
    fail(Status::limit_reached, "its jobs pass a profile's limit of {} layers", with_commas(Outline::kMaxEntries));
  }
  for (LayerPlan::CommandOwner& owner : step.owners.front()) owner.layer += first_layer_of_job_;
  for (Layer& layer : step.layers) {
    layer.step = plan_.owners.size();
    // A reconstructed name ends with its layer's number.
    if (layer.reconstructed && layer.name.find('_') != std::string::npos) {
      layer.name = fmt::format("{}_{}", layer.name.substr(0, layer.name.rfind('_')), plan_.layers.size());
    }
    plan_.layers.push_back(layer);
    description_->layers.push_back(std::move(layer));
  }
  plan_.owners.push_back(std::move(step.owners.front()));
  recorder_.begin_step(plan_.owners.size() - 1, now);
}

void Monitor::add_cpu_layer(const CpuWork& work) {
  description_->cpu_clock_hz = platform_.cpu_clock_hz();
  description_->counts_instructions = true;
  if (!follows_jobs_) return;
  leave_step();
  add_step({{{.name = fmt::format("firmware_{}", jobs_), .kind = "firmware", .unit = Layer::Unit::cpu}}, {{{0, 0}}}},
           work.start);
  recorder_.cpu_work_done(work, false);
}

// Firmware may run other networks than the database's.
LayerPlan Monitor::plan_of(const Outline& job) {
  try {
    return plan_job(job, database_);
  } catch (const Error& error) {
    if (database_ == nullptr || error.status() != Status::bad_input) throw;
    if (warn)
      std::exchange(
          warn, nullptr)(fmt::format("job {} is not in the debug database, so its layers are reconstructed", jobs_));
    return plan_job(job, nullptr);
  }
}

void Monitor::job_begins(Cycle start, const std::function<Outline()>& outline) {
  layer_tensors.begin_job();
  for (ChipObserver* listener : listeners) listener->job_begins(start, outline);
  if (!follows_jobs_) return;
  leave_step();
  const auto add_job = [&] {
    add_step(plan_of(outline()), start);
    ++jobs_;
    is_in_step_ = true;
  };
  recording_ ? recording_->begin_job(add_job) : add_job();
}

void Monitor::job_ends() {
  for (ChipObserver* listener : listeners) listener->job_ends();
  if (!follows_jobs_) return;
  if (recording_ && is_in_step_) recording_->end_job(first_layer_of_job_, costs());
  leave_step();
}

void Monitor::accessed(uint32_t offset, std::span<const MemoryAccess> accesses) {
  for (ChipObserver* listener : listeners) listener->accessed(offset, accesses);
  if (!has_plan_) return;
  std::vector<MemoryAccess> canonical;
  for (const MemoryAccess& access : accesses) canonical.push_back({platform_.canonical(access.run), access.writes});
  const LayerPlan::CommandOwner* owner = recorder_.owner_at(offset);
  live_memory.add(owner == nullptr ? std::nullopt : std::optional(owner->layer), std::move(canonical));
}

void Monitor::output_made(uint32_t offset, Extent size, ElementType type, ByteView values) {
  // A stream that branches may run commands that its outline lacks.
  const LayerPlan::CommandOwner* owner = recorder_.owner_at(offset);
  if (owner != nullptr && owner->offset == offset) layer_tensors.add_part(*owner, size, type, values);
}

void Monitor::burst_sent(const BurstEvent& burst) {
  for (TraceSink* sink : recorder_.sinks) {
    if (sink->wants_bursts())
      sink->burst_sent(
          {burst.port, burst.write, burst.address, burst.bytes, burst.accepted + shift_, burst.done + shift_});
  }
}

void Monitor::command_done(const FinishedCommand& command, const Cost& cost) {
  for (ChipObserver* listener : listeners) listener->command_done(command, cost);
  if (!is_in_step_) return;
  const size_t layer = recorder_.command_done(command, shifted(cost));
  if (command.runs_alone && on_layer_done) on_layer_done(layer);
}

void Monitor::rest_of_job(const Cost& rest) {
  for (ChipObserver* listener : listeners) listener->rest_of_job(rest);
  if (is_in_step_) recorder_.rest_of_job(shifted(rest));
}

}  // namespace npuemu
