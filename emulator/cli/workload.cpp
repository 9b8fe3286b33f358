// `npuemu workload`, which simulates several networks on one chip over time.

#include "emulator/workload/workload.h"

#include <fmt/format.h>

#include "emulator/cli/commands.h"
#include "emulator/cli/console.h"
#include "emulator/cli/output_files.h"
#include "support/text.h"

namespace npuemu::cli {
namespace {

/// Each option is short for a key of the file.
workload::Source workload_source_of(const Options& options) {
  workload::Source source{options.file};
  const PlatformChoice& platform = options.platform;
  for (const auto& [key, value] : {std::pair("platform", platform.name_or_file),
                                   {"npu", options.npu},
                                   {"system_config", platform.system_config},
                                   {"memory_mode", platform.memory_mode},
                                   {"figures", options.figures},
                                   {"duration_s", options.duration}}) {
    if (!value.empty()) source.settings.push_back(fmt::format("{}={}", key, value));
  }
  source.settings.insert(source.settings.end(), platform.overrides.begin(), platform.overrides.end());
  return source;
}

}  // namespace

void run_workload(const Options& options) {
  std::ranges::for_each(options.traces, workload::check_trace_name);
  workload::Workload workload(workload_source_of(options));
  OutputFiles files(options);
  for (const std::filesystem::path& path : workload.files_read()) files.protect(path);
  OutputFile* const json = options.profile.empty() ? nullptr : &files.add(options.profile);
  OutputFile* const report = options.report.empty() ? nullptr : &files.add(options.report);
  std::vector<OutputFile*> traces;
  for (const std::string& name : options.traces) traces.push_back(&files.add(name));

  workload.simulate();
  for (const std::string& finding : workload.findings()) log_warning(finding);
  if (json != nullptr) json->stream() << workload.json();
  if (report != nullptr) workload.write_report(report->stream());
  for (size_t n = 0; n < traces.size(); ++n) workload.write_trace(options.traces[n], traces[n]->stream());
  files.flush();
  print(workload.summary());
  files.commit();
  if (const Strings failures = workload.failures(); !failures.empty()) {
    fail(Status::expectation_failed, "{}: {}", options.file, fmt::format("{}", fmt::join(failures, "; ")));
  }
}

}  // namespace npuemu::cli
