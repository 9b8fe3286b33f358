#include "emulator/firmware/job_log.h"

#include "support/text.h"

namespace npuemu::firmware {

JobLog::JobLog(const Platform& platform, const DebugDatabase* database)
    : description(describe(platform)), npu_(*platform.machine.npu), database_(database) {
  description.cpu_clock_hz = description.clock_hz;
  description.memory_mode.clear();
}

void JobLog::add_step(LayerPlan step, Cycle now) {
  if (plan_.layers.size() + step.layers.size() > kMaxLayers) {
    fail(Status::limit_reached, "its jobs pass a profile's limit of {} layers", with_commas(kMaxLayers));
  }
  for (LayerPlan::CommandOwner& owner : step.owners.front()) owner.layer += plan_.layers.size();
  for (Layer& layer : step.layers) {
    layer.step = plan_.owners.size();
    if (layer.reconstructed)
      layer.name = fmt::format("{}_{}", layer.name.substr(0, layer.name.rfind('_')), plan_.layers.size());
    plan_.layers.push_back(layer);
    description.layers.push_back(std::move(layer));
  }
  plan_.owners.push_back(std::move(step.owners.front()));
  recorder.begin_step(plan_.owners.size() - 1, now);
}

void JobLog::add_cpu_work(const CpuWork& so_far) {
  const Cycle start = std::min(cpu_resumed_at_, so_far.end);
  const std::string name = fmt::format("firmware_{}", plan_.owners.size() / 2);
  add_step({{{.name = name, .kind = "firmware", .unit = Layer::Unit::cpu}}, {{{0, 0}}}}, start);
  recorder.cpu_work_done(
      {start, so_far.end, so_far.cycles - counted_.cycles, so_far.instructions - counted_.instructions}, false);
  counted_ = so_far;
}

// Firmware may run other networks than the database's.
LayerPlan JobLog::plan_of(const Program& job) {
  try {
    return plan_layers(job, database_);
  } catch (const Error& error) {
    if (!database_ || error.status() != Status::bad_input) throw;
    if (!std::exchange(has_warned_, true) && warn) {
      warn(
          fmt::format("job {} is not in the debug database, so its layers are reconstructed", plan_.owners.size() / 2));
    }
    return plan_layers(job, nullptr);
  }
}

void JobLog::job_starts(ByteView commands, const CpuWork& so_far) {
  add_cpu_work(so_far);
  Program program{.npu = &npu_};
  program.buffers.push_back({"commands", Buffer::Role::commands, commands.size(), {commands.begin(), commands.end()}});
  program.steps.emplace_back(EthosUJob{fmt::format("job {}", plan_.owners.size() / 2), {0, 0, commands.size()}});
  add_step(plan_of(program), so_far.end);
}

const std::vector<LayerCost>& JobLog::finish(const CpuWork& so_far, std::span<Finding> findings) {
  add_cpu_work(so_far);
  return recorder.end_inference(findings);
}

}  // namespace npuemu::firmware
