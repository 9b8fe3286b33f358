#include "emulator/cli/firmware.h"

#include "emulator/cli/commands.h"
#include "emulator/cli/console.h"
#include "emulator/cli/firmware_insight.h"
#include "emulator/cli/interruption.h"
#include "emulator/cli/memory_options.h"
#include "emulator/cli/session.h"
#include "emulator/cli/stm32n6_bench.h"
#include "emulator/firmware/board_choice.h"
#include "emulator/firmware/unused_models.h"
#include "support/files.h"
#include "support/text.h"
#include "traces/profile_text.h"

namespace npuemu::cli {
namespace {

struct LoadedFile {
  std::string name;
  Address address;
  ByteView bytes;  ///< In the board's memory.
};

std::pair<ByteView, OutputFile*> plan_memory_dump(const std::string& option, const BoardMemories& memories,
                                                  OutputFiles& files) {
  const auto [text, name] = split(option, option.find('='), "ADDRESS:BYTES=FILE");
  const Span span = parse_span(text);
  return {memories.bytes_at(span.address, span.size), &files.add(std::string(name))};
}

std::optional<DebugDatabase> database_of(const Options& options) {
  if (options.debug_database.empty()) return std::nullopt;
  const Bytes file = read_file(options.debug_database);
  return with_place(options.debug_database, [&] { return read_debug_database(file); });
}

/// From the option --serial.
void choose_console(const std::string& text, FirmwareSetup& setup) {
  const size_t equals = text.find('=');
  if (equals != std::string::npos) setup.console = text.substr(0, equals);
  const std::string where = text.substr(equals + 1);
  firmware::UartSetup& uart = setup.uarts[0] = {};
  if (text.empty() || where == "stdio") {
    uart = {.output = "-", .input = "-", .stops_on_eot = true};
  } else if (where == "pty") {
    uart.on_pseudo_terminal = [](const std::string& name) { log_warning("the serial port is " + name); };
  } else if (const uint64_t port = parse_unsigned(where).value_or(0); port != 0 && port <= UINT16_MAX) {
    uart = {.port = static_cast<uint16_t>(port), .is_raw = true, .needs_socket = true};
    uart.on_listening = [](uint16_t taken) {
      log_warning(fmt::format("the serial port is socket://127.0.0.1:{}", taken));
    };
  } else {
    fail(Status::bad_input, "--serial is '{}', but must be stdio, pty or a port's number, after UART= or alone", text);
  }
}

/// One run of firmware, with all that it writes.
class Boot {
 public:
  Boot(const Options& options, const FirmwareSetup& setup, const Platform& platform, firmware::Images& images)
      : options_(options),
        database_(database_of(options)),
        monitor_(platform, options.check),
        chip_(platform, monitor_),
        board_(chip_, monitor_.diagnostics),
        system_(with_place(options.file, [&] { return firmware::System(board_, images, with_console(setup.host)); })),
        files_(options),
        insight_(options, images.code, board_, chip_, monitor_, files_),
        reports_(options, monitor_, files_) {
    board_.warn = monitor_.warn = setup.host.warn;
    board_.on_job_start = [this] {
      unused_files_.clear();
      if (stm32n6_) stm32n6_->job_starts();
      monitor_.add_cpu_layer(board_.take_cpu_work());
    };
    if (options.details || options.check || !options.profile.empty() || !options.report.empty() ||
        !options.traces.empty()) {
      monitor_.follow_jobs(database_ ? &*database_ : nullptr);
    }
    Strings inputs = setup.further_inputs;
    inputs.push_back(options.debug_database);
    for (const firmware::ImageSource& image : setup.images) inputs.push_back(image.file);
    for (const std::string& input : inputs) files_.protect(input);
    if (platform.npu.routes_by_address) {
      stm32n6_.emplace(options, platform, images, Stm32n6Bench::Parts{board_, chip_, system_, monitor_, files_});
    }
    load(images);
    for (const std::string& option : options.dumps) {
      with_place("--dump " + option, [&] { dumps_.push_back(plan_memory_dump(option, board_.memories, files_)); });
    }
    connect_consoles(setup, inputs);
    board_.obeys_guards = setup.obeys_guards;
    board_.first_pc = setup.start;
  }

  FirmwareEnd run(const FirmwareSetup& setup) {
    int status = 0;
    try {
      status = system_.run(setup.limits, insight_.announce_debugger());
    } catch (const Error& error) {
      end_early(error, setup.prints_statistics);
      throw error.at(options_.file);
    }
    note_findings(std::nullopt);
    save();
    if (setup.fails_on_npu_fault) insight_.print_post_mortem_of_npu();
    insight_.tell_debugger_of_exit(status);
    return {status, system_.has_used_all_cycles(), board_.processor.now(), board_.processor.core.instructions()};
  }

  void summarise() const {
    const Profile& profile = reports_.profile();
    if (options_.details) {
      print(fmt::format("\n{}\nCycles by cause\n{}\nTraffic\n{}", layer_table(profile), stall_table(profile),
                        traffic_table(profile)));
    }
    insight_.print_costliest_functions();
    log_info(fmt::format("{}: {} instructions; {} cycles, of which the CPU's are an estimate",
                         describe_setup(*profile.run), with_commas(board_.processor.core.instructions()),
                         with_commas(board_.processor.now())));
    const std::string files = reports_.announcement();
    for (const std::string_view line : lines_of(files)) {
      if (!line.empty()) log_info(line);
    }
  }

  size_t findings() const { return reports_.profile().findings.size(); }

  bool has_npu_faulted() const { return board_.has_npu_faulted(); }

 private:
  firmware::HostAccess with_console(firmware::HostAccess host) {
    host.print = [this](std::string_view text) { consoles_.print(text); };
    return host;
  }

  /// Leaves only the symbols.
  void load(firmware::Images& images) {
    load_images(images, board_.memories);
    for (const auto& [source, segments] : std::exchange(images.files, {})) {
      if (!source.address || stm32n6_) continue;
      unused_files_.push_back(
          {source.file, *source.address, board_.memories.bytes_at(*source.address, segments[0].bytes.size())});
    }
  }

  void connect_consoles(const FirmwareSetup& setup, const Strings& inputs) {
    const size_t uarts = board_.terminals.size();
    const Terminal* console = setup.console.empty() ? nullptr : &board_.host().terminal(setup.console);
    if (board_.terminals.size() != uarts)
      fail(Status::bad_input, "--serial: the board has no UART named '{}'", setup.console);
    for (size_t n = 0; n < uarts; ++n) {
      const size_t role = &board_.terminals[n] == console ? 0 : console ? std::max<size_t>(n, 1) : n;
      consoles_.connect(board_.terminals[n], setup.uarts[std::min(role, setup.uarts.size() - 1)], inputs,
                        [this](int status) { system_.stop(status); });
    }
    board_.processor.control.itm.print = [this](char byte) { consoles_.print({&byte, 1}); };
    system_.now_and_then = [this, is_interrupted = setup.is_interrupted] {
      consoles_.flush();
      if (is_interrupted && is_interrupted()) system_.stop(0);
    };
  }

  // Much firmware never ends, so a limit is how its run does. After a fault the files show what led to it.
  void end_early(const Error& error, bool prints_statistics) {
    const Status status = error.status() == Status::timed_out ? Status::limit_reached : error.status();
    if (error.status() != Status::bad_input && error.status() != Status::limit_reached) insight_.print_post_mortem();
    note_findings(status == Status::guest_fault ? std::optional(error) : std::nullopt);
    if (status == Status::guest_fault || status == Status::limit_reached || status == Status::not_modelled) {
      save();
      if (prints_statistics) summarise();
    }
    insight_.tell_debugger_of_exit(static_cast<int>(status));
  }

  void save() {
    consoles_.close();
    if (stm32n6_) stm32n6_->save();
    board_.settle_caches();
    for (const auto& [bytes, file] : dumps_) file->write(bytes);
    reports_.write(extras_of(chip_.platform()));
    files_.commit();
  }

  void note_findings(const std::optional<Error>& fault) {
    board_.races.settle(false);
    if (stm32n6_) stm32n6_->note_findings();
    for (const auto& [name, address, bytes] : unused_files_) {
      for (const auto& [kind, reason] : firmware::reasons_for_refusal(bytes, address, chip_.platform())) {
        monitor_.diagnostics.add(0, kind,
                                 fmt::format("the firmware started no job, and may have refused {}: {}", name, reason));
      }
    }
    for (const Finding& finding : monitor_.diagnostics.findings()) log_warning(finding.text());
    if (fault) monitor_.diagnostics.add_fault(*fault);
    monitor_.update_settings(chip_.platform());
    monitor_.add_cpu_layer(board_.take_cpu_work());
    insight_.finish();
    monitor_.end_inference();
  }

  const Options& options_;
  firmware::Consoles consoles_;
  std::optional<DebugDatabase> database_;
  Monitor monitor_;
  Chip chip_;
  Board board_;
  firmware::System system_;
  OutputFiles files_;
  FirmwareInsight insight_;
  ReportFiles reports_;
  std::optional<Stm32n6Bench> stm32n6_;
  std::vector<std::pair<ByteView, OutputFile*>> dumps_;
  std::vector<LoadedFile> unused_files_;  ///< Those of --data, until a job starts.
};

}  // namespace

firmware::ImageSource parse_image(const std::string& text) {
  const size_t at = text.rfind('@');
  if (std::error_code ignored; at == std::string::npos || std::filesystem::exists(text, ignored)) return {text};
  return with_place(text, [&] {
    const auto [file, address] = split(text, at, "FILE or FILE@ADDRESS");
    return firmware::ImageSource{std::string(file), parse_number(address)};
  });
}

FirmwareEnd boot(const Options& options, FirmwareSetup setup) {
  firmware::Images images = firmware::read_images(setup.images);
  Platform platform = firmware::choose_board(options.platform, options.board, options.npu);
  platform.timed = !options.untimed;
  if (platform.npu.routes_by_address) {
    // Its serial port carries binary messages.
    setup.uarts[0].stops_on_eot = false;
    setup.uarts[0].serves_protocols = true;
  } else if (options.stm32n6 != Stm32n6Options{}) {
    fail(Status::bad_input, "--boot, --camera, --display and --microphone are for an STM32N6, not {}", platform.name);
  }
  setup.host.warn = log_warning;
  Boot running(options, setup, platform, images);
  const FirmwareEnd end = running.run(setup);
  if (setup.prints_statistics) running.summarise();
  if (setup.fails_on_npu_fault && running.has_npu_faulted()) {
    fail(Status::guest_fault, "{}: the NPU faulted in one of its jobs", options.file);
  }
  if (const size_t count = running.findings(); options.check && count != 0) {
    fail(Status::expectation_failed, "{}: --check has {} finding{}", options.file, count, count == 1 ? "" : "s");
  }
  return end;
}

void run_firmware(const Options& options) {
  FirmwareSetup setup;
  setup.images = {parse_image(options.file)};
  std::ranges::transform(options.loads, std::back_inserter(setup.images), parse_image);
  setup.uarts.fill({.output = "-"});
  choose_console(lower_case(options.serial), setup);
  setup.fails_on_npu_fault = true;
  setup.limits = {options.time_limit, options.cycle_limit};
  setup.host.directory = options.directory;
  setup.host.command_line = std::filesystem::path(setup.images[0].file).filename();
  for (const std::string& argument : options.guest_arguments) {
    const bool has_space = argument.empty() || argument.find(' ') != std::string::npos;
    setup.host.command_line += has_space ? " \"" + argument + '"' : ' ' + argument;
  }
  std::optional<Interruption> interruption;
  if (options.time_limit == 0) {
    interruption.emplace();
    setup.is_interrupted = Interruption::has_come;
  }
  if (const int status = boot(options, std::move(setup)).status; status != 0) {
    fail(Status::expectation_failed, "{}: the firmware exited with status {}", options.file, status);
  }
}

}  // namespace npuemu::cli
