#include "traces/profile_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "support/text.h"
#include "traces/figures_text.h"
#include "traces/table.h"

namespace npuemu {
namespace {

using Cells = std::vector<std::string>;

/// Converters join the names of fused nodes into very long ones, whose ends differ most.
std::string shorten(const std::string& name) {
  constexpr size_t kMaxBytes = 40;
  if (name.size() <= kMaxBytes) return name;
  size_t start = name.size() - kMaxBytes + 3;
  while (start < name.size() && (name[start] & 0xc0) == 0x80) ++start;
  return "..." + name.substr(start);
}

std::string mean(const Profile& profile, uint64_t sum) {
  return with_commas((sum + profile.inferences / 2) / profile.inferences);
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

/// One row for each layer and one for the total. `figures` gives the cells that follow the layer's own.
std::string tabulate(const Profile& profile, bool describe, const Cells& figure_headings,
                     const std::function<Cells(const LayerCost&)>& figures) {
  const bool shows_cpu = describe && profile.run->timed && profile.total().cpu_cycles != 0;
  const bool shows_energy = describe && counts_energy(*profile.run);
  const auto figures_of = [&](const LayerCost& cost, Layer::Unit unit) {
    Cells cells = unit == Layer::Unit::npu ? figures(cost) : Cells{"on the CPU"};
    cells.resize(figure_headings.size());
    if (shows_cpu) cells.push_back(cost.cpu_cycles == 0 ? "" : mean(profile, cost.cpu_cycles));
    if (shows_energy) {
      const Itemised energy = energy_of(*profile.run->figures, usage_of(*profile.run, cost, profile.inferences));
      cells.push_back(energy.parts.empty() ? "" : with_prefix(energy.sum(), "J"));
    }
    return cells;
  };
  const auto join = [&](Cells cells, const Cells& description, const Cells& rest) {
    if (describe) cells.insert(cells.end(), description.begin(), description.end());
    cells.insert(cells.end(), rest.begin(), rest.end());
    return cells;
  };
  const bool shows_runs = std::ranges::any_of(profile.run->layers, &Layer::runs_vary);
  const auto with_runs = [&](Cells cells, std::string runs) {
    if (shows_runs) cells.push_back(std::move(runs));
    return cells;
  };
  Cells headings = join({">#", "layer"}, with_runs({"kind", "output"}, ">runs"), figure_headings);
  if (shows_cpu) headings.emplace_back(">CPU cycles (estimate)");
  if (shows_energy) headings.emplace_back(">energy");
  Table table(headings);
  for (size_t index = 0; index < profile.sums.size(); ++index) {
    const Layer& layer = profile.run->layers[index];
    const std::string shape = layer.output_shape.empty() ? "" : shape_text(layer.output_shape);
    const double runs = static_cast<double>(profile.sums[index].runs) / static_cast<double>(profile.inferences);
    table.add(join({std::to_string(index), shorten(layer.name)},
                   with_runs({layer.kind, shape}, fmt::format("{:g}", layer.runs_vary ? runs : 1)),
                   figures_of(profile.sums[index], layer.unit)));
  }
  table.add(join({"", "total"}, with_runs({"", ""}, ""), figures_of(profile.total(), Layer::Unit::npu)));
  return table.text();
}

std::string masters_text(const Profile& profile) {
  const RunDescription& run = *profile.run;
  const LayerCost total = profile.total();
  if (total.masters.empty() || total.share() == 0) return {};
  std::string text = fmt::format("contention: {} of the NPU's cycles\n",
                                 percent(1.0 * total.cycles[Cause::contention] / total.share()));
  for (size_t n = 0; n < run.masters.size(); ++n) {
    const auto [cycles, asked, moved] = total.masters[n];
    const double to_rate = 1e-6 * run.clock_hz / std::max<Cycle>(cycles, 1);
    text +=
        fmt::format("master {}: got {:.1f} MB/s of {}", run.masters[n].name, moved * to_rate, run.masters[n].memory);
    if (run.masters[n].is_saturating) {
      text += "\n";
    } else if (moved < asked) {
      text +=
          fmt::format(", and lost {} of the {:.1f} that it asked for\n", percent(1 - moved / asked), asked * to_rate);
    } else {
      text += ", all that it asked for\n";
    }
  }
  return text;
}

}  // namespace

std::string layer_table(const Profile& profile) {
  if (!profile.run->timed) {
    return tabulate(profile, true, {">MACs"}, [&](const LayerCost& cost) { return Cells{mean(profile, cost.macs)}; });
  }
  const auto total = static_cast<double>(std::max<Cycle>(profile.total().share(), 1));
  return tabulate(profile, true, {">cycles", ">share", ">MACs", ">utilisation", "bound"}, [&](const LayerCost& cost) {
    return Cells{mean(profile, cost.share()), percent(static_cast<double>(cost.share()) / total),
                 mean(profile, cost.macs), cost.macs == 0 ? "-" : percent(profile.run->utilisation(cost)),
                 std::string(cost.bound())};
  });
}

std::string stall_table(const Profile& profile) {
  Cells headings;
  for (const std::string_view cause : kCauseNames) headings.push_back(fmt::format(">{}", cause));
  static_assert(kCauseNames.back() == "contention");
  if (profile.run->masters.empty()) headings.pop_back();
  return tabulate(profile, false, headings, [&](const LayerCost& cost) {
    Cells cells;
    for (const Cycle cycles : cost.cycles) cells.push_back(mean(profile, cycles));
    cells.resize(headings.size());
    return cells;
  });
}

std::string traffic_table(const Profile& profile) {
  const Cells headings{">sram bytes read", ">written", ">ext bytes read", ">written", ">padded MACs"};
  return tabulate(profile, false, headings, [&](const LayerCost& cost) {
    Cells cells;
    for (const Traffic& traffic : cost.traffic) {
      cells.push_back(mean(profile, traffic.read.beats * profile.run->beat_bytes));
      cells.push_back(mean(profile, traffic.write.beats * profile.run->beat_bytes));
    }
    cells.push_back(mean(profile, cost.padded_macs));
    return cells;
  });
}

std::string answer_text(const Profile& profile) {
  const RunDescription& run = *profile.run;
  std::string text;
  if (const Latency time = profile.latency(); time.total() != 0) {
    text += fmt::format(
        "latency: {:.3f} ms, {:.1f} inferences a second (NPU {:.3f}, CPU operators {:.3f}, driver and runtime {:.3f} "
        "ms)\n",
        1e3 * time.total(), 1 / time.total(), 1e3 * time.npu, 1e3 * time.cpu_operators, 1e3 * time.overhead);
    text += fmt::format("accuracy: {}\n", printable(run.accuracy));
  }
  for (const auto& [name, network, runtime, size] : run.memories) {
    const uint64_t used = network + runtime;
    text += fmt::format("{}: {}", name, with_commas(used));
    text += size == 0 ? " bytes" : fmt::format(" of {} bytes, {}", with_commas(size), percent(1.0 * used / size));
    text += runtime == 0 ? "\n" : fmt::format(" (about {} are the runtime's)\n", with_commas(runtime));
  }
  return text + masters_text(profile);
}

}  // namespace npuemu
