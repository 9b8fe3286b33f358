#include "emulator/runtime/cpu_time.h"

#include <algorithm>
#include <set>
#include <utility>

#include "emulator/operators/cost.h"
#include "emulator/runtime/cpu_contention.h"
#include "emulator/runtime/drivers/neural_art_cpu_time.h"

namespace npuemu {
namespace {

bool has_dynamic_shape(const HostOperation& operation, const Program& program) {
  const auto is_dynamic = [&](std::optional<size_t> tensor) {
    return tensor && program.tensors[*tensor].largest_shape;
  };
  return std::ranges::any_of(operation.inputs, is_dynamic) || std::ranges::any_of(operation.outputs, is_dynamic);
}

uint64_t cycles_of(const HostOperation& operation, const Installation& installed) {
  const CpuDescription& cpu = installed.platform.cpu;
  if (const auto moving =
          neural_art::hybrid_cycles(installed.platform, operation, installed.program.tensors, installed.program)) {
    return cpu.callback_cycles + *moving + contention_cycles(operation, installed);
  }
  const CpuKernels kernels{cpu.model == "none" ? "cortex-m55" : std::string_view(cpu.model),
                           installed.program.method.empty() ? std::string_view(cpu.kernels) : "executorch"};
  return estimate_cpu_cycles(operation, installed.program, kernels) + contention_cycles(operation, installed);
}

StepCpuTime cpu_time_of(const HostOperation& operation, const Installation& installed) {
  return {has_dynamic_shape(operation, installed.program) ? 0 : cycles_of(operation, installed)};
}

/// Assumed: a library's memcpy moves a word in each cycle.
StepCpuTime cpu_time_of(const Copy& copy, const Installation& /*installed*/) { return {copy.from.size / 4}; }

/// Assumed: a test costs what the call of any small operator does.
StepCpuTime cpu_time_of(const Jump& jump, const Installation& installed) {
  return jump.when == Jump::When::if_false ? cpu_time_of(HostOperation{.kind = jump.kind}, installed) : StepCpuTime{};
}

/// Its own code runs, and is timed as it does. The runtime's does not.
StepCpuTime cpu_time_of(const EpochBlock& block, const Installation& installed) {
  return {block.job ? installed.platform.cpu.job_cycles : 0};
}

uint64_t cache_calls_before(size_t step, const Installation& installed) {
  const CpuDescription& cpu = installed.platform.cpu;
  uint64_t cycles = 0;
  for (auto [call, end] = installed.program.cpu_cache_calls.equal_range(step); call != end; ++call) {
    cycles += cpu.callback_cycles + neural_art::cpu_cache_cycles(cpu, call->second.size);
  }
  return cycles;
}

/// The first job that runs in each inference, or else the first that is not set-up.
std::optional<size_t> job_for_crossings(const Program& program, const LayerPlan& plan) {
  for (const Repetition wanted : {Repetition::each_inference, Repetition::varies}) {
    for (size_t step = 0; step < program.steps.size(); ++step) {
      if (std::holds_alternative<EthosUJob>(program.steps[step]) && plan.repetitions[step] == wanted) return step;
    }
  }
  return std::nullopt;
}

/// The ends of the stretches of steps that in a warm inference run whole or not at all.
std::set<size_t> stretch_ends(const Program& program, const LayerPlan& plan) {
  std::set<size_t> ends{program.steps.size()};
  for (size_t step = 0; step < program.steps.size(); ++step) {
    const auto* jump = std::get_if<Jump>(&program.steps[step]);
    if (jump != nullptr && jump->when != Jump::When::after_first_time && plan.repetitions[step] != Repetition::set_up) {
      ends.insert({step + 1, jump->target});
    }
  }
  return ends;
}

/// It goes to the first of the NPU's layers that each inference runs once, or else to the last such layer of any kind.
void add_invoke(const Installation& installed, const LayerPlan& plan, std::vector<StepCpuTime>& times) {
  const uint64_t cycles = installed.platform.cpu.invoke_cycles;
  const Layer* last = nullptr;
  for (const Layer& layer : plan.layers) {
    if (layer.runs_vary) continue;
    last = &layer;
    if (layer.unit == Layer::Unit::npu) break;
  }
  if (last != nullptr) {
    (last->unit == Layer::Unit::npu ? times[last->step].before : times[last->step].after) += cycles;
    return;
  }
  const auto once = std::ranges::find(plan.repetitions, Repetition::each_inference);
  if (once != plan.repetitions.end()) times[once - plan.repetitions.begin()].before += cycles;
}

}  // namespace

uint64_t cycles_of_dynamic(const HostOperation& operation, const Installation& installed) {
  return installed.platform.timed && has_dynamic_shape(operation, installed.program) ? cycles_of(operation, installed)
                                                                                     : 0;
}

std::vector<StepCpuTime> estimate_cpu_time(const Installation& installed, const LayerPlan& plan) {
  const Program& program = installed.program;
  std::vector<StepCpuTime> times(program.steps.size());
  if (!installed.platform.timed || program.outputs.empty() || times.empty()) return times;

  const std::optional<size_t> pays_for_crossings = job_for_crossings(program, plan);
  const auto own_time = [&](size_t step) {
    if (step == pays_for_crossings) return cpu_time_of(std::get<EthosUJob>(program.steps[step]), installed, true);
    return std::visit([&](const auto& work) { return cpu_time_of(work, installed); }, program.steps[step]);
  };
  // Overhead goes to the NPU's layers and to tests where there are any, so that a CPU layer shows only its operator.
  const auto takes_overhead = [&](size_t step) {
    return plan.layers[plan.owners[step].front().layer].unit == Layer::Unit::npu ||
           std::holds_alternative<Jump>(program.steps[step]);
  };
  size_t step = 0;
  uint64_t waiting = 0;
  for (const size_t end : stretch_ends(program, plan)) {
    std::optional<size_t> last_taker, last_with_layers, last;
    for (; step < end; ++step) {
      // Set-up steps run once, so they are no part of a warm inference.
      if (plan.repetitions[step] == Repetition::set_up) continue;
      last = step;
      waiting += cache_calls_before(step, installed);
      const StepCpuTime own = own_time(step);
      if (plan.owners[step].empty()) {
        waiting += own.before + own.after;
        continue;
      }
      times[step] = own;
      last_with_layers = step;
      if (!takes_overhead(step)) continue;
      times[step].before += std::exchange(waiting, 0);
      last_taker = step;
    }
    if (end == times.size()) waiting += cache_calls_before(end, installed);
    if (last) times[last_taker.value_or(last_with_layers.value_or(*last))].after += std::exchange(waiting, 0);
  }
  add_invoke(installed, plan, times);
  return times;
}

}  // namespace npuemu
