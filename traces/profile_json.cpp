#include "traces/profile_json.h"

#include <fmt/format.h>

#include <cmath>
#include <ostream>

#include "traces/code_profile.h"
#include "traces/figures_json.h"

namespace npuemu {
namespace {

Json stalls_of(const LayerCost& cost) {
  Json stalls;
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) stalls[kCauseNames[cause]] = cost.cycles[cause];
  return stalls;
}

void add_cpu_work(const RunDescription& run, const LayerCost& cost, Json& object) {
  if (run.cpu_clock_hz == 0) return;
  if (run.counts_instructions) object["cpu_instructions"] = cost.cpu_instructions;
  object["estimated_cpu_cycles"] = cost.cpu_cycles;
}

Json counters_of(const Profile& profile) {
  const LayerCost total = profile.total();
  Json counters;
  counters["inferences"] = profile.inferences;
  counters["npu_active_cycles"] = total.share();
  for (size_t port = 0; port < kPortNames.size(); ++port) {
    const std::string_view prefix = profile.run->counter_prefixes[port];
    counters[fmt::format("{}_rd_beats", prefix)] = total.traffic[port].read.beats;
    counters[fmt::format("{}_wr_beats", prefix)] = total.traffic[port].write.beats;
    counters[fmt::format("{}_rd_bursts", prefix)] = total.traffic[port].read.bursts;
    counters[fmt::format("{}_wr_bursts", prefix)] = total.traffic[port].write.bursts;
  }
  if (profile.run->has_cache) {
    const Traffic& cached = total.traffic[Port::ext];
    counters["cache_read_hits"] = cached.read.cache_hits;
    counters["cache_read_misses"] = cached.read.cache_misses;
    counters["cache_write_hits"] = cached.write.cache_hits;
    counters["cache_write_misses"] = cached.write.cache_misses;
  }
  counters["mac_active_cycles"] = total.busy[Engine::mac];
  counters["ao_active_cycles"] = total.busy[Engine::output_unit];
  counters["wd_active_cycles"] = total.busy[Engine::weight_decoder];
  counters["macs"] = total.macs;
  counters["padded_macs"] = total.padded_macs;
  counters["operations"] = total.operations;
  counters["dma_transfers"] = total.transfers;
  add_cpu_work(*profile.run, total, counters);
  return counters;
}

Json layer_of(const RunDescription& run, const Layer& layer, size_t inference, const LayerCost& cost) {
  Json row;
  row["name"] = layer.name;
  row["kind"] = layer.kind;
  row["unit"] = layer.unit == Layer::Unit::npu ? "npu" : "cpu";
  row["inference"] = inference;
  row["step"] = layer.step;
  if (layer.epoch) row["epoch"] = *layer.epoch;
  if (layer.estimated_cycles != 0) row["compiler_estimated_cycles"] = layer.estimated_cycles;
  row["reconstructed"] = layer.reconstructed;
  row["operator"] = layer.source_operator;
  row["output_shape"] = layer.output_shape;
  row["command_offset"] = layer.command_offset;
  if (layer.runs_vary) row["runs"] = cost.runs;
  row["operations"] = cost.operations;
  row["dma_transfers"] = cost.transfers;
  row["start_cycle"] = cost.start;
  row["end_cycle"] = cost.end;
  row["cycles"] = cost.share();
  add_cpu_work(run, cost, row);
  row["macs"] = cost.macs;
  row["padded_macs"] = cost.padded_macs;
  row["utilisation"] = std::round(run.utilisation(cost) * 1e4) / 1e4;
  row["bound"] = cost.bound();
  add_energy_of_layer(run, cost, row);
  row["stalls"] = Json::object();
  row["traffic"] = Json::object();
  if (layer.unit == Layer::Unit::cpu) return row;

  row["stalls"] = stalls_of(cost);
  for (size_t port = 0; port < kPortNames.size(); ++port) {
    row["traffic"][fmt::format("{}_read_bytes", kPortNames[port])] = cost.traffic[port].read.beats * run.beat_bytes;
    row["traffic"][fmt::format("{}_write_bytes", kPortNames[port])] = cost.traffic[port].write.beats * run.beat_bytes;
  }
  if (run.has_cache) {
    const Traffic& cached = cost.traffic[Port::ext];
    row["cache_hits"] = cached.read.cache_hits + cached.write.cache_hits;
    row["cache_misses"] = cached.read.cache_misses + cached.write.cache_misses;
  }
  return row;
}

Json json_of(const Finding& finding) {
  Json row{{"kind", finding.kind}, {"message", finding.message}, {"usual_cause", finding.usual_cause}};
  if (finding.layer) row.update(Json{{"layer", *finding.layer}, {"cycle", finding.cycle}});
  return row;
}

/// Rates are means over the time in which the NPU worked.
Json masters_of(const Profile& profile) {
  const RunDescription& run = *profile.run;
  std::vector<MasterTraffic> traffic = profile.total().masters;
  traffic.resize(run.masters.size());
  Json masters;
  for (size_t n = 0; n < traffic.size(); ++n) {
    const auto rate = [&](double bytes) {
      return std::llround(bytes * static_cast<double>(run.clock_hz) / std::max<Cycle>(traffic[n].cycles, 1));
    };
    masters[run.masters[n].name] = {
        {"memory", run.masters[n].memory},
        {"asked_bytes_per_second", run.masters[n].is_saturating ? Json() : Json(rate(traffic[n].asked_bytes))},
        {"got_bytes_per_second", rate(traffic[n].moved_bytes)}};
  }
  return masters;
}

Json head_of(const Profile& profile) {
  const RunDescription& run = *profile.run;
  Json head;
  head["format_version"] = 1;
  head["npu"] = run.npu;
  head["macs_per_cycle"] = run.macs_per_cycle;
  head["timed"] = run.timed;
  head["platform"]["name"] = run.platform;
  for (const Setting& setting : run.settings) {
    std::visit([&](const auto& value) { head["platform"][setting.key] = value; }, setting.value);
  }
  if (!run.memory_mode.empty()) {
    head["memory_mode"] = {
        {"held", run.memory_mode}, {"reason", run.memory_mode_reason}, {"also_possible", run.other_memory_modes}};
  }
  head["clocks_hz"]["npu"] = run.clock_hz;
  if (run.cpu_clock_hz != 0) head["clocks_hz"]["cpu"] = run.cpu_clock_hz;
  for (size_t port = 0; port < kPortNames.size(); ++port) {
    head["memory_used_bytes"][kPortNames[port]] = run.memory_used_bytes[port];
  }
  for (const auto& [name, network, runtime, size] : run.memories) {
    head["memories"][name] = {{"network_bytes", network}, {"runtime_bytes", runtime}, {"size_bytes", size}};
  }
  if (run.is_whole_inference && run.timed) {
    const Latency latency = profile.latency();
    head["latency_seconds"] = latency.total();
    head["latency_parts_seconds"] = {
        {"npu", latency.npu}, {"cpu_operators", latency.cpu_operators}, {"overhead", latency.overhead}};
    head["accuracy"] = run.accuracy;
  }
  head.update(json_of_figures(profile));
  head["counters"] = counters_of(profile);
  if (run.code) {
    head["counters"].update(
        Json{{"run_cpu_cycles", run.code->cycles}, {"waiting_cpu_cycles", run.code->waiting_cycles}});
  }
  head["stalls"] = stalls_of(profile.total());
  if (!run.masters.empty() && run.timed) head["masters"] = masters_of(profile);
  head["findings"] = Json::array();
  for (const Finding& finding : run.findings) head["findings"].push_back(json_of(finding));
  for (const Finding& finding : profile.findings) head["findings"].push_back(json_of(finding));
  return head;
}

Json json_of(const CodeProfile::Function& function) {
  return {{"name", function.name},
          {"address", function.address},
          {"calls", function.calls},
          {"instructions", function.instructions},
          {"own_cycles", function.own_cycles},
          {"total_cycles", function.total_cycles},
          {"waiting_cycles", function.waiting_cycles}};
}

Json json_of(const CodeProfile::Interrupt& one) {
  return {{"name", one.name}, {"exception", one.exception}, {"count", one.count}, {"cycles", one.cycles}};
}

template <typename Row>
void write_rows(std::string_view name, const std::vector<Row>& rows, std::ostream& out) {
  out << " \"" << name << "\": [";
  for (const Row& row : rows) out << (&row == rows.data() ? "\n  " : ",\n  ") << json_text(json_of(row));
  out << "\n ],\n";
}

}  // namespace

// One line for each member and each layer: small in memory, and fit for grep and diff.
void write_profile_json(const Profile& profile, std::ostream& out) {
  const Json head = head_of(profile);
  out << "{\n";
  for (const auto& [key, value] : head.items()) out << " \"" << key << "\": " << json_text(value) << ",\n";
  if (const CodeProfile* code = profile.run->code.get()) {
    write_rows("functions", code->functions, out);
    write_rows("interrupts", code->interrupts, out);
  }
  out << " \"layers\": [";
  const char* separator = "\n  ";
  for (size_t inference = 0; inference < profile.each.size(); ++inference) {
    for (size_t layer = 0; layer < profile.run->layers.size(); ++layer) {
      out << separator
          << json_text(layer_of(*profile.run, profile.run->layers[layer], inference, profile.each[inference][layer]));
      separator = ",\n  ";
    }
  }
  out << "\n ]\n}\n";
}

}  // namespace npuemu
