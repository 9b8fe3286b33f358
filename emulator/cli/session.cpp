#include "emulator/cli/session.h"

#include <algorithm>
#include <cmath>

#include "emulator/cli/console.h"
#include "emulator/formats/load.h"
#include "emulator/runtime/what_if.h"
#include "support/text.h"
#include "traces/figures_text.h"
#include "traces/profile_text.h"

namespace npuemu::cli {
namespace {

constexpr uint64_t kMaxProfileRows = 1'000'000;

}  // namespace

Installation install_and_warn(const Options& options, Program program, std::map<size_t, Address> addresses) {
  if (options.max_cycles != 0 && program.npu.empty()) {
    fail(Status::bad_input, "{}: it has no NPU part, so --max-cycles can check nothing; --max-latency counts the CPU",
         options.file);
  }
  if (!program.other_methods.empty()) {
    log_info(fmt::format("{}: the method is {}; --method chooses another: {}", options.file, program.method,
                         other_methods_text(program)));
  }
  Installation installed = install_requested(options, std::move(program), std::move(addresses));
  for (const Finding& finding : installed.description.findings) log_warning(finding.text());
  return installed;
}

std::unique_ptr<Device> make_device(const Options& options, Program program, std::map<size_t, Address> addresses) {
  for (const std::string& file : program.weight_files) log_info("the weights are from " + file);
  Installation installed = install_and_warn(options, std::move(program), std::move(addresses));
  return with_place(options.file, [&] { return std::make_unique<Device>(std::move(installed)); });
}

std::string describe_setup(const RunDescription& run) {
  const std::string setup = fmt::format("{} on {} at {:g} MHz", run.npu, printable(run.platform), run.clock_hz / 1e6);
  return run.memory_mode.empty()
             ? setup
             : fmt::format("{}, {} ({})", setup, run.memory_mode, printable(run.memory_mode_reason));
}

Session::Session(const Options& options, Device& device, OutputFiles& files, uint64_t inferences)
    : options_(options), device_(device), files_(files), reports_(options, device.monitor(), files, inferences) {
  if (!options.profile.empty() && inferences * profile_.run->layers.size() > kMaxProfileRows) {
    fail(Status::limit_reached, "{}: {} inferences of {} layers pass a profile's limit of {} rows", options.profile,
         inferences, profile_.run->layers.size(), with_commas(kMaxProfileRows));
  }
}

void Session::infer() {
  if (profile_.inferences == 0 && (!options_.report.empty() || shows_other_modes())) {
    before_first_inference_ = device_.snapshot();
  }
  try {
    const Cycle before = profile_.total().share();
    device_.run();
    longest_inference_ = std::max(longest_inference_, profile_.total().share() - before);
  } catch (const Error& error) {
    const bool has_faulted = error.status() == Status::guest_fault;
    note_findings(has_faulted);
    if (has_faulted && options_.check) reports_.save_alone();
    throw error.at(options_.file);
  }
  note_findings(false);
  reports_.check();
}

void Session::note_findings(bool has_faulted) {
  for (; findings_logged_ < profile_.findings.size(); ++findings_logged_) {
    const Finding& finding = profile_.findings[findings_logged_];
    if (!has_faulted || finding.message != device_.findings().back().message) log_warning(finding.text());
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
    if (counts_energy(run)) text += "\nEnergy by part\n" + energy_table(profile_);
  }
  text += profile_.inferences == 1 ? "\n1 inference" : fmt::format("\nMean of {} inferences", profile_.inferences);
  if (!run.timed) return text + ", untimed\n";

  const auto mean = [&](uint64_t sum) { return static_cast<double>(sum) / static_cast<double>(profile_.inferences); };
  const double cycles = mean(profile_.total().share());
  const double npu_ms = 1e3 * cycles / static_cast<double>(run.clock_hz);
  text += fmt::format(": {} NPU cycles, {:.3f} ms", with_commas(std::llround(cycles)), npu_ms);
  return text + "\n";
}

bool Session::shows_other_modes() const {
  return !options_.quiet && profile_.run->timed && !profile_.run->other_memory_modes.empty();
}

std::string Session::other_modes() const {
  if (!shows_other_modes() || !before_first_inference_) return "";
  const RunDescription& run = *profile_.run;
  std::string text = fmt::format(
      "All that is in {}, but the file leaves its memory mode open; --memory-mode settles it.\n", run.memory_mode);
  for (const std::string_view mode : run.other_memory_modes) {
    const Cycle cycles = cycles_in_mode(*before_first_inference_, find_memory_mode(mode).value());
    const double npu = static_cast<double>(cycles) / static_cast<double>(run.clock_hz);
    const Latency held = profile_.latency();
    text += fmt::format("If it was compiled for {}: {} NPU cycles, and a latency of {:.3f} ms\n", mode,
                        with_commas(cycles), 1e3 * (held.total() - held.npu + npu));
  }
  return text;
}

void Session::report(std::string_view inputs_note, std::string_view results) {
  reports_.write(before_first_inference_ && !options_.report.empty() ? study(*before_first_inference_)
                                                                     : ReportExtras{});
  const std::string answer =
      (profile_.run->is_whole_inference ? "\n" + answer_text(profile_) : "") + figures_text(profile_) + other_modes();
  files_.flush();
  print(fmt::format("{}\n{}\n{}{}", describe_setup(*profile_.run), inputs_note, summary(), results));
  files_.commit();
  print(reports_.announcement() + answer);
}

void Session::require_success() const {
  if (const double latency_ms = 1e3 * profile_.latency().total();
      options_.max_latency_ms >= 0 && latency_ms > options_.max_latency_ms) {
    fail(Status::expectation_failed, "{}: an inference takes {:g} ms, and --max-latency is {:g}", options_.file,
         latency_ms, options_.max_latency_ms);
  }
  if (options_.max_cycles != 0 && longest_inference_ > options_.max_cycles) {
    fail(Status::expectation_failed, "{}: an inference takes {} NPU cycles, and --max-cycles is {}", options_.file,
         with_commas(longest_inference_), with_commas(options_.max_cycles));
  }
  if (!options_.check) return;
  if (const size_t count = profile_.run->findings.size() + profile_.findings.size(); count != 0) {
    fail(Status::expectation_failed, "{}: --check has {} finding{}", options_.file, count, count == 1 ? "" : "s");
  }
  print("--check found nothing.\n");
}

}  // namespace npuemu::cli
