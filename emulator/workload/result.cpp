#include "emulator/workload/result.h"

#include <algorithm>

#include "emulator/monitor/monitor.h"
#include "emulator/platform/masters.h"
#include "emulator/workload/phases.h"
#include "support/text.h"

namespace npuemu::workload {
namespace {

/// Rounding must not make an overload of a demand that is exactly 1.
constexpr double kOverload = 1 + 1e-9;

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json json_of_parts(const Parts& parts, double count) {
  Json seconds;
  for (size_t part = 0; part < parts.size(); ++part) seconds[kPartNames[part]] = parts[part] / count / kTicksPerSecond;
  return seconds;
}

Json operators_on_cpu(const RunDescription& run) {
  Strings kinds;
  for (const Layer& layer : run.layers) {
    if (layer.unit == Layer::Unit::cpu && std::ranges::count(kinds, layer.kind) == 0) kinds.push_back(layer.kind);
  }
  return kinds;
}

class Judge {
 public:
  Judge(const Product& product, const Timings& timings, const History& history)
      : product_(product),
        workload_(product.description),
        timings_(timings),
        history_(history),
        seconds_(seconds_of(history.duration)),
        unit_demands_(history.busy.size()),
        failures_(product.misfits),
        findings_(product.findings) {}

  Json judge() {
    Json parts{{"tasks", tasks()}, {"streams", streams()}};
    check_arenas();
    add_units(parts);
    parts["memories"] = memories();
    add_figures(parts);
    Json result{{"format_version", 1},
                {"name", workload_.name},
                {"description", workload_.description},
                {"scheduling", kSchedulingNames[static_cast<size_t>(workload_.scheduling)]},
                {"duration_seconds", seconds_},
                {"situations", timings_.situations()},
                {"passed", failures_.empty()},
                {"failures", failures_},
                {"fits", product_.misfits.empty()},
                {"missed_deadlines", missed_},
                {"streams_keep_rate", streams_keep_rate_},
                {"worst_deadline_share", worst_share_}};
    result.update(parts);
    result["findings"] = Json::array();
    for (const Note& note : findings_) {
      result["findings"].push_back(
          {{"task", note.task.empty() ? Json() : Json(note.task)}, {"kind", note.kind}, {"message", note.message}});
    }
    return result;
  }

 private:
  Json tasks() {
    Json tasks;
    for (size_t index = 0; index < workload_.tasks.size(); ++index) {
      check_task(index);
      tasks[workload_.tasks[index].name] = task_entry(index);
    }
    return tasks;
  }

  void check_task(size_t index) {
    const Task& task = workload_.tasks[index];
    const TaskTally& tally = history_.tasks[index];
    missed_ += tally.missed;
    worst_share_ =
        std::max(worst_share_, static_cast<double>(tally.worst_latency) / static_cast<double>(task.deadline));
    if (tally.missed != 0) {
      failures_.push_back(fmt::format(
          "{} misses {} of {} deadlines{}", task.name, with_commas(tally.missed), with_commas(tally.releases),
          tally.dropped == 0 ? "" : fmt::format(" ({} dropped)", with_commas(tally.dropped))));
    } else if (tally.finished == 0) {
      findings_.push_back({task.name, "never_ran", "it never ran to its end, so its deadline was not checked"});
    } else {
      check_phase(index);
    }
    if (task.has_network()) {
      for (const Finding& finding : timings_.findings_of(index))
        findings_.push_back({task.name, finding.kind, finding.message});
    }

    // What it asks of each unit in the long run, whether or not it got that.
    std::array<double, 2> seconds{};
    if (tally.finished == 0) {
      for (const Stage& stage : timings_.stages_of(index))
        seconds[is_npu_unit(stage.unit) ? 0 : 1] += seconds_of(stage.alone);
    } else {
      const auto finished = static_cast<double>(tally.finished);
      seconds = {seconds_of(tally.on_npu) / finished, seconds_of(tally.on_cpu) / finished};
    }
    unit_demands_[npu_unit(task.npu)] += seconds[0] * task.releases_per_second;
    unit_demands_[cpu_unit(workload_.npus[task.npu].cpu)] += seconds[1] * task.releases_per_second;
    arena_demands_[product_.arena_of[index]] += (seconds[0] + seconds[1]) * task.releases_per_second;
  }

  void check_phase(size_t index) {
    const Task& task = workload_.tasks[index];
    const std::optional<Blocking> blocking = worst_blocking(product_, timings_, index);
    if (!blocking || blocking->latency <= task.deadline) return;
    findings_.push_back(
        {task.name, "lucky_phase",
         fmt::format("it meets its deadline only with these offsets; just after {} has taken the {}, it needs at least "
                     "{:.3f} ms, and has {:.3f}",
                     workload_.tasks[blocking->blocker].name, blocking->is_by_arena ? "arena" : "NPU",
                     1e3 * seconds_of(blocking->latency), 1e3 * seconds_of(task.deadline))});
  }

  Json task_entry(size_t index) {
    const Task& task = workload_.tasks[index];
    const TaskTally& tally = history_.tasks[index];
    const Network* network = product_.network_of(index);
    const RunDescription* run = network == nullptr ? nullptr : &network->installed.description;
    Time alone = 0;
    for (const Stage& stage : timings_.stages_of(index)) alone += stage.alone;
    const auto finished = static_cast<double>(tally.finished);
    const bool has_mean = tally.finished != 0, has_worst = tally.worst_latency != 0;
    return {{"network", run == nullptr ? Json() : Json(std::filesystem::path(task.network.file).filename().string())},
            {"on", workload_.npus[task.npu].name},
            {"memory_mode", run == nullptr || run->memory_mode.empty() ? Json() : Json(run->memory_mode)},
            {"priority", task.priority},
            {"deadline_seconds", seconds_of(task.deadline)},
            {"releases", tally.releases},
            {"finished", tally.finished},
            {"missed", tally.missed},
            {"dropped", tally.dropped},
            {"alone_seconds", seconds_of(alone)},
            {"mean_latency_seconds", has_mean ? Json(tally.latencies / finished / kTicksPerSecond) : Json()},
            {"worst_latency_seconds", has_worst ? Json(seconds_of(tally.worst_latency)) : Json()},
            {"mean_parts", has_mean ? json_of_parts(tally.parts, finished) : Json::object()},
            {"worst_parts", has_worst ? json_of_parts(tally.worst_parts, 1) : Json::object()},
            {"cpu_operators", run == nullptr ? Json::array() : operators_on_cpu(*run)},
            {"energy_joules", spend(task.npu, timings_.usage_of_task(index))}};
  }

  /// Adds it to the whole chip's, and returns its energy.
  Json spend(size_t npu, const Usage& usage) {
    usage_.add(usage);
    if (!product_.figures[npu].has_energy) return {};
    const Itemised energy = energy_of(product_.figures[npu], usage);
    for (const Itemised::Part& part : energy.parts) {
      const auto known = std::ranges::find(energy_.parts, part.name, &Itemised::Part::name);
      (known != energy_.parts.end() ? *known : energy_.parts.emplace_back(Itemised::Part{part.name})).amount +=
          part.amount;
    }
    for (const std::string& name : energy.missing) {
      if (std::ranges::count(energy_.missing, name) == 0) energy_.missing.push_back(name);
    }
    return or_null(energy.counted());
  }

  Json streams() {
    Json streams = Json::object();
    const std::vector<StreamTally> tallies = timings_.streams();
    for (size_t index = 0; index < tallies.size(); ++index) {
      const MasterSettings& master = product_.chip.masters[index];
      const StreamTally& tally = tallies[index];
      const std::string& memory = meeting_place(product_.chip, master.memory).name;
      Usage usage;
      (master.writes() ? usage.memories[memory].written : usage.memories[memory].read) = tally.bytes;
      const bool keeps_rate = tally.worst_share >= 1;
      streams_keep_rate_ &= keeps_rate;
      if (!keeps_rate) {
        failures_.push_back(fmt::format("the stream {} loses data: at worst it gets {:.4g}% of its rate", master.name,
                                        std::floor(1e4 * tally.worst_share) / 100));
      }
      streams[master.name] = {
          {"memory", memory},
          {"bytes_per_second",
           master.is_saturating() ? Json() : Json(static_cast<double>(master.bytes_per_second) * master.duty())},
          {"achieved_bytes_per_second", tally.bytes / seconds_},
          {"keeps_rate", keeps_rate},
          {"energy_joules", spend(0, usage)}};
    }
    return streams;
  }

  /// An overload fails even if the time was too short for it to cause a miss.
  void check_demand(const std::string& name, double demand) {
    if (demand <= kOverload) return;
    failures_.push_back(fmt::format("{} is overloaded: it is needed for {:.8g}% of the time", name, 100 * demand));
  }

  void check_arenas() {
    for (const auto& [first_task, demand] : arena_demands_) {
      const bool is_shared = std::ranges::count(product_.arena_of, first_task) > 1;
      check_demand(is_shared ? product_.name_of_arena(first_task) : "the task " + workload_.tasks[first_task].name,
                   demand);
    }
  }

  void add_units(Json& result) {
    for (size_t index = 0; index < workload_.npus.size(); ++index) {
      const std::string& name = workload_.npus[index].name;
      const Platform& platform = product_.platforms[index];
      const auto add = [&](const char* group, std::string_view kind, size_t unit, Json entry) {
        entry["load"] = seconds_of(history_.busy[unit]) / seconds_;
        entry["demand"] = unit_demands_[unit];
        result[group][name] = std::move(entry);
        check_demand(fmt::format("the {} {}", kind, name), unit_demands_[unit]);
      };
      add("npus", "NPU", npu_unit(index),
          {{"npu", platform.npu.name},
           {"platform", platform.name},
           {"accuracy", describe(platform).accuracy},
           {"clock_hz", platform.clock_hz},
           {"cpu", workload_.npus[workload_.npus[index].cpu].name}});
      if (workload_.npus[index].cpu != index) continue;
      add("cpus", "CPU", cpu_unit(index), {{"model", platform.cpu.model}, {"clock_hz", platform.cpu_clock_hz()}});
    }
  }

  Json memories() const {
    Json memories = Json::object();
    for (const MemoryDescription& memory : product_.chip.memories) {
      const bool holds = product_.memories.contains(memory.name), moves = usage_.memories.contains(memory.name);
      const MemoryTally tally = holds ? product_.memories.at(memory.name) : MemoryTally();
      if (tally.used_bytes() + tally.runtime_bytes == 0 && !moves) continue;
      const Usage::Bytes bytes = moves ? usage_.memories.at(memory.name) : Usage::Bytes();
      const BankSettings speed = shared_speed(product_.chip, memory);
      const double busy = bytes_as_reads(speed, bytes) / static_cast<double>(speed.bytes_per_second);
      memories[memory.name] = {{"size_bytes", memory.size_bytes},
                               {"used_bytes", tally.used_bytes()},
                               {"runtime_bytes", tally.runtime_bytes},
                               {"fits", tally.fits_in(memory)},
                               {"users", tally.users},
                               {"read_bytes_per_second", bytes.read / seconds_},
                               {"write_bytes_per_second", bytes.written / seconds_},
                               {"load", busy / seconds_}};
    }
    return memories;
  }

  void add_figures(Json& result) {
    const Figures& figures = product_.figures.front();
    spend(0, {.awake_seconds = seconds_of(history_.awake),
              .asleep_seconds = seconds_of(history_.duration - history_.awake)});
    const std::optional<double> joules = figures.has_energy ? energy_.counted() : std::nullopt;
    result["awake_share"] = seconds_of(history_.awake) / seconds_;
    result["energy_joules"] = or_null(joules);
    result["mean_power_watts"] = joules ? Json(*joules / seconds_) : Json();
    result["battery_life_hours"] = joules ? or_null(battery_hours(figures, *joules / seconds_)) : Json();
    result["energy_by_part"] = Json::object();
    for (const Itemised::Part& part : energy_.parts) result["energy_by_part"][part.name] = part.amount;
    result["energy_not_counted"] = energy_.missing;
    for (const auto& [key, sum] : {std::pair("area_mm2", figures.area_mm2), {"price", figures.price}}) {
      result[key] = sum ? or_null(sum->total()) : Json();
      for (const std::string& option : sum ? sum->missing : Strings()) {
        findings_.push_back({"", "no_figure", fmt::format("{} is unknown, for want of a figure for {}", key, option)});
      }
      for (size_t npu = 1; sum && npu < workload_.npus.size(); ++npu) {
        findings_.push_back({"", "no_figure",
                             fmt::format("{} is that of {}, whatever the options of the NPU {}", key,
                                         product_.chip.name, workload_.npus[npu].name)});
      }
    }
    result["currency"] = figures.currency;
    result["calibration"] = workload_.figures.empty() ? Json() : Json(figures.calibration);
  }

  const Product& product_;
  const Description& workload_;
  const Timings& timings_;
  const History& history_;
  double seconds_;

  std::vector<double> unit_demands_;
  std::map<size_t, double> arena_demands_;  ///< By the first task. One that shares none has its own.
  Usage usage_;
  Itemised energy_;
  uint64_t missed_ = 0;
  double worst_share_ = 0;
  bool streams_keep_rate_ = true;
  Strings failures_;
  std::vector<Note> findings_;
};

}  // namespace

Json result_of(const Product& product, const Timings& timings, const History& history) {
  return Judge(product, timings, history).judge();
}

}  // namespace npuemu::workload
