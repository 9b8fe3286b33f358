// What a schedule leaves behind. None of it grows with the time that is simulated.
#pragma once

#include <deque>

#include "emulator/workload/description.h"

namespace npuemu::workload {

/// Where a latency goes. The first seven are also what a release can be doing.
enum class Part : uint8_t { chain, queue, arena_wait, cpu_wait, npu_wait, cpu, npu, cache, contention };
inline constexpr std::array<std::string_view, 9> kPartNames{"chain", "queue", "arena_wait", "cpu_wait",  "npu_wait",
                                                            "cpu",   "npu",   "cache",      "contention"};
/// In picoseconds.
using Parts = EnumArray<Part, double, kPartNames.size()>;

struct TaskTally {
  uint64_t releases = 0;
  uint64_t finished = 0;
  uint64_t missed = 0;  ///< With those that were dropped, and those that are late and unfinished.
  uint64_t dropped = 0;
  Time worst_latency = 0;  ///< That of a late one may be what it has reached so far.
  Parts worst_parts{};

  // Sums over those that finished.
  double latencies = 0;
  Parts parts{};
  Time on_cpu = 0;
  Time on_npu = 0;
};

/// In which a task did one thing.
struct Interval {
  Time start = 0;
  Time end = 0;
  size_t task = 0;
  std::optional<Part> part;  ///< Nothing for the instant of a miss.
};

/// Keeps the start of a schedule, and the stretch around its first miss if that comes later.
class Excerpts {
 public:
  static constexpr size_t kIntervals = 20'000;

  void add(const Interval& slice) {
    if (!slice.part && !first_miss) first_miss = slice.start;
    if (start.size() < kIntervals) {
      start.push_back(slice);
      if (first_miss) left_to_keep_ = 0;
      return;
    }
    is_whole = false;
    if (left_to_keep_ == 0) return;
    if (first_miss) --left_to_keep_;
    later_.push_back(slice);
    if (later_.size() > kIntervals) later_.pop_front();
  }

  std::vector<Interval> around_first_miss() const {
    return {later_.begin(), first_miss ? later_.end() : later_.begin()};
  }

  std::vector<Interval> start;  ///< In the order of their ends.
  std::optional<Time> first_miss;
  bool is_whole = true;

 private:
  std::deque<Interval> later_;
  size_t left_to_keep_ = kIntervals / 2;
};

struct History {
  Time duration = 0;
  Time awake = 0;          ///< While any unit was busy.
  std::vector<Time> busy;  ///< For each unit.
  std::vector<TaskTally> tasks;
  Excerpts excerpts;
};

}  // namespace npuemu::workload
