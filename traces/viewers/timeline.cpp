#include "traces/viewers/timeline.h"

#include <numeric>

#include "support/text.h"
#include "traces/viewers/stalls.h"

namespace npuemu {
namespace {

constexpr std::array<std::string_view, 4> kBurstTracks{"sram_reads", "sram_writes", "ext_reads", "ext_writes"};
constexpr std::array<std::string_view, 4> kByteNames{"sram_read_bytes", "sram_write_bytes", "ext_read_bytes",
                                                     "ext_write_bytes"};

std::string_view name_of_cycles(size_t cause) {
  static const auto names = [] {
    std::array<std::string, kCauseNames.size()> all;
    for (size_t n = 0; n < all.size(); ++n) all[n] = fmt::format("{}_cycles", kCauseNames[n]);
    return all;
  }();
  return names[cause];
}

}  // namespace

Timeline::Timeline(const TraceTarget& target)
    : run(target.run),
      out(target.out),
      level_(target.level),
      rates_(run.beat_bytes, [this](size_t rate, Cycle time, double value) { sample(rate, time, value); }) {
  for (const std::string_view name : kEngineNames) engines_.push_back(track(name));
  for (const std::string_view name : kBurstTracks) bursts_.push_back(track(name));
}

size_t Timeline::add_track(std::string_view name) {
  own_tracks_.push_back(track(name));
  return own_tracks_.size() - 1;
}

void Timeline::add_slice(size_t own_track, std::string_view name, Cycle start, std::optional<Cycle> end) {
  add(own_tracks_.at(own_track), {.name = name, .start = start, .end = end});
}

void Timeline::add(Track& to, Slice slice) {
  auto lane = std::ranges::find_if(to.lanes, [&](const auto& one) { return one.second <= slice.start; });
  if (lane == to.lanes.end()) {
    lane = to.lanes.emplace(lane, ++lanes_, 0);
    declare(lanes_, to.name, to.rank);
  }
  if (slice.end) {
    lane->second = *slice.end;
    slice.arguments.insert(slice.arguments.begin(), {{"start_cycle", slice.start}, {"end_cycle", *slice.end}});
  }
  write(lane->first, slice);
}

Timeline::Arguments Timeline::arguments_of(std::string_view kind, const LayerCost& cost) const {
  Arguments arguments{{"kind", kind}, {"cycles", cost.share()}, {"bound", cost.bound()}};
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    if (cost.cycles[cause] != 0) arguments.push_back({name_of_cycles(cause), cost.cycles[cause]});
  }
  const auto* name = kByteNames.begin();
  for (const Traffic& traffic : cost.traffic) {
    for (const Flow& flow : {traffic.read, traffic.write}) arguments.push_back({*name++, flow.beats * run.beat_bytes});
  }
  return arguments;
}

void Timeline::burst_sent(const BurstEvent& burst) {
  add(bursts_[2 * static_cast<size_t>(burst.port) + (burst.write ? 1 : 0)],
      {burst.write ? "write" : "read",
       burst.accepted,
       burst.done,
       {{"address", burst.address}, {"bytes", static_cast<uint64_t>(burst.bytes)}}});
}

void Timeline::command_done(const CommandEvent& command, const Cost& cost) {
  if (level_ == TraceLevel::layers) return;
  add_command(command, cost);
  const std::string& layer = run.layers[command.layer].name;
  for (size_t engine = 0; engine < engines_.size(); ++engine) {
    const Activity& activity = cost.engines[engine];
    if (activity.end == activity.start) continue;
    Arguments arguments{{"command", command.kind}, {"command_offset", command.offset}};
    if (activity.busy != 0) arguments.push_back({"busy_cycles", activity.busy});
    add(engines_[engine], {layer, activity.start, activity.end, std::move(arguments)});
  }
  for_each_cause(command, cost, [&](Cause cause, Cycle start, Cycle end) {
    if (cause == Cause::mac || cause == Cause::output_unit) return;
    add(stalls_,
        {kCauseNames[static_cast<size_t>(cause)], start, end, {{"layer", layer}, {"command_offset", command.offset}}});
  });
  rates_.add(cost);
  rates_.flush(horizon_.after(cost));
}

void Timeline::add_command(const CommandEvent& command, const Cost& cost) {
  Slice slice{run.layers[command.layer].name, cost.start, cost.end, arguments_of(command.kind, LayerCost(cost))};
  slice.arguments.push_back({"command_offset", command.offset});
  if (command.consumer) slice.flow_out = flows_to_[*command.consumer].emplace_back(++flows_);
  const auto arriving = flows_to_.extract(command.offset);
  if (arriving) slice.flows_in = arriving.mapped();
  add(command.is_transfer() ? transfers_ : operations_, std::move(slice));
}

// One lane holds them all, so that viewers stack those that lie within others.
void Timeline::add_code(const CodeProfile::Track& spans, int rank) {
  if (spans.spans.empty()) return;
  declare(++lanes_, spans.title, rank);
  for (const CodeProfile::Span& span : spans.spans) {
    const auto [start, end] = npu_times_of(span, run);
    write(lanes_,
          {spans.names[span.name],
           start,
           end,
           {{"start_cycle", start}, {"end_cycle", end}, {"kind", spans.kind}, {"cpu_cycles", span.end - span.start}}});
  }
  if (spans.left_out == 0) return;
  write(lanes_, {fmt::format("{} shorter ones are left out", with_commas(spans.left_out)), 0});
}

void Timeline::cpu_work_done(size_t layer, const CpuWork& work) {
  if (run.code) return;  // Its functions take this track.
  Slice slice{run.layers[layer].name, work.start, work.end, {{"estimated_cpu_cycles", work.cycles}}};
  slice.arguments.push_back({"kind", cpu_work_kind(run.layers[layer])});
  if (run.counts_instructions) slice.arguments.insert(slice.arguments.begin(), {"instructions", work.instructions});
  add(cpu_, std::move(slice));
}

void Timeline::add_span(Track& to, std::string_view name, std::string_view kind, const LayerCost& cost) {
  Slice slice{name, cost.start, cost.end, arguments_of(kind, cost)};
  slice.arguments.push_back({"macs", cost.macs});
  if (cost.cpu_cycles != 0) slice.arguments.push_back({"estimated_cpu_cycles", cost.cpu_cycles});
  add(to, std::move(slice));
}

void Timeline::layer_ran(size_t layer, const LayerCost& cost) {
  const Layer& described = run.layers[layer];
  if (cost.end != cost.start) {
    add_span(layers_, described.name, described.kind, cost);
  } else if (described.unit == Layer::Unit::cpu && !run.code) {
    add(cpu_, {described.name, cost.start, std::nullopt, {{"kind", described.kind}}});
  }
}

void Timeline::found(const Finding& finding) {
  add(findings_, {finding.kind,
                  finding.cycle,
                  std::nullopt,
                  {{"message", finding.message}, {"usual_cause", finding.usual_cause}}});
}

void Timeline::inference_done(const std::vector<LayerCost>& layers) {
  rates_.flush();
  flows_to_.clear();
  std::vector<size_t> order(layers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t layer) { return layers[layer].start; });
  LayerCost total;
  for (const size_t index : order) {
    total += layers[index];
    if (!run.layers[index].runs_vary) layer_ran(index, layers[index]);
  }
  add_span(inferences_, fmt::format("inference {}", inferences_done_++), "inference", total);
  if (!run.code) return;
  add_code(run.code->calls, cpu_.rank);
  add_code(run.code->handlers, interrupts_.rank);
  add_code(run.code->waits, sleep_.rank);
}

}  // namespace npuemu
