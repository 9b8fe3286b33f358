#include <fmt/format.h>

#include <ostream>

#include "traces/csv_text.h"
#include "traces/figures.h"
#include "traces/viewers/code_time.h"
#include "traces/viewers/formats.h"

namespace npuemu {
namespace {

/// Those that have a figure.
std::vector<std::string> parts_of_energy(const RunDescription& run) {
  std::vector<std::string> parts;
  if (!counts_energy(run)) return parts;
  for (const auto& figure : run.figures->picojoules) parts.push_back(figure.first);
  if (run.figures->idle_watts) parts.emplace_back("idle");
  return parts;
}

class CsvWriter final : public TraceSink {
 public:
  explicit CsvWriter(const TraceTarget& target) : target_(target) {
    target.out << fmt::format(
        "event,inference,layer,name,kind,address,start_cycle,end_cycle,cycles,macs,bound,{},"
        "sram_read_bytes,sram_write_bytes,ext_read_bytes,ext_write_bytes,estimated_cpu_cycles",
        fmt::join(kCauseNames, ","));
    if (counts_energy(target.run)) {
      target.out << ",energy_joules";
      for (const std::string& part : energy_parts_) target.out << ',' << part << "_joules";
      target.out << ",energy_not_counted,energy_figures";
    }
    target.out << "\r\n";
  }

 private:
  struct Row {
    std::string_view event;
    std::optional<size_t> layer;
    std::string_view kind;
    uint64_t address = 0;
    bool has_macs = false;
    std::string_view name;  ///< If it has no layer.
  };

  bool wants_bursts() const override { return target_.level == TraceLevel::bursts; }

  void burst_sent(const BurstEvent& burst) override {
    LayerCost cost;
    cost.start = burst.accepted;
    cost.end = burst.done;
    Traffic& traffic = cost.traffic[burst.port];
    (burst.write ? traffic.write : traffic.read).beats = burst.bytes / target_.run.beat_bytes;
    write({"burst", std::nullopt, burst.write ? "write" : "read", burst.address}, cost);
  }

  void command_done(const CommandEvent& command, const Cost& cost) override {
    if (target_.level != TraceLevel::layers)
      write({"command", command.layer, command.kind, command.offset}, LayerCost(cost));
  }

  void cpu_work_done(size_t layer, const CpuWork& work) override {
    if (target_.level == TraceLevel::layers) return;
    const Layer& owner = target_.run.layers[layer];
    write({"cpu", layer, cpu_work_kind(owner), owner.command_offset}, LayerCost(work));
  }

  void inference_done(const std::vector<LayerCost>& layers) override {
    for (size_t index = 0; index < layers.size(); ++index) {
      const Layer& layer = target_.run.layers[index];
      write({"layer", index, layer.kind, layer.command_offset, true}, layers[index]);
    }
    ++inference_;
  }

  void finish() override {
    if (!target_.run.code) return;
    for (const CodeProfile::Track* track : target_.run.code->tracks()) {
      for (const CodeProfile::Span& span : track->spans) {
        const auto [start, end] = npu_times_of(span, target_.run);
        write({.event = track->kind, .kind = track->kind, .name = track->names[span.name]},
              LayerCost(CpuWork{start, end, span.end - span.start}));
      }
    }
  }

  void write(const Row& row, const LayerCost& cost) const {
    std::string line =
        fmt::format("{},{},{},{},{},{},{},{},{},{},{},{}", row.event, row.name.empty() ? inference_ : 0,
                    row.layer ? std::to_string(*row.layer) : "",
                    row.layer          ? csv_text(target_.run.layers[*row.layer].name)
                    : row.name.empty() ? ""
                                       : csv_text(row.name),
                    csv_text(row.kind), row.address, cost.start, cost.end, cost.share(),
                    row.has_macs ? std::to_string(cost.macs) : "", cost.bound(), fmt::join(cost.cycles, ","));
    for (const Traffic& traffic : cost.traffic) {
      line += fmt::format(",{},{}", traffic.read.beats * target_.run.beat_bytes,
                          traffic.write.beats * target_.run.beat_bytes);
    }
    target_.out << line << ',' << cost.cpu_cycles << energy_cells(row, cost) << "\r\n";
  }

  /// Only a layer has all that energy follows from.
  std::string energy_cells(const Row& row, const LayerCost& cost) const {
    if (!counts_energy(target_.run)) return "";
    if (row.event != "layer") return fmt::format("{:,<{}}", "", energy_parts_.size() + 3);
    const Figures& figures = *target_.run.figures;
    const Itemised energy = energy_of(figures, usage_of(target_.run, cost));
    std::string cells = energy.counted() ? fmt::format(",{}", energy.sum()) : ",";
    for (const std::string& part : energy_parts_) cells += fmt::format(",{}", energy.amount_of(part));
    return cells +
           fmt::format(",{},{}", fmt::join(energy.missing, " "), csv_text(figures.name + ", " + figures.calibration));
  }

  TraceTarget target_;
  std::vector<std::string> energy_parts_ = parts_of_energy(target_.run);
  uint64_t inference_ = 0;
};

}  // namespace

std::unique_ptr<TraceSink> make_csv_writer(const TraceTarget& target) { return std::make_unique<CsvWriter>(target); }

}  // namespace npuemu
