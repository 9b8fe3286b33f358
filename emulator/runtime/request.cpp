#include "emulator/runtime/request.h"

#include "emulator/figures/figures_file.h"
#include "emulator/formats/load.h"
#include "emulator/formats/mera/loader.h"
#include "emulator/formats/neural_art/bare_blob.h"
#include "emulator/formats/neural_art/network_c.h"
#include "emulator/formats/relocatable/loader.h"
#include "emulator/platform/key_effects.h"
#include "support/files.h"
#include "support/text.h"

namespace npuemu {
namespace {

using relocatable::LoadOptions;

constexpr uint64_t kMaxLayerNamesBytes = 64 << 20;

uint32_t parse_word(std::string_view option, std::string_view text) {
  const std::optional<uint64_t> value = parse_unsigned(trim(text));
  if (!value || *value > UINT32_MAX) fail(Status::bad_input, "--{}: '{}' is not a number of 32 bits", option, text);
  return static_cast<uint32_t>(*value);
}

std::optional<relocatable::Grant> parse_grant(std::string_view option, std::string_view text) {
  if (text.empty()) return std::nullopt;
  const size_t colon = text.find(':');
  relocatable::Grant grant{parse_word(option, text.substr(0, colon))};
  if (colon != std::string_view::npos) grant.size = parse_word(option, text.substr(colon + 1));
  return grant;
}

LoadOptions parse_load_options(const RelocatableOptions& given) {
  LoadOptions options{.exec_ram = parse_grant("exec-ram", given.exec_ram),
                      .external_ram = parse_grant("ext-ram", given.external_ram)};
  if (!given.address.empty()) options.address = parse_word("load-address", given.address);
  if (given.mode.empty()) return options;
  const std::string mode = lower_case(given.mode);
  if (mode != "xip" && mode != "copy")
    fail(Status::bad_input, "--load-mode is '{}', but must be xip or copy", given.mode);
  options.mode = mode == "xip" ? LoadOptions::Mode::in_place : LoadOptions::Mode::copied;
  return options;
}

/// ST's tool writes network_rel_params.bin beside network_rel.bin.
std::filesystem::path weights_beside(std::filesystem::path binary) {
  return binary.replace_extension() += "_params.bin";
}

Program load_requested_binary(const Request& request, ByteView file, Paths* files_read) {
  if (request.weights.size() > 1) fail(Status::bad_input, "a relocatable binary takes one file of --weights");
  LoadOptions load = parse_load_options(request.relocatable);
  const relocatable::Binary binary = with_place(request.file, [&] { return relocatable::read_binary(file); });

  std::filesystem::path path;
  if (!request.weights.empty()) {
    const std::string& given = request.weights.front();
    const size_t sign = given.rfind('@');
    const bool has_address = sign != std::string::npos && parse_unsigned(given.substr(sign + 1));
    if (has_address) load.weights_address = parse_word("weights", given.substr(sign + 1));
    path = has_address ? given.substr(0, sign) : given;
  } else if (binary.needs_weights() && !lacks_weights(request, binary)) {
    path = weights_beside(request.file);
  }
  Bytes weights;
  if (!path.empty()) {
    weights = read_file(path);
    load.weights = weights;
    if (files_read != nullptr) files_read->push_back(path);
  }
  Program program = with_place(request.file, [&] { return load_relocatable(file, load); });
  if (!path.empty()) program.weight_files = {path.string()};
  return program;
}

void refuse_relocatable_options(const Request& request) {
  if (request.relocatable == RelocatableOptions{}) return;
  fail(
      Status::bad_input,
      "{}: --load-mode, --load-address, --exec-ram, --ext-ram and --max-instructions are for ST's relocatable binaries",
      request.file);
}

void refuse_neural_art_options(const Request& request) {
  refuse_relocatable_options(request);
  if (!request.weights.empty())
    fail(Status::bad_input, "--weights is for a Neural-ART network's folder, C file or binary");
}

Program load_requested_bytes(const Request& request, ByteView file, Paths* files_read) {
  if (relocatable::is_relocatable(file)) return load_requested_binary(request, file, files_read);
  refuse_neural_art_options(request);
  if (is_neural_art_blob(file)) {
    fail(Status::bad_input,
         "{}: a Neural-ART blob has no inputs or weights; use 'npuemu exec', or run the folder of its C file",
         request.file);
  }
  NamedData named_data;
  for (const std::string& path : request.named_data) {
    const Bytes contents = read_file(path);
    with_place(path, [&] { add_named_data(contents, named_data); });
  }
  return with_place(request.file, [&] { return load_program(file, named_data, request.method); });
}

Program load_found(const Request& request, const shipped::Found& found, Paths* files_read) {
  using Form = shipped::Found::Form;
  if (found.form == Form::bytes) return load_requested_bytes(request, found.model.bytes, files_read);
  if (found.form == Form::network_c) {
    refuse_relocatable_options(request);
    return load_network_c(found.file, {request.weights, files_read, request.needs_no_results});
  }
  refuse_neural_art_options(request);
  const Paths files = mera::files_of_model(found.file);
  if (files_read != nullptr) files_read->insert(files_read->end(), files.begin(), files.end());
  return mera::load_mera(files, [](const std::filesystem::path& file) { return read_file(file); });
}

}  // namespace

bool lacks_weights(const Request& request, const relocatable::Binary& binary) {
  std::error_code missing;
  return binary.needs_weights() && request.weights.empty() && !is_regular_file(weights_beside(request.file), missing);
}

Program load_requested(const Request& request, Paths* files_read) {
  return load_requested(request, shipped::only_model(shipped::find_models(request.file), request.file), files_read);
}

Program load_requested(Request request, Bytes file) {
  std::vector<shipped::Found> found = shipped::find_models(std::move(file), request.file);
  // What is in memory has no path to put a name after, so the method is the name.
  const auto is_named = [&](const shipped::Found& each) { return each.model.name == request.method; };
  if (!request.method.empty() && std::ranges::any_of(found, is_named)) {
    std::erase_if(found, std::not_fn(is_named));
    request.method.clear();
  }
  return load_requested(request, shipped::only_model(std::move(found), request.file));
}

Program load_requested(const Request& request, const shipped::Found& found, Paths* files_read) {
  if (files_read != nullptr) files_read->insert(files_read->end(), found.files_read.begin(), found.files_read.end());
  Program program = load_found(request, found, files_read);
  if (!found.model.wrapping.empty()) program.format += fmt::format(" in {}", found.model.wrapping);
  if (program.method.empty() && !(request.method.empty() && request.named_data.empty())) {
    fail(Status::bad_input, "{}: --method and --named-data are for ExecuTorch programs", request.file);
  }
  if (request.cpu_only && !program.npu.empty()) {
    fail(Status::bad_input, "{}: it is compiled for {}, so --cpu-only needs its source model", request.file,
         program.npu);
  }
  if (request.cpu_only) {
    std::erase_if(program.findings, [](const auto& finding) { return finding.first == FindingKind::no_npu_part; });
  }
  return program;
}

Platform requested_platform(const Request& request, std::string_view npu) {
  Platform platform = platform_for(request.platform, request.npu.empty() ? npu : request.npu);
  refuse_keys_without_effect(platform, PlatformUse::no_board);
  platform.timed = !request.untimed;
  return platform;
}

std::shared_ptr<const Figures> requested_figures(const Request& request, const Platform& platform) {
  const bool has_rate = !(request.rate_hz < 0);
  if (has_rate && !(request.rate_hz > 0 && request.rate_hz < 1e15)) {
    fail(Status::bad_input, "the rate is {:g}, but must be a number of inferences a second above 0", request.rate_hz);
  }
  std::shared_ptr<Figures> figures;
  if (!request.figures.empty())
    figures = std::make_shared<Figures>(figures_for(read_figures(request.figures), platform));
  if (!has_rate) return figures;
  if (!figures || !figures->has_energy)
    fail(Status::bad_input, "a rate gives mean power, so it needs figures for energy");
  figures->rate_hz = request.rate_hz;
  return figures;
}

Installation install_requested(const Request& request, Program program, std::map<size_t, Address> addresses) {
  Platform platform = requested_platform(request, program.npu);
  // Within a family it is the driver that refuses, and says which of the NPU's figures differs.
  if (!program.npu.empty() && std::ranges::count(platform.family->npus(), program.npu) == 0) {
    throw Error(Status::bad_input,
                fmt::format("{}: it was compiled for {}, not {}", request.file, program.npu, platform.npu.name),
                FindingKind::wrong_npu);
  }
  refuse_keys_without_effect(platform, PlatformUse::network);
  if (std::ranges::count(program.buffers, Buffer::Role::fast_scratch, &Buffer::role) == 0) {
    refuse_place_of_missing_part(
        platform, PlacedPart::cache,
        fmt::format("{} has no cache, which Vela makes only for Dedicated_Sram", request.file));
  }
  InstallOptions options{
      .addresses = std::move(addresses), .layer_names = request.layer_names, .checks_memory = request.check};
  options.figures = requested_figures(request, platform);
  if (platform.memory_mode) options.summaries = read_summaries_beside(request.file);
  if (request.relocatable.max_instructions != 0) options.max_instructions = request.relocatable.max_instructions;
  if (!request.layer_names_file.empty()) {
    const Bytes file = read_file(request.layer_names_file, kMaxLayerNamesBytes);
    with_place(request.layer_names_file, [&] { options.layer_names.add_file(file); });
  }
  DebugDatabase database;
  if (!request.debug_database.empty()) {
    if (!platform.memory_mode) fail(Status::bad_input, "--debug-db is for networks that Vela compiled");
    const Bytes file = read_file(request.debug_database);
    database = with_place(request.debug_database, [&] { return read_debug_database(file); });
    options.debug_database = &database;
  }
  return with_place(request.file, [&] { return install(std::move(program), std::move(platform), options); });
}

}  // namespace npuemu
