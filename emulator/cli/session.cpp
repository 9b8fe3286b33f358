#include "emulator/cli/session.h"

#include <algorithm>
#include <cmath>

#include "emulator/cli/console.h"
#include "support/text.h"
#include "traces/perfetto.h"
#include "traces/profile_json.h"
#include "traces/profile_text.h"

namespace npuemu::cli {
namespace {

constexpr uint64_t kMaxProfileRows = 1'000'000;

void check_trace_name(const std::string& name) {
  const std::string extension = lower_case(std::filesystem::path(name).extension().string());
  if (extension == ".pftrace" || extension == ".perfetto-trace") return;
  fail(Status::bad_input, "{}: the only trace format is Perfetto's, for which the name must end in .pftrace", name);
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
  for (const std::string& name : options.traces) {
    if (options.untimed) fail(Status::bad_input, "--trace records time, so it cannot go with --untimed");
    check_trace_name(name);
    trace_files_.push_back(&files.add(name));
    traces_.push_back(make_perfetto_writer(*profile_.run, trace_files_.back()->stream()));
    device.add_sink(*traces_.back());
  }
}

void Session::infer() {
  try {
    profile_.add(device_.run());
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
  if (profile_file_ != nullptr) write_profile_json(profile_, profile_file_->stream());
  reports.push_back(profile_file_);
  files_.keep_only(reports);
  files_.commit();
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
  if (profile_file_ != nullptr) write_profile_json(profile_, profile_file_->stream());
  files_.flush();
  print(fmt::format("{}\n{}\n{}{}", describe_setup(*profile_.run), inputs_note, summary(), results));
  files_.commit();
  if (profile_file_ != nullptr) print(fmt::format("profile: {}\n", printable(options_.profile)));
  for (const std::string& name : options_.traces) {
    print(fmt::format("trace: {} (open it at https://ui.perfetto.dev)\n", printable(name)));
  }
  if (!options_.check) return;
  if (const size_t count = profile_.findings.size(); count != 0) {
    fail(Status::expectation_failed, "{}: --check has {} finding{}", options_.file, count, count == 1 ? "" : "s");
  }
  print("--check found nothing.\n");
}

}  // namespace npuemu::cli
