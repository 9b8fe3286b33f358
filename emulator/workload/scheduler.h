// Plays a workload's releases on its CPUs, NPUs and arenas, from one event to the next.
#pragma once

#include <random>

#include "emulator/workload/history.h"
#include "emulator/workload/timings.h"

namespace npuemu::workload {

class Scheduler {
 public:
  /// Both must outlive it.
  Scheduler(const Product& product, Timings& timings);

  /// What is due at the very end is left for the next call.
  void run_until(Time end);
  /// Releases that are late but unfinished are not in it yet.
  const History& so_far() const { return history_; }
  History finish() &&;

 private:
  /// Releases of one task that came at the same time.
  struct Batch {
    Time origin;  ///< When the first task of its chain was released.
    Time release;
    uint64_t count;
  };

  /// The lesser goes first: the priority or the deadline, the release, and the task.
  using Urgency = std::tuple<int64_t, Time, size_t>;

  /// A task's queue, and the release at its front, which is the one that runs.
  struct TaskState {
    std::deque<Batch> queue;
    uint64_t origins = 0;  ///< How many different ones there are in the queue.
    uint64_t periods = 0;  ///< Or the ends of its trigger.
    Time next_release = INT64_MAX;
    std::vector<size_t> followers;
    std::mt19937_64 random;

    // Each job of the NPU is given a number as it starts. These are its latest, and the latest of each stage.
    uint64_t latest_job = 0;
    std::vector<uint64_t> jobs_of_stages;

    size_t stage = 0;
    Time duration = 0;   ///< Of that stage at its present pace; 0 until it has started.
    Time remaining = 0;  ///< At that pace.
    Urgency urgency;
    Parts parts{};
    Time on_cpu = 0;
    Time on_npu = 0;
    std::optional<Part> doing;
    Time since = 0;
  };

  void release(size_t task, Time origin, uint64_t count);
  void begin_release(size_t task);
  void dispatch();
  void take_unit(size_t task, const Stage& stage);
  void set_paces();
  void pass(Time time);
  void end_stages();
  void end_release(size_t task);
  uint64_t next_hits(size_t task);
  void note_doing(size_t task, std::optional<Part> part);
  void note_misses(size_t task, uint64_t count, Time when);

  const Product& product_;
  const std::vector<Task>& tasks_;
  Timings& timings_;
  std::vector<TaskState> states_;
  std::vector<Running> units_;
  std::vector<std::optional<size_t>> arena_holders_;
  std::vector<std::pair<Urgency, size_t>> order_;  ///< Of the tasks that have a release.
  std::vector<std::pair<size_t, Time>> ended_;     ///< Tasks with their origins, at this instant.
  uint64_t jobs_ = 0;
  Time now_ = 0;
  History history_;
};

}  // namespace npuemu::workload
