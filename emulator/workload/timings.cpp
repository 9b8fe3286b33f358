#include "emulator/workload/timings.h"

#include <algorithm>

#include "emulator/platform/masters.h"

namespace npuemu::workload {
namespace {

/// Assumed: a CPU moves whole lines of its cache, and has few under way.
constexpr int kCpuBurstBytes = 32, kCpuPendingBursts = 4;

Time stretched(Time time, double stretch) {
  return stretch == 1 ? time : std::max<Time>(1, ticks_of(seconds_of(time) * stretch));
}

double ratio_of(uint64_t count, uint64_t per_second) {
  return static_cast<double>(count) / static_cast<double>(per_second);
}

/// What one that takes all it can get has a share of.
double rate_of(const Platform& chip, const MasterSettings& master) {
  return static_cast<double>(master.is_saturating()
                                 ? shared_speed(chip, meeting_place(chip, master.memory)).bytes_per_second
                                 : master.bytes_per_second);
}

/// For each master, the share of its rate that the interconnect gives it in the long run.
std::vector<double> steady_shares(const Platform& chip, const std::vector<MasterSettings>& masters) {
  std::vector<double> shares;
  for (const MasterShare& share : shares_of(chip, masters)) {
    const MasterSettings& master = masters[shares.size()];
    shares.push_back(share.is_starved || master.is_saturating() ? share.bytes_per_second / rate_of(chip, master) : 1);
  }
  return shares;
}

/// The same from a simulation.
double simulated_share(const Platform& chip, const MasterSettings& master, const MasterTraffic& traffic,
                       double seconds) {
  if (master.is_saturating()) return traffic.moved_bytes / (seconds * master.duty() * rate_of(chip, master));
  constexpr double kRounding = 1e-9;
  return traffic.moved_bytes >= traffic.asked_bytes * (1 - kRounding) ? 1 : traffic.moved_bytes / traffic.asked_bytes;
}

}  // namespace

double bytes_as_reads(const BankSettings& speed, const Usage::Bytes& bytes) {
  if (speed.write_bytes_per_second == 0) return bytes.read + bytes.written;
  return bytes.read + bytes.written * ratio_of(speed.bytes_per_second, speed.write_bytes_per_second);
}

Timings::Timings(const Product& product)
    : product_(product),
      inferences_(product),
      stages_(product.description.tasks.size()),
      npu_times_(stages_.size()),
      alone_(stages_.size()),
      busy_(stages_.size()) {
  for (size_t index = 0; index < stages_.size(); ++index) {
    const Task& task = product.description.tasks[index];
    add_work(index, task.before);
    if (task.has_network()) add_network(index);
    add_work(index, task.after);
    if (stages_[index].empty()) fail(Status::bad_input, "{} takes no time at all", task.place);
  }
}

/// Its reads and writes slow down together, so it is one master of each memory, which reads for as long as both take.
std::vector<MasterSettings> Timings::masters_for(const Usage& usage, double seconds) const {
  std::vector<MasterSettings> masters;
  for (const auto& [memory, bytes] : usage.memories) {
    if (memory == Figures::kCache) continue;
    const BankSettings speed = shared_speed(product_.chip, meeting_place(product_.chip, memory));
    const double rate = std::ceil(bytes_as_reads(speed, bytes) / seconds);
    masters.push_back(npu_as_master(product_.chip, memory, static_cast<uint64_t>(std::min(rate, 1e15))));
  }
  return masters;
}

/// It takes as long as its cycles do, or as long as the memories need for its bytes if that is longer.
void Timings::add_work(size_t task, const Work& work) {
  const size_t npu = product_.description.tasks[task].npu;
  const double seconds = work.seconds + work.cycles / static_cast<double>(product_.platforms[npu].cpu_clock_hz());
  if (seconds == 0) return;
  Stage& stage = stages_[task].emplace_back(
      Stage{cpu_unit(product_.description.npus[npu].cpu), std::max<Time>(1, ticks_of(seconds))});
  if (!work.has_traffic()) return;
  stage.load = loads_.size();
  Load& load = loads_.emplace_back(Load{.task = task});
  const auto bytes_of = [&](const std::string& memory) -> Usage::Bytes& {
    return load.once.memories[meeting_place(product_.chip, memory).name];
  };
  for (const auto& [memory, bytes] : work.read) bytes_of(memory).read += static_cast<double>(bytes);
  for (const auto& [memory, bytes] : work.write) bytes_of(memory).written += static_cast<double>(bytes);

  const auto take = [&](Time time) {
    load.masters = masters_for(load.once, seconds_of(time));
    for (MasterSettings& master : load.masters) {
      master.name = "cpu";
      master.burst_bytes = kCpuBurstBytes;
      master.max_pending = kCpuPendingBursts;
    }
  };
  take(stage.alone);
  const double stretch = 1 / std::ranges::min(steady_shares(product_.chip, load.masters));
  take(stage.alone = stretched(stage.alone, stretch));
}

void Timings::add_network(size_t task) {
  const size_t npu = product_.description.tasks[task].npu;
  const Platform& platform = product_.platforms[npu];
  const Situation& alone = situation(task, 0, std::nullopt);
  const Situation& among_streams = situation(task, 0, std::vector<size_t>());
  alone_[task] = &alone;
  if (inferences_.uses_cache(task)) cache_users_ |= TaskSet{1} << task;
  // The sums are rounded and not their parts, so that the stages add up to the latency that `run` gives.
  uint64_t on_npu = 0, on_cpu = 0;
  Time elapsed = 0;
  const auto add = [&](size_t unit, size_t job) {
    const Time end = ticks_of(ratio_of(on_npu, platform.clock_hz) + ratio_of(on_cpu, platform.cpu_clock_hz()));
    if (end == elapsed) return;
    Stage& stage = stages_[task].emplace_back(Stage{unit, end - elapsed, job});
    if (!is_npu_unit(unit)) {
      const auto time_in = [&](const Situation& one) {
        return ticks_of(ratio_of(one.inference.cpu_cycles.at(job), platform.cpu_clock_hz()));
      };
      stage.contention = std::max(time_in(among_streams) - time_in(alone), 1 - stage.alone);
    }
    if (is_npu_unit(unit)) npu_times_[task] += end - elapsed;
    elapsed = end;
  };
  for (size_t job = 0; job < alone.inference.cpu_cycles.size(); ++job) {
    on_cpu += alone.inference.cpu_cycles[job];
    add(cpu_unit(product_.description.npus[npu].cpu), job);
    if (job == alone.jobs.size()) break;
    on_npu += alone.inference.npu_cycles[job];
    add(npu_unit(npu), job);
  }
}

/// The streams come first, and then each load's masters in turn.
std::vector<MasterSettings> Timings::masters_in(const std::vector<size_t>& loads) const {
  std::vector<MasterSettings> masters = product_.chip.masters;
  for (const size_t load : loads)
    masters.insert(masters.end(), loads_[load].masters.begin(), loads_[load].masters.end());
  return masters;
}

Timings::Situation& Timings::situation(size_t task, TaskSet evictors, const Company& company) {
  const std::vector<MasterSettings> masters = company ? masters_in(*company) : std::vector<MasterSettings>();
  const std::tuple key{task, evictors, masters.empty() ? Company() : company};
  if (const auto known = situations_.find(key); known != situations_.end()) return known->second;
  // A master of a memory that this NPU does not reach is nothing to it.
  const Platform& platform = product_.platforms[product_.description.tasks[task].npu];
  std::vector<MasterSettings> rivals;
  std::vector<size_t> places;
  for (size_t n = 0; n < masters.size(); ++n) {
    const std::string& memory = meeting_place(product_.chip, masters[n].memory).name;
    if (platform.find_memory(memory) == nullptr) continue;
    rivals.emplace_back(masters[n]).memory = memory;
    places.push_back(n);
  }

  Situation made{inferences_.simulate(task, evictors, rivals)};
  for (const Cycle cycles : made.inference.npu_cycles)
    made.jobs.push_back(ticks_of(ratio_of(cycles, platform.clock_hz)));
  made.shares = steady_shares(product_.chip, masters);
  for (size_t n = 0; n < made.inference.masters.size(); ++n) {
    const MasterTraffic& traffic = made.inference.masters[n];
    if (traffic.cycles == 0) continue;
    const double share =
        simulated_share(product_.chip, rivals[n], traffic, ratio_of(traffic.cycles, platform.clock_hz));
    made.shares[places[n]] = std::min(made.shares[places[n]], share);
  }
  return situations_[key] = std::move(made);
}

/// To others, an NPU is a steady stream to each memory, at the mean rates of its inference.
size_t Timings::load_of(Situation& situation, size_t task) {
  if (situation.load) return *situation.load;
  const Usage& usage = situation.inference.usage;
  const auto clock_hz = static_cast<double>(product_.platforms[product_.description.tasks[task].npu].clock_hz);
  loads_.push_back({masters_for(usage, usage.npu_cycles / clock_hz), task});
  return situation.load.emplace(loads_.size() - 1);
}

std::vector<size_t> Timings::loads_of(std::span<const Running> units, const std::vector<size_t>& users,
                                      const Moment& moment, Situation* Moment::Unit::*which) {
  std::vector<size_t> loads;
  loads.reserve(users.size());
  for (const size_t unit : users) {
    const std::optional<size_t> own = units[unit].stage->load;
    loads.push_back(own ? *own : load_of(*(moment.units[unit].*which), units[unit].task));
  }
  return loads;
}

size_t Timings::slowed_load(size_t load, double pace) {
  if (pace >= 1) return load;
  const auto [entry, is_new] = slowed_loads_.try_emplace({load, pace}, loads_.size());
  if (!is_new) return entry->second;
  for (MasterSettings& master : loads_.emplace_back(loads_[load]).masters) {
    master.bytes_per_second = static_cast<uint64_t>(std::ceil(pace * static_cast<double>(master.bytes_per_second)));
  }
  return entry->second;
}

/// What each user is to the others. NPUs that ask for too much together are taken for equals: each asks for only what
/// the arbiter would give it. At their full rates, each would be simulated beside a rival that it does not slow.
std::vector<size_t> Timings::rival_loads(std::span<const Running> units, const std::vector<size_t>& users,
                                         const Moment& moment) {
  std::vector<size_t> loads = loads_of(units, users, moment, &Moment::Unit::undisturbed);
  const std::vector<double> shares = steady_shares(product_.chip, masters_in(loads));
  size_t master = product_.chip.masters.size();
  for (size_t n = 0; n < users.size(); ++n) {
    double pace = 1;
    for (size_t left = loads_[loads[n]].masters.size(); left != 0; --left) pace = std::min(pace, shares[master++]);
    if (is_npu_unit(users[n])) loads[n] = slowed_load(loads[n], pace);
  }
  return loads;
}

Timings::Moment Timings::measure(std::span<const Running> units) {
  Moment moment{std::vector<Moment::Unit>(units.size())};
  std::vector<size_t> users, npus;  // Of the memories.
  for (size_t unit = 0; unit < units.size(); ++unit) {
    const Running& running = units[unit];
    if (running.stage == nullptr || !(is_npu_unit(unit) || running.stage->load)) continue;
    users.push_back(unit);
    if (!is_npu_unit(unit)) continue;
    npus.push_back(unit);
    moment.units[unit].undisturbed = &situation(running.task, running.evictors, std::nullopt);
  }
  // Each is held to the least share that any of its masters gets.
  moment.stream_shares.assign(product_.chip.masters.size(), 1);
  const auto limit = [&](const std::vector<size_t>& chosen, const std::vector<size_t>& loads,
                         const std::vector<double>& shares, bool limits_npus) {
    size_t master = 0;
    for (double& share : moment.stream_shares) share = std::min(share, shares[master++]);
    for (size_t n = 0; n < chosen.size(); ++n) {
      double& stretch = moment.units[chosen[n]].stretch;
      for (size_t left = loads_[loads[n]].masters.size(); left != 0; --left, ++master) {
        if (limits_npus || !is_npu_unit(chosen[n])) stretch = std::max(stretch, 1 / std::max(shares[master], 1e-18));
      }
    }
  };

  const std::vector<size_t> rivals = rival_loads(units, users, moment);
  for (const size_t unit : npus) {
    std::vector<size_t> others = users, loads = rivals;
    loads.erase(loads.begin() + (std::ranges::find(users, unit) - users.begin()));
    std::erase(others, unit);
    const Situation* const simulated = moment.units[unit].situation =
        &situation(units[unit].task, units[unit].evictors, loads);
    limit(others, loads, simulated->shares, false);
  }
  // With no NPU there is nothing to simulate. With several, each was simulated against the others' means, and together
  // they must not get more than a memory has.
  if (npus.size() != 1) {
    const std::vector<size_t> loads = loads_of(units, users, moment, &Moment::Unit::situation);
    limit(users, loads, steady_shares(product_.chip, masters_in(loads)), true);
  }
  return moment;
}

void Timings::enter(std::span<Running> units) {
  bool is_new = moment_ == nullptr;
  key_.resize(units.size());
  for (size_t unit = 0; unit < units.size(); ++unit) {
    const Running& running = units[unit];
    MomentKey::value_type key;
    if (running.stage != nullptr && is_npu_unit(unit)) key = {running.task + 1, running.evictors};
    if (running.stage != nullptr && running.stage->load) key = {running.stage->load.value_or(0) + 1, 0};
    is_new |= std::exchange(key_[unit], key) != key;
  }
  if (is_new) {
    const auto known = moments_.find(key_);
    moment_ = known != moments_.end() ? &known->second : &(moments_[key_] = measure(units));
  }
  for (size_t unit = 0; unit < units.size(); ++unit) {
    Running& running = units[unit];
    if (running.stage == nullptr) continue;
    const Moment::Unit& measured = moment_->units[unit];
    running.undisturbed = running.stage->alone;
    running.duration = running.stage->alone + running.stage->contention;
    if (is_npu_unit(unit)) {
      const auto time_in = [&](const Situation* situation) {
        const size_t job = running.stage->job;
        return std::max<Time>(1, running.stage->alone + situation->jobs.at(job) - alone_[running.task]->jobs[job]);
      };
      running.undisturbed = time_in(measured.undisturbed);
      running.duration = time_in(measured.situation);
    }
    running.duration = stretched(running.duration, measured.stretch);
  }
}

void Timings::pass(std::span<const Running> units, Time time) {
  moment_->spent += time;
  for (size_t unit = 0; unit < units.size(); ++unit) {
    const Running& running = units[unit];
    if (running.stage == nullptr) continue;
    busy_[running.task][unit % 2] += time;
    const double progress = static_cast<double>(time) / static_cast<double>(running.duration);
    if (const std::optional<size_t> load = running.stage->load) loads_[*load].done += progress;
    if (!is_npu_unit(unit)) continue;
    moment_->units[unit].situation->done +=
        progress * static_cast<double>(running.stage->alone) / static_cast<double>(npu_times_[running.task]);
  }
}

Usage Timings::usage_of_task(size_t task) const {
  Usage usage;
  for (const auto& [key, situation] : situations_) {
    if (std::get<0>(key) == task) usage.add(situation.inference.usage, situation.done);
  }
  for (const Load& load : loads_) {
    if (load.task == task) usage.add(load.once, load.done);
  }
  const Platform& platform = product_.platforms[product_.description.tasks[task].npu];
  usage.npu_cycles = seconds_of(busy_[task][0]) * static_cast<double>(platform.clock_hz);
  usage.cpu_cycles = seconds_of(busy_[task][1]) * static_cast<double>(platform.cpu_clock_hz());
  usage.awake_seconds = 0;
  return usage;
}

std::vector<StreamTally> Timings::streams() const {
  std::vector<StreamTally> streams(product_.chip.masters.size());
  for (size_t index = 0; index < streams.size(); ++index) {
    const MasterSettings& master = product_.chip.masters[index];
    for (const auto& [key, moment] : moments_) {
      const double share = moment.stream_shares[index];
      streams[index].bytes += share * rate_of(product_.chip, master) * master.duty() * seconds_of(moment.spent);
      if (!master.is_saturating()) streams[index].worst_share = std::min(streams[index].worst_share, share);
    }
  }
  return streams;
}

}  // namespace npuemu::workload
