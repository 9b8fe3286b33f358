#include "emulator/workload/workload.h"

#include "emulator/workload/duration.h"
#include "emulator/workload/reader.h"
#include "emulator/workload/result.h"
#include "emulator/workload/views.h"
#include "support/files.h"
#include "support/text.h"

namespace npuemu::workload {
namespace {

constexpr uint64_t kMaxWorkloadBytes = 1 << 20;

Document document_of(const Source& source) {
  const Bytes bytes =
      source.text ? Bytes(source.text->begin(), source.text->end()) : read_file(source.file, kMaxWorkloadBytes);
  return with_place(source.file, [&] {
    if (bytes.size() > kMaxWorkloadBytes)
      fail(Status::limit_reached, "it has over {} bytes", with_commas(kMaxWorkloadBytes));
    // A pipe is in no folder.
    std::error_code missing;
    const bool has_folder = !source.text && std::filesystem::is_regular_file(source.file, missing);
    const auto folder =
        has_folder ? std::filesystem::absolute(source.file).parent_path() : std::filesystem::current_path();
    return Document(decode_text(bytes), folder, source.settings);
  });
}

Description checked_description(const Document& document, const std::string& file) {
  return with_place(file, [&] {
    Description description = read_description(document, file);
    check_duration(description);
    return description;
  });
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json outline_of_network(const Task& task, const Npu& npu) {
  const PlatformChoice& choice = task.network.platform;
  Json settings = Json::object();
  for (const std::string& setting : choice.overrides) {
    const size_t equals = setting.find('=');
    settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return {{"path", task.network.file},
          {"on", npu.name},
          {"cpu_only", task.network.cpu_only},
          {"platform", text_or_null(choice.name_or_file)},
          {"npu", text_or_null(npu.npu)},
          {"system_config", text_or_null(choice.system_config)},
          {"memory_mode", text_or_null(choice.memory_mode)},
          {"settings", settings}};
}

}  // namespace

std::string outline_of(const Source& source) {
  const Document document = document_of(source);
  const Description description = checked_description(document, source.file);
  Json outline{{"name", description.name},
               {"document", document.root()},
               {"figures", text_or_null(description.figures)},
               {"networks", Json::object()}};
  outline["document"]["name"] = description.name;
  for (const Task& task : description.tasks) {
    if (task.has_network()) outline["networks"][task.name] = outline_of_network(task, description.npus[task.npu]);
  }
  return json_text(outline);
}

void check_trace_name(const std::string& name) {
  const std::string plain = lower_case(name);
  if (plain.ends_with(".pftrace") || plain.ends_with(".perfetto-trace")) return;
  if (plain.ends_with(".json") && !plain.ends_with(".nodes.json")) return;
  fail(Status::bad_input, "{}: a workload's trace must end in .pftrace, .perfetto-trace or .json", name);
}

struct Workload::State {
  Product product;
  Excerpts excerpts;
  Json result;
};

Workload::Workload(const Source& source) {
  Description description = checked_description(document_of(source), source.file);
  state_ = std::make_unique<State>(State{with_place(source.file, [&] { return assemble(std::move(description)); })});
  if (!source.text) state_->product.files_read.emplace_back(source.file);
}

Workload::~Workload() = default;

const Paths& Workload::files_read() const { return state_->product.files_read; }

void Workload::simulate() {
  const Product& product = state_->product;
  try {
    Timings timings(product);
    History history = play(product, timings);
    state_->result = result_of(product, timings, history);
    state_->excerpts = std::move(history.excerpts);
  } catch (const Error& error) {
    // A network for fixed addresses faults where the platform has no memory, and that is the cause to name.
    if (error.status() != Status::guest_fault || product.misfits.empty()) throw error.at(product.description.file);
    throw Error(Status::expectation_failed,
                fmt::format("{}: {}; {}", product.description.file, product.misfits.front(), error.what()),
                FindingKind::does_not_fit);
  }
}

Strings Workload::failures() const { return state_->result["failures"]; }

Strings Workload::findings() const {
  Strings lines;
  for (const Json& finding : state_->result["findings"]) {
    const std::string task = finding["task"].is_null() ? "" : finding["task"].get<std::string>() + ": ";
    lines.push_back(
        fmt::format("{}{}: {}", task, finding["kind"].get<std::string>(), finding["message"].get<std::string>()));
  }
  return lines;
}

std::string Workload::json() const { return state_->result.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"; }

std::string Workload::summary() const { return summary_text(state_->result); }

void Workload::write_trace(const std::string& name, std::ostream& out) const {
  check_trace_name(name);
  workload::write_trace(state_->result, state_->excerpts, trace_format_of(name), out);
}

void Workload::write_report(std::ostream& out) const { workload::write_report(state_->result, state_->excerpts, out); }

}  // namespace npuemu::workload
