#include "emulator/cli/session.h"

#include <algorithm>
#include <cmath>

#include "emulator/cli/console.h"
#include "emulator/runtime/what_if.h"
#include "support/text.h"
#include "traces/profile_json.h"
#include "traces/profile_text.h"
#include "traces/viewers/formats.h"

namespace npuemu::cli {
namespace {

constexpr uint64_t kMaxProfileRows = 1'000'000;

void require_timed(const Options& options, bool is_given, std::string_view option) {
  if (is_given && options.untimed) fail(Status::bad_input, "{} is about time, so it cannot go with --untimed", option);
}

}  // namespace

Installation install_and_warn(const Options& options, Program program, std::map<size_t, Address> addresses) {
  Installation installed = install_as_asked(options, std::move(program), std::move(addresses));
  for (const Finding& finding : installed.description.findings) log_warning(finding.text());
  return installed;
}

std::unique_ptr<Device> make_device(const Options& options, Program program, std::map<size_t, Address> addresses) {
  Installation installed = install_and_warn(options, std::move(program), std::move(addresses));
  return with_place(options.file, [&] { return std::make_unique<Device>(std::move(installed)); });
}

std::string describe_setup(const RunDescription& run) {
  const std::string setup = fmt::format("{} on {} at {:g} MHz", run.npu, printable(run.platform), run.clock_hz / 1e6);
  return run.memory_mode.empty() ? setup : fmt::format("{}, {} ({})", setup, run.memory_mode, run.memory_mode_reason);
}

Session::Session(const Options& options, Device& device, OutputFiles& files, uint64_t inferences)
    : options_(options), device_(device), files_(files), profile_{.run = &device.description()} {
  if (!options.profile.empty()) {
    if (inferences * profile_.run->layers.size() > kMaxProfileRows) {
      fail(Status::limit_reached, "{}: {} inferences of {} layers pass a profile's limit of {} rows", options.profile,
           inferences, profile_.run->layers.size(), with_commas(kMaxProfileRows));
    }
    profile_file_ = &files.add(options.profile);
    profile_.keeps_each_inference = true;
  }
  require_timed(options, !options.traces.empty(), "--trace");
  require_timed(options, !options.report.empty(), "--report");
  require_timed(options, options.max_cycles != 0, "--max-cycles");
  const TraceLevel level = trace_level_named(options.trace_level);
  for (const std::string& name : options.traces) {
    const TraceFormat& format = trace_format_of(name);
    std::ostream& out = trace_files_.emplace_back(&files.add(name))->stream();
    device.add_sink(*traces_.emplace_back(with_place(name, [&] { return format.make({*profile_.run, out, level}); })));
  }
  if (options.report.empty()) return;
  report_file_ = &files.add(options.report);
  device.add_sink(report_.emplace(std::filesystem::path(options.file).lexically_normal().string(), *profile_.run));
}

void Session::infer() {
  if (report_ && !before_first_inference_) before_first_inference_ = device_.snapshot();
  try {
    const Cycle before = profile_.total().share();
    profile_.add(device_.run());
    longest_inference_ = std::max(longest_inference_, profile_.total().share() - before);
  } catch (const Error& error) {
    const bool has_faulted = error.status() == Status::guest_fault;
    note_findings(has_faulted);
    if (has_faulted && options_.check) save_reports_of_fault();
    throw error.at(options_.file);
  }
  note_findings(false);
  for (const OutputFile* file : trace_files_) file->check();
}

void Session::note_findings(bool has_faulted) {
  for (const Finding& finding : device_.findings()) {
    const bool is_the_fault = has_faulted && &finding == &device_.findings().back();
    if (profile_.add(finding) && !is_the_fault) log_warning(finding.text());
  }
}

void Session::save_reports_of_fault() {
  profile_.add(device_.costs());
  std::vector<const OutputFile*> reports(trace_files_.begin(), trace_files_.end());
  write_reports(false);
  reports.insert(reports.end(), {profile_file_, report_file_});
  files_.keep_only(reports);
  files_.commit();
}

void Session::write_reports(bool may_run_again) {
  if (profile_file_ != nullptr) write_profile_json(profile_, profile_file_->stream());
  for (const std::unique_ptr<TraceSink>& trace : traces_) trace->finish();
  if (!report_) return;
  const ReportExtras extras = may_run_again ? study(before_first_inference_.value()) : ReportExtras{};
  report_->write(profile_.findings, extras, report_file_->stream());
}

void Session::announce_reports() const {
  if (profile_file_ != nullptr) print(fmt::format("profile: {}\n", printable(options_.profile)));
  if (report_) print(fmt::format("report: {}\n", printable(options_.report)));
  for (const std::string& name : options_.traces) {
    print(fmt::format("trace: {} (open it {})\n", printable(name), trace_format_of(name).viewer));
  }
}

std::string Session::summary() const {
  const RunDescription& run = *profile_.run;
  std::string text = layer_table(profile_);
  if (std::ranges::any_of(run.layers, &Layer::reconstructed) && options_.debug_database.empty() &&
      options_.layer_names_file.empty()) {
    text += "Layers are reconstructed from the commands; --debug-db gives the compiler's own.\n";
  }
  if (options_.details && run.timed) {
    text += "\nCycles by cause\n" + stall_table(profile_) + "\nTraffic\n" + traffic_table(profile_);
  }
  text += profile_.inferences == 1 ? "\n1 inference" : fmt::format("\nMean of {} inferences", profile_.inferences);
  if (!run.timed) return text + ", untimed\n";

  const auto mean = [&](uint64_t sum) { return static_cast<double>(sum) / static_cast<double>(profile_.inferences); };
  const double cycles = mean(profile_.total().share());
  const double npu_ms = 1e3 * cycles / static_cast<double>(run.clock_hz);
  text += fmt::format(": {} NPU cycles, {:.3f} ms", with_commas(std::llround(cycles)), npu_ms);
  if (run.cpu_clock_hz != 0) {
    const double cpu_cycles = mean(profile_.total().cpu_cycles);
    const double cpu_ms = 1e3 * cpu_cycles / static_cast<double>(run.cpu_clock_hz);
    return text + fmt::format("; an estimated {} CPU cycles, {:.3f} ms; together {:.3f} ms\n",
                              with_commas(std::llround(cpu_cycles)), cpu_ms, npu_ms + cpu_ms);
  }
  const bool has_cpu_layers = std::ranges::count(run.layers, Layer::Unit::cpu, &Layer::unit) != 0;
  return text + (has_cpu_layers ? "; CPU operators are not timed\n" : "\n");
}

void Session::finish(std::string_view inputs_note, std::string_view results) {
  write_reports(true);
  files_.flush();
  print(fmt::format("{}\n{}\n{}{}", describe_setup(*profile_.run), inputs_note, summary(), results));
  files_.commit();
  announce_reports();
  if (options_.max_cycles != 0 && longest_inference_ > options_.max_cycles) {
    fail(Status::expectation_failed, "{}: an inference takes {} NPU cycles, and --max-cycles is {}", options_.file,
         with_commas(longest_inference_), with_commas(options_.max_cycles));
  }
  if (!options_.check) return;
  if (const size_t count = profile_.findings.size(); count != 0) {
    fail(Status::expectation_failed, "{}: --check has {} finding{}", options_.file, count, count == 1 ? "" : "s");
  }
  print("--check found nothing.\n");
}

}  // namespace npuemu::cli
