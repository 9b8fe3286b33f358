// Shows a schedule as tracks: one for each NPU and CPU, one for each task, and one for the misses.

#include "emulator/workload/views.h"
#include "traces/report/report.h"
#include "traces/viewers/timeline.h"

namespace npuemu::workload {
namespace {

#include "workload_js.inc"

/// The trace's clock counts nanoseconds.
constexpr Time kTicksPerCycle = 1000;

/// A slice is four numbers of a flat list: start and end in microseconds, task, and part or else -1.
Json flat_slices(const std::vector<Interval>& slices) {
  std::vector<double> numbers;
  for (const Interval& slice : slices) {
    const auto microseconds = [](Time time) { return static_cast<double>(Time{time / kTicksPerCycle}) / 1e3; };
    numbers.insert(numbers.end(), {microseconds(slice.start), microseconds(slice.end), static_cast<double>(slice.task),
                                   slice.part ? static_cast<double>(*slice.part) : -1});
  }
  return numbers;
}

}  // namespace

void write_trace(const Json& result, const Excerpts& excerpts, const TraceFormat& format, std::ostream& out) {
  const RunDescription run{
      .npu = result["name"], .clock_hz = 1'000'000'000, .platform = result["npus"]["main"]["platform"]};
  const std::unique_ptr<TraceSink> sink = format.make({run, out, TraceLevel::layers});
  auto& timeline = dynamic_cast<Timeline&>(*sink);
  std::map<std::string, size_t> tracks;
  const auto add_track = [&](const std::string& name) {
    const auto track = tracks.try_emplace(name).first;
    return track->second = timeline.add_track(track->first);
  };
  const size_t misses = add_track("missed deadlines");
  for (const auto& npu : result["npus"].items()) add_track("NPU " + npu.key());
  for (const auto& cpu : result["cpus"].items()) add_track("CPU " + cpu.key());
  struct TaskTracks {
    std::string name;
    size_t own, npu, cpu;
  };
  std::vector<TaskTracks> tasks;
  for (const auto& [name, task] : result["tasks"].items()) {
    const std::string npu = task["on"], cpu = result["npus"][npu]["cpu"];
    tasks.push_back({name, add_track("task " + name), tracks.at("NPU " + npu), tracks.at("CPU " + cpu)});
  }

  for (const std::vector<Interval>& slices : {excerpts.start, excerpts.around_first_miss()}) {
    for (const Interval& slice : slices) {
      const TaskTracks& task = tasks[slice.task];
      const Cycle start = slice.start / kTicksPerCycle, end = slice.end / kTicksPerCycle;
      if (!slice.part) {
        timeline.add_slice(misses, task.name, start, std::nullopt);
        continue;
      }
      timeline.add_slice(task.own, kPartNames[static_cast<size_t>(*slice.part)], start, end);
      if (slice.part == Part::npu) timeline.add_slice(task.npu, task.name, start, end);
      if (slice.part == Part::cpu) timeline.add_slice(task.cpu, task.name, start, end);
    }
  }
  sink->finish();
}

void write_report(const Json& result, const Excerpts& excerpts, std::ostream& out) {
  // A script's objects put names that are numbers first, so the order of the tasks is given apart.
  Strings task_names;
  for (const auto& task : result["tasks"].items()) task_names.push_back(task.key());
  write_page(json_text({{"result", result},
                        {"task_names", task_names},
                        {"start", flat_slices(excerpts.start)},
                        {"around_first_miss", flat_slices(excerpts.around_first_miss())},
                        {"is_whole", excerpts.is_whole}}),
             kWorkloadScript, out);
}

}  // namespace npuemu::workload
