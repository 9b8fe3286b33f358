#include "emulator/workload/duration.h"

#include <algorithm>

namespace npuemu::workload {
namespace {

constexpr double kMaxReleases = 2e8;

// Without a duration, two rounds are simulated, and then twice as much for as long as something is unsettled.
constexpr double kShortestRoundSeconds = 0.5;
constexpr double kReleasesInLongRound = 20'000;
constexpr double kHitsInRound = 250;  ///< Of a task that has a probability.
constexpr double kReleasesWhenUnsettled = 500'000;
/// Times are rounded, so a latency that grows by less than this has not grown.
constexpr Time kNoise = 1000;

/// Deciding so many hits by chance takes about as long as one release does.
constexpr double kChancesInRelease = 32;

/// Hits that seldom come true cost time too, so they count for something.
double releases_per_second(const Description& workload) {
  double sum = 0;
  for (const Task& task : workload.tasks) {
    const bool has_chances = task.trigger && task.hits.probability < 1;
    const double ends = has_chances ? workload.tasks[task.trigger.value_or(0)].releases_per_second : 0;
    sum += std::max(task.releases_per_second, ends * static_cast<double>(task.hits.pattern[0]) / kChancesInRelease);
  }
  return sum;
}

/// The least multiple of `first` that is one of `second` too; nothing if it is over `most`.
std::optional<double> common_multiple(double first, double second, double most) {
  const double longer = std::max(first, second), shorter = std::min(first, second);
  for (double count = 1; count * longer <= most; ++count) {
    const double periods = count * longer / shorter;
    if (std::abs(periods - std::round(periods)) < 1e-7) return count * longer;
  }
  return std::nullopt;
}

/// After so many seconds, the pattern of a task's releases starts again.
double cycle_of(const Description& workload, const Task& task) {
  const double before = task.trigger ? cycle_of(workload, workload.tasks[*task.trigger]) : task.period.seconds();
  return before * static_cast<double>(task.hits.pattern.size());
}

/// It has every task's first deadline, and is a whole number of the cycles of all tasks unless that is very long.
double seconds_of_round(const Description& workload) {
  const double long_round = std::min(kReleasesInLongRound / releases_per_second(workload), kLongestSeconds / 4);
  double least = std::min(kShortestRoundSeconds, long_round);
  for (const Task& task : workload.tasks) {
    least = std::max({least, cycle_of(workload, task), seconds_of(task.offset + task.deadline)});
    if (task.hits.probability < 1 && task.releases_per_second > 0) {
      least = std::max(least, std::min(kHitsInRound / task.releases_per_second, long_round));
    }
  }
  const double most = std::max(least, long_round);
  std::optional<double> common = cycle_of(workload, workload.tasks.front());
  for (const Task& task : workload.tasks) {
    if (common) common = common_multiple(*common, cycle_of(workload, task), std::min(most, kLongestSeconds));
  }
  return common ? *common * std::ceil(least / *common - 1e-9) : most;
}

/// A latency that still grows may be an overload, and a task that has not run has not been checked.
bool is_unsettled(const Description& workload, const std::vector<TaskTally>& before, const History& now) {
  if (now.excerpts.first_miss) return false;
  for (size_t task = 0; task < before.size(); ++task) {
    if (now.tasks[task].worst_latency > before[task].worst_latency + kNoise) return true;
    if (now.tasks[task].finished == 0 && workload.tasks[task].releases_per_second > 0) return true;
  }
  return false;
}

}  // namespace

void check_duration(const Description& workload) {
  const double seconds = workload.duration ? seconds_of(*workload.duration) : 2 * seconds_of_round(workload);
  if (seconds <= kLongestSeconds && seconds * releases_per_second(workload) <= kMaxReleases) return;
  fail(Status::limit_reached, "{} {:g} s, with {:.3g} releases; the limits are {:g} s and {:g}",
       workload.duration ? "duration_s is" : "to show each task twice takes", seconds,
       seconds * releases_per_second(workload), kLongestSeconds, kMaxReleases);
}

History play(const Product& product, Timings& timings) {
  const Description& workload = product.description;
  Scheduler scheduler(product, timings);
  if (workload.duration) {
    scheduler.run_until(*workload.duration);
    return std::move(scheduler).finish();
  }
  double seconds = seconds_of_round(workload);
  scheduler.run_until(ticks_of(seconds));
  const double longest = std::min(kReleasesWhenUnsettled / releases_per_second(workload), kLongestSeconds);
  std::vector<TaskTally> before;
  do {
    before = scheduler.so_far().tasks;
    seconds *= 2;
    scheduler.run_until(ticks_of(seconds));
  } while (2 * seconds <= longest && is_unsettled(workload, before, scheduler.so_far()));
  return std::move(scheduler).finish();
}

}  // namespace npuemu::workload
