#include "emulator/workload/scheduler.h"

#include <algorithm>

namespace npuemu::workload {

Scheduler::Scheduler(const Product& product, Timings& timings)
    : product_(product),
      tasks_(product.description.tasks),
      timings_(timings),
      states_(tasks_.size()),
      units_(2 * product.platforms.size()),
      arena_holders_(tasks_.size()),
      history_{.busy = std::vector<Time>(units_.size()), .tasks = std::vector<TaskTally>(tasks_.size())} {
  for (size_t task = 0; task < tasks_.size(); ++task) {
    TaskState& state = states_[task];
    state.random.seed(uint64_t{product.description.seed} * kMaxTasks + task);
    state.jobs_of_stages.resize(timings.stages_of(task).size());
    if (const std::optional<size_t> trigger = tasks_[task].trigger) {
      states_[*trigger].followers.push_back(task);
    } else {
      state.next_release = tasks_[task].offset;
    }
  }
}

void Scheduler::run_until(Time end) {
  while (now_ < end) {
    Time next = end;
    for (size_t task = 0; task < tasks_.size(); ++task) {
      TaskState& state = states_[task];
      if (state.next_release == now_) {
        release(task, now_, 1);
        state.next_release = tasks_[task].offset + tasks_[task].period.after(++state.periods);
      }
      next = std::min(next, state.next_release);
    }
    dispatch();
    set_paces();
    for (const Running& running : units_) {
      if (running.stage != nullptr) next = std::min(next, now_ + states_[running.task].remaining);
    }
    pass(next - now_);
    end_stages();
  }
  history_.duration = now_;
}

void Scheduler::release(size_t task, Time origin, uint64_t count) {
  if (count == 0) return;
  TaskState& state = states_[task];
  history_.tasks[task].releases += count;
  if (state.queue.empty() || state.queue.back().origin != origin) {
    if (state.origins > tasks_[task].queue) {
      history_.tasks[task].dropped += count;
      return note_misses(task, count, now_);
    }
    ++state.origins;
  }
  state.queue.push_back({origin, now_, count});
  if (state.queue.size() == 1) begin_release(task);
}

void Scheduler::begin_release(size_t task) {
  TaskState& state = states_[task];
  const Batch& batch = state.queue.front();
  const bool has_priorities = product_.description.scheduling == Scheduling::fixed_priority;
  state.urgency = {has_priorities ? -tasks_[task].priority : batch.origin + tasks_[task].deadline, batch.release, task};
  state.stage = 0;
  state.on_cpu = state.on_npu = 0;
  state.parts = {};
  state.parts[Part::chain] = static_cast<double>(batch.release - batch.origin);
  state.parts[Part::queue] = static_cast<double>(now_ - batch.release);
}

/// Gives out the CPUs afresh, and the NPUs and arenas that are free, to the most urgent that can use them.
void Scheduler::dispatch() {
  order_.clear();
  for (size_t task = 0; task < tasks_.size(); ++task) {
    if (!states_[task].queue.empty()) order_.emplace_back(states_[task].urgency, task);
  }
  // As with a mutex, the holder of an arena is as urgent as any that waits for it.
  for (auto& [urgency, task] : order_) {
    if (arena_holders_[product_.arena_of[task]] != task) continue;
    for (const auto& other : order_) {
      if (product_.arena_of[other.second] == product_.arena_of[task]) urgency = std::min(urgency, other.first);
    }
  }
  std::ranges::sort(order_);

  for (size_t npu = 0; npu < product_.platforms.size(); ++npu) units_[cpu_unit(npu)] = {};
  for (const auto& [urgency, task] : order_) {
    const Stage& stage = timings_.stages_of(task)[states_[task].stage];
    const bool is_npu = is_npu_unit(stage.unit);
    std::optional<size_t>& holder = arena_holders_[product_.arena_of[task]];
    if (holder && holder != task) {
      note_doing(task, Part::arena_wait);
    } else if (const Running& unit = units_[stage.unit]; unit.stage != nullptr && unit.task != task) {
      note_doing(task, is_npu ? Part::npu_wait : Part::cpu_wait);
    } else {
      holder = task;
      if (unit.stage == nullptr) take_unit(task, stage);
      note_doing(task, is_npu ? Part::npu : Part::cpu);
    }
  }
}

void Scheduler::take_unit(size_t task, const Stage& stage) {
  Running& running = units_[stage.unit] = {task, &stage};
  if (!is_npu_unit(stage.unit) || !timings_.uses_cache(task)) return;
  TaskState& state = states_[task];
  state.latest_job = ++jobs_;
  const uint64_t last_time = std::exchange(state.jobs_of_stages[state.stage], jobs_);
  for (size_t other = 0; other < tasks_.size(); ++other) {
    const bool is_neighbour = other != task && tasks_[other].npu == tasks_[task].npu;
    if (is_neighbour && states_[other].latest_job > last_time) running.evictors |= TaskSet{1} << other;
  }
}

/// When the company of a stage changes, what is left of it goes on at the new pace.
void Scheduler::set_paces() {
  timings_.enter(units_);
  for (const Running& running : units_) {
    if (running.stage == nullptr) continue;
    TaskState& state = states_[running.task];
    if (state.duration == running.duration) continue;
    const double left =
        state.duration == 0 ? 1 : static_cast<double>(state.remaining) / static_cast<double>(state.duration);
    state.remaining =
        left == 1 ? running.duration : std::max<Time>(1, std::llround(left * static_cast<double>(running.duration)));
    state.duration = running.duration;
  }
}

void Scheduler::pass(Time time) {
  now_ += time;
  timings_.pass(units_, time);
  const auto elapsed = static_cast<double>(time);
  for (const auto& [urgency, task] : order_) {
    TaskState& state = states_[task];
    state.parts[state.doing.value_or(Part::queue)] += elapsed;
  }
  if (!order_.empty()) history_.awake += time;
  for (size_t unit = 0; unit < units_.size(); ++unit) {
    const Running& running = units_[unit];
    if (running.stage == nullptr) continue;
    TaskState& state = states_[running.task];
    history_.busy[unit] += time;
    state.remaining -= time;
    (is_npu_unit(unit) ? state.on_npu : state.on_cpu) += time;
    const double progress = elapsed / static_cast<double>(running.duration);
    const double cache = progress * static_cast<double>(running.undisturbed - running.stage->alone);
    const double contention = progress * static_cast<double>(running.duration - running.undisturbed);
    state.parts[Part::cache] += cache;
    state.parts[Part::contention] += contention;
    state.parts[is_npu_unit(unit) ? Part::npu : Part::cpu] -= cache + contention;
  }
}

void Scheduler::end_stages() {
  ended_.clear();
  for (Running& running : units_) {
    if (running.stage == nullptr || states_[running.task].remaining != 0) continue;
    const size_t task = std::exchange(running, {}).task;
    states_[task].duration = 0;
    if (++states_[task].stage == timings_.stages_of(task).size()) end_release(task);
  }
  // Only now, so that one which ends at the same instant has made room in its queue.
  for (const auto& [task, origin] : ended_) {
    for (const size_t follower : states_[task].followers) release(follower, origin, next_hits(follower));
  }
}

void Scheduler::end_release(size_t task) {
  TaskState& state = states_[task];
  TaskTally& tally = history_.tasks[task];
  const Time origin = state.queue.front().origin, latency = now_ - origin;
  note_doing(task, std::nullopt);
  arena_holders_[product_.arena_of[task]].reset();
  ended_.emplace_back(task, origin);

  ++tally.finished;
  tally.latencies += static_cast<double>(latency);
  tally.on_cpu += state.on_cpu;
  tally.on_npu += state.on_npu;
  for (size_t part = 0; part < kPartNames.size(); ++part) tally.parts[part] += state.parts[part];
  if (latency > tally.worst_latency) {
    tally.worst_latency = latency;
    tally.worst_parts = state.parts;
  }
  if (latency > tasks_[task].deadline) note_misses(task, 1, origin + tasks_[task].deadline);

  if (--state.queue.front().count == 0) state.queue.pop_front();
  if (state.queue.empty() || state.queue.front().origin != origin) --state.origins;
  if (!state.queue.empty()) begin_release(task);
}

uint64_t Scheduler::next_hits(size_t task) {
  TaskState& state = states_[task];
  const Hits& hits = tasks_[task].hits;
  const uint64_t chances = hits.pattern[state.periods++ % hits.pattern.size()];
  if (hits.probability == 1) return chances;
  // The library's distributions differ from one implementation to another.
  uint64_t count = 0;
  for (uint64_t n = 0; n < chances; ++n)
    count += static_cast<double>(state.random() >> 11) * 0x1p-53 < hits.probability ? 1 : 0;
  return count;
}

void Scheduler::note_doing(size_t task, std::optional<Part> part) {
  TaskState& state = states_[task];
  if (state.doing == part) return;
  if (state.doing) history_.excerpts.add({state.since, now_, task, state.doing});
  state.doing = part;
  state.since = now_;
}

void Scheduler::note_misses(size_t task, uint64_t count, Time when) {
  history_.tasks[task].missed += count;
  history_.excerpts.add({when, when, task});
}

History Scheduler::finish() && {
  for (size_t task = 0; task < tasks_.size(); ++task) {
    TaskState& state = states_[task];
    TaskTally& tally = history_.tasks[task];
    note_doing(task, std::nullopt);
    for (const Batch& batch : state.queue) {
      if (now_ - batch.origin < tasks_[task].deadline) break;
      note_misses(task, batch.count, batch.origin + tasks_[task].deadline);
      if (now_ - batch.origin <= tally.worst_latency) continue;
      tally.worst_latency = now_ - batch.origin;
      tally.worst_parts = state.parts;
    }
  }
  return std::move(history_);
}

}  // namespace npuemu::workload
