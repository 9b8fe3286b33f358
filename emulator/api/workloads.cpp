// The C API's workloads.

#include "emulator/api/boundary.h"
#include "emulator/workload/workload.h"
#include "support/files.h"

using namespace npuemu;
using namespace npuemu::api;

namespace {

thread_local std::string workload_json;

workload::Source source_of(const npuemu_workload_options& options) {
  if ((options.file == nullptr) == (options.text == nullptr)) {
    fail(Status::bad_input, "a workload's options need a file or a text, and not both");
  }
  if (options.file != nullptr) return {options.file, std::nullopt, texts_of(options.settings)};
  return {"workload", options.text, texts_of(options.settings)};
}

void refuse_if_read(const std::string& output, const workload::Workload& workload) {
  for (const std::filesystem::path& input : workload.files_read()) {
    if (std::error_code missing; equivalent(input, output, missing)) {
      fail(Status::bad_input, "{}: the workload reads it, so it cannot be an output", output);
    }
  }
}

}  // namespace

npuemu_status npuemu_workload_read(const npuemu_workload_options* options, const char** json) {
  return guarded([&] {
    const char*& answer = required(json, "json");
    workload_json = workload::outline_of(source_of(read_sized(&required(options, "options"), "options")));
    answer = workload_json.c_str();
  });
}

npuemu_status npuemu_workload_run(const npuemu_workload_options* given, const char** json) {
  return guarded([&] {
    const char*& answer = required(json, "json") = nullptr;
    const npuemu_workload_options options = read_sized(&required(given, "options"), "options");
    const std::string trace = text_or_empty(options.trace), report = text_or_empty(options.report);
    if (!trace.empty()) workload::check_trace_name(trace);
    if (!trace.empty() && trace == report)
      fail(Status::bad_input, "{}: it cannot be both the trace and the report", trace);
    workload::Workload workload(source_of(options));
    for (const std::string& output : {trace, report}) refuse_if_read(output, workload);
    workload.simulate();
    if (!trace.empty()) replace_file(trace, [&](std::ostream& out) { workload.write_trace(trace, out); });
    if (!report.empty()) replace_file(report, [&](std::ostream& out) { workload.write_report(out); });
    workload_json = workload.json();
    answer = workload_json.c_str();
    if (const Strings failures = workload.failures(); !failures.empty())
      fail(Status::expectation_failed, "{}", failures.front());
  });
}
