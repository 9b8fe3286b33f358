#include "traces/report/report.h"

#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "traces/json_text.h"
#include "traces/profile_json.h"
#include "traces/viewers/code_time.h"
#include "traces/viewers/rates.h"

namespace npuemu {
namespace {

#include "page_parts.inc"

/// Past this, the page shows the rest of the run by layer only.
constexpr size_t kMaxCommands = 100'000;

/// In a script element, only a '<' can start anything that ends it.
std::string for_script(std::string json) {
  boost::replace_all(json, "<", "\\u003c");
  return json;
}

/// A span is four numbers of a flat list: start, end, name and depth.
Json tracks_of_code(const RunDescription& run) {
  Json tracks = Json::array();
  if (!run.code) return tracks;
  for (const CodeProfile::Track* track : run.code->tracks()) {
    std::vector<uint64_t> spans;
    for (const CodeProfile::Span& span : track->spans) {
      const auto [start, end] = npu_times_of(span, run);
      spans.insert(spans.end(), {start, end, span.name, span.depth});
    }
    tracks.push_back(
        {{"title", track->title}, {"names", track->names}, {"spans", spans}, {"left_out", track->left_out}});
  }
  return tracks;
}

}  // namespace

struct Report::Kept {
  std::string title;
  Profile profile;
  size_t commands = 0;
  /// Flat lists: start, end and layer for each slice; time and value for each sample.
  std::array<std::vector<uint64_t>, kEngineNames.size() + 1> tracks;
  std::vector<uint64_t> runs;  ///< Of the layers whose runs vary.
  std::array<std::vector<double>, kRateNames.size()> samples;
  Rates rates{profile.run->beat_bytes, [this](size_t rate, Cycle time, double value) {
                samples[rate].insert(samples[rate].end(), {static_cast<double>(time), value});
              }};

  bool is_open() const { return profile.inferences == 0; }
};

Report::Report(std::string title, const RunDescription& run)
    : kept_(new Kept{std::move(title), {.run = &run, .keeps_each_inference = true}}) {}

Report::~Report() = default;

void Report::command_done(const CommandEvent& command, const Cost& cost) {
  if (!kept_->is_open() || ++kept_->commands > kMaxCommands) return;
  for (size_t engine = 0; engine < cost.engines.size(); ++engine) {
    const Activity& activity = cost.engines[engine];
    std::vector<uint64_t>& track = kept_->tracks[engine];
    if (activity.end != activity.start) track.insert(track.end(), {activity.start, activity.end, command.layer});
  }
  kept_->rates.add(cost);
}

void Report::cpu_work_done(size_t layer, const CpuWork& work) {
  if (!kept_->is_open() || kept_->profile.run->code || ++kept_->commands > kMaxCommands) return;
  kept_->tracks.back().insert(kept_->tracks.back().end(), {work.start, work.end, layer});
}

void Report::layer_ran(size_t layer, const LayerCost& cost) {
  if (!kept_->is_open() || kept_->commands > kMaxCommands || cost.end == cost.start) return;
  kept_->runs.insert(kept_->runs.end(), {cost.start, cost.end, layer});
}

void Report::inference_done(const std::vector<LayerCost>& layers) {
  if (kept_->is_open()) kept_->profile.add(layers);
}

void Report::write(std::span<const Finding> findings, const ReportExtras& extras, std::ostream& out) {
  kept_->rates.flush();
  kept_->profile.findings.assign(findings.begin(), findings.end());
  std::ostringstream profile;
  write_profile_json(kept_->profile, profile);

  Json data{{"title", kept_->title},
            {"macs_per_cycle", kept_->profile.run->macs_per_cycle},
            {"is_cut_short", kept_->commands > kMaxCommands},
            {"layer_runs", kept_->runs},
            {"code", tracks_of_code(*kept_->profile.run)},
            {"advice", Json::array()},
            {"changes_tried", extras.tried ? Json(*extras.tried) : Json()},
            {"fits", extras.fits},
            {"live_bytes", Json::array()},
            {"peak_bytes_per_cycle", {extras.peak_bytes_per_cycle[0], extras.peak_bytes_per_cycle[1]}}};
  for (size_t n = 0; n < kept_->tracks.size(); ++n)
    data["tracks"][n < kEngineNames.size() ? kEngineNames[n] : "cpu"] = kept_->tracks[n];
  for (size_t n = 0; n < kRateNames.size(); ++n) data["rates"][kRateNames[n]] = kept_->samples[n];
  for (const auto& [title, options, seconds] : extras.advice) {
    data["advice"].push_back({{"title", title}, {"options", options}, {"latency_seconds", seconds}});
  }
  for (const auto& bytes : extras.live_bytes) data["live_bytes"].push_back({bytes[Port::sram], bytes[Port::ext]});

  write_page(fmt::format(R"({{"profile":{},"run":{}}})", profile.str(), json_text(data)),
             std::string(energy_js).append(report_js), out);
}

void write_page(std::string data, std::string_view script, std::ostream& out) {
  out << fmt::format(page_html, fmt::arg("style", page_css), fmt::arg("data", for_script(std::move(data))),
                     fmt::arg("script", fmt::format("{}\n{}\n{}", charts_js, timeline_js, script)));
}

}  // namespace npuemu
