// `npuemu run`, which gives a network its inputs, and checks and writes its outputs.

#include <algorithm>

#include "emulator/cli/commands.h"
#include "emulator/cli/console.h"
#include "emulator/cli/dataset/run_dataset.h"
#include "emulator/cli/input_file.h"
#include "emulator/cli/layer_dump.h"
#include "emulator/cli/results.h"
#include "emulator/cli/session.h"
#include "emulator/cli/tensor_values.h"
#include "emulator/runtime/random_inputs.h"
#include "support/files.h"
#include "support/text.h"

namespace npuemu::cli {
namespace {

/// Returns a line for the summary.
std::string set_inputs(const Options& options, Device& device) {
  const Program& program = device.program();
  if (options.inputs.empty()) set_random_inputs(device, options.seed);
  bool has_image = false;
  for (size_t index = 0; index < options.inputs.size(); ++index) {
    const std::string& path = options.inputs[index];
    Bytes file = read_file(path);
    with_place(fmt::format("{}: input {}", path, index), [&] {
      const InputBytes input = read_input(path, std::move(file), InputSlot(program, index), options.image);
      has_image |= input.is_picture;
      if (!input.note.empty()) log_info(input.note);
      device.set_input(index, input.bytes, input.shape);
    });
  }
  require_picture_for(options.image, has_image);
  if (!options.inputs.empty() || program.inputs.empty()) return "";
  return fmt::format("The inputs are pseudo-random (seed {}); -i gives your own.\n", options.seed);
}

std::vector<Expected> read_expected(const Options& options, const Program& program) {
  std::vector<Expected> expected;
  for (const std::string& path : options.expected) {
    Bytes file = read_file(path);
    with_place(fmt::format("{}: output {}", path, expected.size()), [&] {
      expected.push_back(read_expected_tensor(program.tensors[program.outputs[expected.size()]], std::move(file)));
    });
  }
  return expected;
}

/// `for_floats` takes the place of `tolerance` for the outputs that hold floats.
std::optional<std::string> compare(const Device& device, const std::vector<Expected>& expected, Tolerance tolerance,
                                   Tolerance for_floats) {
  for (size_t index = 0; index < expected.size(); ++index) {
    const Tensor& tensor = device.program().tensors[device.program().outputs.at(index)];
    const Difference difference = difference_of(tensor, device.output(index), expected[index],
                                                traits(tensor.type).is_float ? for_floats : tolerance);
    if (!difference.text.empty()) return fmt::format("output {}: {}", index, difference.text);
  }
  return std::nullopt;
}

struct Outcome {
  std::string report;
  std::string failure;
};

Outcome run_test_cases(const Options& options, Device& device, Session& session, std::optional<LayerDump>& layer_dump) {
  const std::vector<TestCase>& cases = device.program().test_cases;
  Outcome outcome;
  size_t failures = 0;
  for (size_t number = 0; number < cases.size(); ++number) {
    const TestCase& test = cases[number];
    for (size_t index = 0; index < test.inputs.size(); ++index) {
      device.set_input(index, test.inputs[index], test.input_shapes[index]);
    }
    for (uint64_t i = 0; i < options.repeat; ++i) session.infer();
    const Tolerance for_floats{std::max(test.absolute_tolerance, options.tolerance), test.relative_tolerance};
    std::vector<Expected> expected;
    for (const Bytes& bytes : test.expected) {
      const Tensor& output = device.program().tensors[device.program().outputs[expected.size()]];
      expected.push_back(expected_bytes(resized(output, test.expected_shapes[expected.size()]), bytes));
    }
    if (layer_dump) layer_dump->save(number, test.expected);
    const auto difference = compare(device, expected, {options.tolerance}, for_floats);
    const std::string_view success = test.expected.empty() ? "ran, with nothing to compare" : "PASS";
    outcome.report += difference ? fmt::format("test case {}: FAIL: {}\n", number, *difference)
                                 : fmt::format("test case {}: {}\n", number, success);
    failures += difference ? 1 : 0;
  }
  if (failures != 0) outcome.failure = fmt::format("{} of its {} test cases failed", failures, cases.size());
  return outcome;
}

Outcome run_inputs(const Options& options, Device& device, Session& session) {
  const Program& program = device.program();
  const std::vector<Expected> expected = read_expected(options, program);
  const Strings labels = options.labels.empty() ? Strings{} : read_labels(options.labels, program);
  for (uint64_t i = 0; i < options.repeat; ++i) session.infer();
  if (!program.missing_weights.empty())
    return {"There are no outputs: it was only timed, since its weights are missing.\n"};

  Outcome outcome;
  for (size_t index = 0; index < program.outputs.size(); ++index) {
    outcome.report += show_output(program, index, device.output(index), labels, options.top);
  }
  outcome.failure = compare(device, expected, {options.tolerance}, {options.tolerance}).value_or("");
  if (!expected.empty() && outcome.failure.empty()) outcome.report += "The outputs are as expected.\n";
  return outcome;
}

/// Whoever gives an input, or asks for a check, is after more than that.
bool wants_only_time(const Options& options) {
  return !options.untimed && !options.check && options.inputs.empty() && options.output.empty() &&
         options.dump_layers.empty() && options.expected.empty() && options.labels.empty() &&
         options.dataset.files.empty();
}

}  // namespace

void run(const Options& options) {
  Request request = options;
  request.needs_no_results = wants_only_time(options);
  std::vector<std::filesystem::path> files_read;
  const std::unique_ptr<Device> device = make_device(options, load_requested(request, &files_read));
  const Program& program = device->program();
  if (!program.missing_weights.empty()) log_warning(program.missing_weights);
  OutputFiles files(options);
  for (const std::filesystem::path& path : files_read) files.protect(path);
  if (!options.dataset.files.empty()) return run_dataset(options, *device, files);

  with_place(options.file, [&] {
    check_count(program, program.inputs, "input", options.inputs.size(), "-i");
    check_count(program, program.outputs, "output", options.expected.size(), "--expect");
  });
  const bool self_test = !program.test_cases.empty() && options.inputs.empty();
  if (self_test && !(options.expected.empty() && options.labels.empty())) {
    fail(Status::bad_input, "{}: it runs its own test cases, so --expect and --labels need -i", options.file);
  }
  if (options.tolerance != 0 && !self_test && options.expected.empty()) {
    fail(Status::bad_input, "--tolerance needs --expect, or nothing is compared");
  }

  std::optional<LayerDump> layer_dump;
  if (!options.dump_layers.empty()) layer_dump.emplace(options.dump_layers, *device, files);
  const Strings names = output_names(options, program);
  std::vector<OutputFile*> outputs;
  for (const std::string& name : names) outputs.push_back(&files.add(name));
  Session session(options, *device, files, options.repeat * (self_test ? program.test_cases.size() : 1));
  const std::string note = self_test ? "The inputs are the file's own test cases.\n" : set_inputs(options, *device);
  Outcome outcome =
      self_test ? run_test_cases(options, *device, session, layer_dump) : run_inputs(options, *device, session);

  for (size_t index = 0; index < outputs.size(); ++index) {
    const Tensor& tensor = program.tensors[program.outputs[index]];
    if (wants_npy(options)) {
      outputs[index]->write(serialise_npy(tensor.type, tensor.shape, to_shape_order(tensor, device->output(index))));
    } else {
      outputs[index]->write(device->output(index));
    }
    outcome.report += fmt::format("output {}: {}\n", index, printable(names[index]));
  }
  if (layer_dump && !self_test) layer_dump->save();
  if (layer_dump) layer_dump->write_index();
  session.report(note, outcome.report);
  session.require_success();
  if (!outcome.failure.empty()) fail(Status::expectation_failed, "{}: {}", options.file, outcome.failure);
}

}  // namespace npuemu::cli
