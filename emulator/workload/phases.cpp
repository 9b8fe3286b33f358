#include "emulator/workload/phases.h"

#include <algorithm>
#include <span>

namespace npuemu::workload {
namespace {

size_t first_of_chain(const std::vector<Task>& tasks, size_t task) {
  while (const std::optional<size_t> trigger = tasks[task].trigger) task = *trigger;
  return task;
}

Time sum_of(std::span<const Stage> stages) {
  Time sum = 0;
  for (const Stage& stage : stages) sum = std::min(sum + stage.alone, ticks_of(kLongestSeconds));
  return sum;
}

Time longest_on(size_t unit, std::span<const Stage> stages) {
  Time longest = 0;
  for (const Stage& stage : stages) longest = std::max(longest, stage.unit == unit ? stage.alone : 0);
  return longest;
}

}  // namespace

std::optional<Blocking> worst_blocking(const Product& product, const Timings& timings, size_t task) {
  const std::vector<Task>& tasks = product.description.tasks;
  std::optional<Blocking> worst;
  // From the stage that waits, to the end of the task. What comes before that stage may run during the wait.
  std::vector<Stage> rest;
  for (std::optional<size_t> link = task; link; link = tasks[*link].trigger) {
    const std::vector<Stage>& own = timings.stages_of(*link);
    rest.insert(rest.begin(), own.begin(), own.end());
    const size_t npu = npu_unit(tasks[*link].npu);
    const auto first_job = static_cast<size_t>(std::ranges::find(own, npu, &Stage::unit) - own.begin());
    for (size_t other = 0; other < tasks.size(); ++other) {
      if (first_of_chain(tasks, other) == first_of_chain(tasks, task) || tasks[other].releases_per_second == 0)
        continue;
      const bool is_by_arena = product.arena_of[other] == product.arena_of[*link];
      const Time wait = is_by_arena ? sum_of(timings.stages_of(other)) : longest_on(npu, timings.stages_of(other));
      if (wait == 0 || (!is_by_arena && first_job == own.size())) continue;
      const Time latency = wait + sum_of(std::span(rest).subspan(is_by_arena ? 0 : first_job));
      if (!worst || latency > worst->latency) worst = Blocking{latency, other, is_by_arena};
    }
  }
  return worst;
}

}  // namespace npuemu::workload
