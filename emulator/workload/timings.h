// How long each stage of a task takes, given what else is running, and what has been used meanwhile.
#pragma once

#include <deque>

#include "emulator/workload/inferences.h"

namespace npuemu::workload {

/// The NPUs and their CPUs are numbered together, as units.
inline size_t npu_unit(size_t npu) { return 2 * npu; }
inline size_t cpu_unit(size_t npu) { return 2 * npu + 1; }
inline bool is_npu_unit(size_t unit) { return unit % 2 == 0; }

/// A stretch of a task that needs one unit: a job of the NPU, or work of the CPU.
struct Stage {
  size_t unit = 0;
  Time alone = 0;  ///< With a warm cache, and no other master.
  size_t job = 0;  ///< Which of its network's.
  /// For work of the CPU that has traffic, which load that is.
  std::optional<size_t> load;
  Time contention = 0;  ///< What the streams add to a network's operators on the CPU.
};

/// What a unit is doing.
struct Running {
  size_t task = 0;
  const Stage* stage = nullptr;  ///< Null if it is idle.
  TaskSet evictors = 0;          ///< Those that have used the cache since this stage last did.

  // Timings fills these in, for the whole stage.
  Time duration = 0;
  Time undisturbed = 0;  ///< With the same cache, but no other master.
};

/// How many bytes the memory could read in the time that these take.
double bytes_as_reads(const BankSettings& speed, const Usage::Bytes& bytes);

struct StreamTally {
  double bytes = 0;
  double worst_share = 1;  ///< Of its rate, in any situation that arose.
};

/// Measures each situation when it first arises, and from then on looks it up.
class Timings {
 public:
  /// The product must outlive it.
  explicit Timings(const Product& product);

  const std::vector<Stage>& stages_of(size_t task) const { return stages_[task]; }
  bool uses_cache(size_t task) const { return (cache_users_ >> task & 1) != 0; }
  /// Of an inference alone.
  const std::vector<Finding>& findings_of(size_t task) const { return alone_[task]->inference.findings; }

  /// There is one entry for each unit.
  void enter(std::span<Running> units);
  /// Lets time pass with the units as they were entered.
  void pass(std::span<const Running> units, Time time);

  /// So far, without the time awake or asleep.
  Usage usage_of_task(size_t task) const;
  /// For each master of the product's chip.
  std::vector<StreamTally> streams() const;
  size_t situations() const { return situations_.size(); }

 private:
  /// What an NPU or a CPU asks of the memories while it does one thing.
  struct Load {
    std::vector<MasterSettings> masters;
    size_t task = 0;
    Usage once;       ///< Of the CPU's work.
    double done = 0;  ///< How many times that was.
  };

  /// The loads that are active beside the streams. Nothing means that not even those are.
  using Company = std::optional<std::vector<size_t>>;

  /// An inference, in one state of the cache and among one set of masters.
  struct Situation {
    Inference inference;
    std::vector<Time> jobs;
    std::vector<double> shares;  ///< Of its rate, for each of those masters.
    std::optional<size_t> load;
    double done = 0;  ///< How many inferences have run in it.
  };

  /// One combination of what the units do.
  struct Moment {
    struct Unit {
      Situation* situation = nullptr;
      Situation* undisturbed = nullptr;
      double stretch = 1;
    };
    std::vector<Unit> units;
    std::vector<double> stream_shares;
    Time spent = 0;
  };
  /// For each unit: the task with its evictors, or the load. Both count from 1, so that zeros are an idle unit.
  using MomentKey = std::vector<std::pair<size_t, TaskSet>>;

  void add_work(size_t task, const Work& work);
  void add_network(size_t task);
  std::vector<MasterSettings> masters_for(const Usage& usage, double seconds) const;
  std::vector<MasterSettings> masters_in(const std::vector<size_t>& loads) const;
  Situation& situation(size_t task, TaskSet evictors, const Company& company);
  size_t load_of(Situation& situation, size_t task);
  std::vector<size_t> loads_of(std::span<const Running> units, const std::vector<size_t>& users, const Moment& moment,
                               Situation* Moment::Unit::*which);
  size_t slowed_load(size_t load, double pace);
  std::vector<size_t> rival_loads(std::span<const Running> units, const std::vector<size_t>& users,
                                  const Moment& moment);
  Moment measure(std::span<const Running> units);

  const Product& product_;
  Inferences inferences_;
  std::vector<std::vector<Stage>> stages_;
  std::vector<Time> npu_times_;          ///< For each task, the sum of its jobs alone.
  std::vector<const Situation*> alone_;  ///< For each task; null if it has no network.
  TaskSet cache_users_ = 0;
  std::deque<Load> loads_;
  std::map<std::pair<size_t, double>, size_t> slowed_loads_;  ///< By the load at its full pace, and the pace.
  std::map<std::tuple<size_t, TaskSet, Company>, Situation> situations_;
  std::map<MomentKey, Moment> moments_;
  MomentKey key_;
  Moment* moment_ = nullptr;
  std::vector<std::array<Time, 2>> busy_;  ///< For each task, on its NPU and on its CPU.
};

}  // namespace npuemu::workload
