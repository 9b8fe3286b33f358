// A workload's result for a terminal.

#include <fmt/format.h>

#include "emulator/workload/views.h"
#include "support/text.h"
#include "traces/figures_text.h"
#include "traces/table.h"

namespace npuemu::workload {
namespace {

std::string milliseconds(const Json& seconds) {
  return seconds.is_null() ? "-" : fmt::format("{:.3f}", 1e3 * seconds.get<double>());
}
std::string percent(const Json& share) { return fmt::format("{:.1f}%", 100 * share.get<double>()); }
std::string count(const Json& number) { return with_commas(number.get<uint64_t>()); }
std::string text_of(const Json& text) { return text.get<std::string>(); }
std::string megabytes(const Json& rate) {
  return rate.is_null() ? "-" : fmt::format("{:.3f}", rate.get<double>() / 1e6);
}

std::string task_tables(const Json& tasks) {
  Table latencies({"Task", ">Priority", ">Releases", ">Missed", ">Alone ms", ">Mean ms", ">Worst ms", ">Deadline ms"});
  Strings headings{"Worst, in ms"};
  for (const std::string_view part : kPartNames) headings.push_back(fmt::format(">{}", part));
  Table parts(headings);
  std::string on_cpu;
  for (const auto& [name, task] : tasks.items()) {
    latencies.add({name, task["priority"].dump(), count(task["releases"]), count(task["missed"]),
                   milliseconds(task["alone_seconds"]), milliseconds(task["mean_latency_seconds"]),
                   milliseconds(task["worst_latency_seconds"]), milliseconds(task["deadline_seconds"])});
    Strings row{name};
    for (const Json& seconds : task["worst_parts"]) {
      row.push_back(std::abs(seconds.get<double>()) < 0.5e-6 ? "-" : milliseconds(seconds));
    }
    parts.add(row);
    if (task["cpu_operators"].empty()) continue;
    on_cpu +=
        printable(fmt::format("{} runs on the CPU: {}", name, fmt::join(task["cpu_operators"].get<Strings>(), ", "))) +
        "\n";
  }
  return fmt::format("{}\n{}{}", latencies.text(), parts.text(), on_cpu.empty() ? "" : "\n" + on_cpu);
}

std::string unit_table(const Json& result) {
  Table table({"Unit", "", ">MHz", ">Load"});
  const auto megahertz = [](const Json& unit) { return fmt::format("{:g}", unit["clock_hz"].get<double>() / 1e6); };
  for (const auto& [name, npu] : result["npus"].items()) {
    table.add({"NPU " + name, fmt::format("{} on {}", text_of(npu["npu"]), text_of(npu["platform"])), megahertz(npu),
               percent(npu["load"])});
  }
  for (const auto& [name, cpu] : result["cpus"].items())
    table.add({"CPU " + name, text_of(cpu["model"]), megahertz(cpu), percent(cpu["load"])});
  return table.text();
}

std::string memory_table(const Json& memories) {
  Table table({"Memory", ">Bytes", ">Of", ">Read MB/s", ">Written MB/s", ">Load"});
  for (const auto& [name, memory] : memories.items()) {
    table.add({name, count(memory["used_bytes"]), memory["size_bytes"] == 0 ? "-" : count(memory["size_bytes"]),
               megabytes(memory["read_bytes_per_second"]), megabytes(memory["write_bytes_per_second"]),
               percent(memory["load"])});
    for (const auto& [user, bytes] : memory["users"].items()) table.add({"  " + user, count(bytes)});
  }
  return memories.empty() ? "" : "\n" + table.text();
}

std::string stream_table(const Json& streams) {
  Table table({"Stream", "Memory", ">Needs MB/s", ">Gets MB/s", "Keeps its rate"});
  for (const auto& [name, stream] : streams.items()) {
    table.add({name, text_of(stream["memory"]), megabytes(stream["bytes_per_second"]),
               megabytes(stream["achieved_bytes_per_second"]), stream["keeps_rate"].get<bool>() ? "yes" : "NO"});
  }
  return streams.empty() ? "" : "\n" + table.text();
}

std::string power_text(const Json& result) {
  const double seconds = result["duration_seconds"];
  Table users({"Power by task", ">Mean"});
  for (const char* group : {"tasks", "streams"}) {
    for (const auto& [name, user] : result[group].items()) {
      if (!user["energy_joules"].is_null())
        users.add({name, with_prefix(user["energy_joules"].get<double>() / seconds, "W")});
    }
  }
  Itemised watts{.missing = result["energy_not_counted"]};
  for (const auto& [name, joules] : result["energy_by_part"].items())
    watts.parts.push_back({name, joules.get<double>() / seconds});
  return fmt::format("\n{}\nMean power: {}{}, awake for {} of the time\n{}", users.text(),
                     watts.missing.empty() ? "" : "at least ",
                     with_prefix(result["mean_power_watts"].get<double>(), "W"), percent(result["awake_share"]),
                     parts_text(watts, "W"));
}

std::string cost_text(const Json& result) {
  if (result["calibration"].is_null()) return "";
  const Itemised uncounted{.missing = result["energy_not_counted"]};
  std::string text = "\n";
  if (!result["energy_joules"].is_null()) {
    text = power_text(result);
  } else if (!uncounted.missing.empty()) {
    text += "Mean power: unknown\n" + parts_text(uncounted, "W");
  }
  const auto add = [&](std::string_view title, const char* key, const std::string& unit) {
    if (!result[key].is_null())
      text += fmt::format("{} {:.5g} {}\n", title, result[key].get<double>(), printable(unit));
  };
  add(uncounted.missing.empty() ? "Battery life:" : "Battery life: at most", "battery_life_hours", "hours");
  add("Area:", "area_mm2", "mm2");
  add("Price:", "price", result["currency"]);
  return text + fmt::format("Figures: {}\n", printable(text_of(result["calibration"])));
}

}  // namespace

std::string summary_text(const Json& result) {
  std::string text = fmt::format("{}: {:g} s, by {}\n\n{}\n{}{}{}{}\n", printable(text_of(result["name"])),
                                 result["duration_seconds"].get<double>(), text_of(result["scheduling"]),
                                 task_tables(result["tasks"]), unit_table(result), memory_table(result["memories"]),
                                 stream_table(result["streams"]), cost_text(result));
  for (const Json& npu : result["npus"]) {
    text += printable(fmt::format("Accuracy of {}: {}", text_of(npu["platform"]), text_of(npu["accuracy"]))) + "\n";
  }
  if (result["passed"].get<bool>()) text += "Every deadline is met, and everything fits.\n";
  return text;
}

}  // namespace npuemu::workload
