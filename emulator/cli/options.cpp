#include "emulator/cli/options.h"

#include <algorithm>
#include <boost/program_options.hpp>
#include <cmath>
#include <sstream>

#include "support/text.h"

namespace npuemu::cli {
namespace {

namespace po = boost::program_options;
using Command = Options::Command;

constexpr unsigned kHelpWidth = 110;
constexpr uint64_t kMaxRepeat = 1'000'000;

struct CommandText {
  std::string_view name;
  std::string_view operand;
  std::string_view summary;
};

constexpr std::array<CommandText, 7> kCommands{{
    {"run", "MODEL",
     "Run a network: Vela's .tflite or .npz, ExecuTorch's .pte, or a vendor's C file, folder or binary"},
    {"exec", "STREAM", "Run a driver payload, a bare command stream or a Neural-ART blob on memory that you fill"},
    {"inspect", "MODEL", "Show the tensors, memory, layers and commands of a network or a stream"},
    {"platforms", "[NAME|FILE]", "List the presets, or show every key of one platform"},
    {"diff", "BEFORE AFTER", "Compare two profiles by latency and layer, with the settings that differ"},
    {"firmware", "IMAGE", "Boot firmware on a Corstone, an STM32N6 or your own board; its command line follows --"},
    {"workload", "FILE", "Simulate several networks, streams and the CPU's work over time, against their deadlines"},
}};

std::string overview() {
  std::string text = "npuemu runs networks for Arm Ethos-U and ST Neural-ART NPUs and says where the cycles went.\n\n";
  for (const CommandText& command : kCommands) {
    text += fmt::format("  npuemu {:<22} {}\n", fmt::format("{} {}", command.name, command.operand), command.summary);
  }
  return text +
         "\nThe Python package's command adds 'verify', which finds the first wrong layer, 'sweep' and 'advise'.\n"
         "'npuemu COMMAND --help' lists a command's options, and 'npuemu --version' gives the version.\n\n"
         "Exit status: 0 done; 1 an expectation failed; 2 bad usage or an unreadable file; 3 the guest broke a\n"
         "hardware rule or hung; 4 not modelled; 5 a limit was reached.\n";
}

/// A group of options, each of which stores its value in a variable.
class Group {
 public:
  explicit Group(const char* title) : options_(title, kHelpWidth) {}

  Group& flag(const char* name, bool& target, const char* help) { return add(name, po::bool_switch(&target), help); }

  /// An empty value is most likely a shell variable that was never set, so it does not mean the default.
  template <typename Target>
  Group& text(const char* name, const char* value_name, Target& target, const char* help) {
    const auto check = [name](const Target& value) {
      if (is_blank(value))
        fail(Status::bad_input, "--{} is empty", std::string_view(name).substr(0, strcspn(name, ",")));
    };
    return add(name, po::value(&target)->value_name(value_name)->notifier(check), help);
  }

  Group& count(const char* name, uint64_t& target, uint64_t min, uint64_t max, const char* help) {
    const auto store = [=, &target](const std::string& text) {
      const auto value = parse_unsigned(text);
      if (!value || *value < min || *value > max) {
        fail(Status::bad_input, "--{} is '{}', but must be a whole number from {} to {}", name, text, min, max);
      }
      target = *value;
    };
    return add(name, po::value<std::string>()->value_name("N")->notifier(store), help);
  }

  /// The number may be followed by its `unit`.
  Group& amount(const char* name, double& target, const char* help, std::string_view unit = "") {
    const auto store = [=, &target](std::string_view text) {
      target = parse_real(text.substr(0, text.size() - (text.ends_with(unit) ? unit.size() : 0))).value_or(-1);
      if (target >= 0) return;
      fail(Status::bad_input, "--{} is '{}', but must be a number of at least 0{}", name, text,
           unit.empty() && text.ends_with('%') ? ", not a percentage" : "");
    };
    return add(name, po::value<std::string>()->value_name("X")->notifier(store), help);
  }

  /// Each becomes the setting of a key.
  Group& places(Strings& overrides) {
    const auto store = [&overrides](const Strings& places) {
      for (const std::string_view place : places) {
        const size_t equals = std::min(place.find('='), place.size());
        const std::string role = lower_case(trim(place.substr(0, equals)));
        const std::string_view memories = trim(place.substr(std::min(equals + 1, place.size())));
        if (std::ranges::count(kPlacedPartNames, role) == 0 || memories.empty()) {
          fail(Status::bad_input, "--place is '{}', but must be ROLE=MEMORY, where ROLE is constants, arena or cache",
               place);
        }
        overrides.push_back(fmt::format("place.{}={}", role, memories));
      }
    };
    return add("place", po::value<Strings>()->value_name("ROLE=MEMORY[+MEMORY]")->notifier(store),
               "where the constants, arena or cache lie; with +, running on into the next");
  }

  const po::options_description& options() const { return options_; }

 private:
  static bool is_blank(const std::string& value) { return value.empty(); }
  static bool is_blank(const Strings& values) { return std::ranges::count(values, "") != 0; }

  Group& add(const char* name, const po::value_semantic* value, const char* help) {
    options_.add_options()(name, value, help);
    return *this;
  }

  po::options_description options_;
};

Group tensor_options(Options& o) {
  return Group("Inputs and outputs")
      .text("input,i", "FILE", o.inputs, "the next input: raw bytes, .npy, PNG, JPEG, BMP or .wav")
      .count("seed", o.seed, 0, UINT32_MAX, "of the random inputs that are used without -i (0)")
      .text("output,o", "BASE", o.output, "write output N to BASE-N.bin; with BASE.npy, to BASE-N.npy")
      .text("dump-layers", "DIR", o.dump_layers, "save each layer's results there as .npy")
      .text("labels", "FILE", o.labels, "the names of a classifier's classes, one a line")
      .count("top", o.top, 0, UINT32_MAX, "how many classes to print (5)")
      .text("expect", "FILE", o.expected, "what the next output should be, raw or .npy; else exit with 1")
      .amount("tolerance", o.tolerance, "how far a value may be from the expected one, in stored units (0)");
}

Group dataset_options(DatasetOptions& o) {
  return Group("Data sets (-o and --expect then have a row for each sample)")
      .text("dataset", "FILE|DIR", o.files, "many samples: an .npz, or for each input an .npy or a folder")
      .flag("sequence", o.is_sequence, "keep the state from sample to sample; a .wav is cut into frames")
      .count("hop", o.hop, 1, UINT32_MAX, "samples of a .wav from one frame to the next (a frame's length)")
      .text("classes", "FILE", o.classes, "each sample's true class, if subfolders or the .npz do not say")
      .amount("min-accuracy", o.min_accuracy, "exit with 1 if under X percent get their class", "%")
      .text("results", "FILE.csv", o.results, "write a line for each sample")
      .count("jobs", o.jobs, 1, 1024, "how many samples run at once (one for each core)");
}

Group image_options(ImageOptions& o) {
  return Group("Images")
      .text("image-resize", "MODE", o.resize, "stretch (the default), crop, pad or none")
      .text("image-layout", "AXES", o.layout, "nhwc or nchw, where the input's shape leaves it open")
      .flag("image-bgr", o.bgr, "put blue first")
      .text("image-background", "R,G,B", o.background, "what lies under a transparent picture, from 0 to 255")
      .text("image-range", "LOW,HIGH", o.range, "the real values of black and white (the input's, or 0,1)")
      .text("image-mean", "R,G,B", o.mean, "subtract this next; one value or one for each channel")
      .text("image-std", "R,G,B", o.deviation, "then divide by this");
}

Group relocatable_options(RelocatableOptions& o) {
  return Group("Relocatable binaries")
      .text("load-mode", "MODE", o.mode, "xip runs the code in place, copy in RAM (xip, if the binary allows it)")
      .text("load-address", "ADDRESS", o.address, "where the file lies (0x71000000)")
      .text("exec-ram", "ADDRESS[:BYTES]", o.exec_ram, "the RAM for its data, and for a copy of its code")
      .text("ext-ram", "ADDRESS[:BYTES]", o.external_ram, "the RAM for its external pool (0x90000000)")
      .count("max-instructions", o.max_instructions, 1, UINT64_MAX, "that an inference may take (4,000,000,000)");
}

Group memory_options(Options& o) {
  return Group("Memory")
      .text("region", "N=ADDRESS:BYTES", o.regions, "make zeroed memory and point base pointer N at it")
      .text("load", "FILE@ADDRESS", o.loads, "copy a file there before the run")
      .text("dump", "ADDRESS:BYTES=FILE", o.dumps, "save memory after the run");
}

Group platform_options(Options& o) {
  Group group("Platform");
  if (o.command != Command::platforms) {
    group.text("platform", "NAME|FILE", o.platform.name_or_file, "a preset, a JSON file, a Vela .ini or an ST .mpool");
  }
  if (o.command != Command::run) group.text("npu", "NAME", o.npu, "such as ethos-u55-128, where no file says which");
  return group.text("system-config", "NAME", o.platform.system_config, "which system of a Vela .ini")
      .text("memory-mode", "MODE", o.platform.memory_mode, "Shared_Sram, Dedicated_Sram, Sram_Only, or the .ini's")
      .places(o.places)
      .text("set", "KEY=VALUE", o.platform.overrides, "change a key; 'npuemu platforms NAME' lists them");
}

Group figures_options(Options& o) {
  Group group("Energy, area and price");
  group.text("figures", "NAME|FILE", o.figures, "your figures for them, or an example: literature or stm32n6");
  if (o.command == Command::platforms) return group;
  return group.amount("rate", o.rate_hz, "inferences a second, for the mean power and the battery's life", "Hz");
}

Group firmware_options(Options& o) {
  return Group("Board")
      .text("board", "NAME|FILE", o.board, "like --platform; with both, the board for a platform that has none")
      .text("npu", "NAME", o.npu, "such as ethos-u65-256 (the platform's; else the board's default)")
      .text("platform", "NAME|FILE", o.platform.name_or_file, "the NPU, the board, and the timing adapters at reset")
      .text("system-config", "NAME", o.platform.system_config, "which system of a Vela .ini")
      .text("set", "KEY=VALUE", o.platform.overrides, "change a key; 'npuemu platforms NAME' lists them")
      .text("data", "FILE[@ADDRESS]", o.loads, "load another image: ELF, Intel HEX, or plain bytes at an address")
      .text("dump", "ADDRESS:BYTES=FILE", o.dumps, "save memory after the run")
      .text("serial", "[UART=]WHERE", o.serial, "the console: stdio (the default), pty, or a port of 127.0.0.1")
      .text("directory", "DIR", o.directory, "the folder whose files semihosting may use (none)")
      .amount("time-limit", o.time_limit, "exit with 5 after X of the host's seconds (600); 0 is no limit")
      .count("cycle-limit", o.cycle_limit, 1, UINT64_MAX, "the same in simulated cycles")
      .count("gdb", o.gdb_port, 0, UINT16_MAX, "wait at reset for GDB, on this port of 127.0.0.1; 0 takes a free one")
      .text("coverage", "FILE", o.coverage, "write how often each line and function ran, for lcov")
      .text("debug-db", "FILE", o.debug_database, "name layers from the XML of 'vela --enable-debug-db'");
}

Group stm32n6_options(Stm32n6Options& o) {
  return Group("STM32N6")
      .text("boot", "HOW", o.boot, "start as the rom, a debugger or a loader would (as suits the images)")
      .text("camera", "DIR|FILE", o.camera, "show the camera these pictures in turn, and then end the run")
      .count("camera-frames", o.camera_frames, 1, UINT32_MAX, "for how many of its frames each stays (15)")
      .text("display", "DIR", o.display, "save the display as PNG: for each picture, or else whenever it changes")
      .text("microphone", "FILE.wav", o.microphone, "what the microphones hear, before silence");
}

Group run_options(Options& o) {
  Group group("Running and reports");
  group.flag("untimed", o.untimed, "compute the results only, which is faster")
      .flag("check", o.check, "look for unwritten, constant and stale memory; exit with 1 on a finding");
  if (o.command != Command::firmware) {
    group.count("repeat", o.repeat, 1, kMaxRepeat, "run this many inferences (1)")
        .count("max-cycles", o.max_cycles, 1, UINT64_MAX, "exit with 1 if an inference takes more NPU cycles");
  }
  if (o.command == Command::run) {
    group.amount("max-latency", o.max_latency_ms, "exit with 1 if an inference takes more milliseconds", "ms");
  }
  return group.flag("details", o.details, "also print each layer's cycles by cause and bytes by memory")
      .text("profile", "FILE", o.profile, "write counters and layers as JSON")
      .text("report", "FILE.html", o.report, "write a page that shows why it is slow, and what would help")
      .text("trace", "FILE", o.traces, "write a .pftrace, .json, .vcd, .csv, .gz, .etdp or .nodes.json for a viewer")
      .text("trace-level", "LEVEL", o.trace_level, "layers, commands (the default) or bursts")
      .flag("quiet,q", o.quiet, "print only warnings and errors");
}

Group workload_options(Options& o) {
  return Group("Workload (--set also takes its file's keys, such as tasks.NAME.rate_hz)")
      .text("duration", "SECONDS", o.duration, "how long to simulate (until the schedule shows nothing new)")
      .text("figures", "NAME|FILE", o.figures, "your figures for energy, area and price")
      .text("vela-flags", "FLAGS", o.vela_flags, "for the Python package, which compiles source models")
      .text("json", "FILE", o.profile, "write the result as JSON")
      .text("report", "FILE.html", o.report, "write a page with the result and the schedule")
      .text("trace", "FILE", o.traces, "write the schedule as a .pftrace or .json for Perfetto")
      .flag("quiet,q", o.quiet, "print only warnings and errors");
}

po::options_description options_of(Options& o, bool& help) {
  Group general("General");
  general.flag("help,h", help, "show this help");
  if (o.command == Command::diff) {
    return general.amount("threshold", o.threshold, "exit with 1 if the latency grows by over X percent", "%")
        .amount("layer-threshold", o.layer_threshold, "the same for each layer's time", "%")
        .options();
  }
  if (o.command == Command::workload) {
    po::options_description all(kHelpWidth);
    return all.add(general.options()).add(platform_options(o).options()).add(workload_options(o).options());
  }
  if (o.command == Command::firmware) {
    po::options_description all(kHelpWidth);
    all.add(general.options()).add(firmware_options(o).options());
    return all.add(stm32n6_options(o.stm32n6).options()).add(run_options(o).options());
  }
  if (o.command == Command::platforms) {
    general.text("platform", "NAME|FILE", o.platform.name_or_file, "the platform, in place of the operand");
  } else {
    general.text("model,m", "FILE", o.file, "the file, in place of the operand");
    general.text("debug-db", "FILE", o.debug_database, "name layers from the XML of 'vela --enable-debug-db'");
    general.text("layer-names", "FILE", o.layer_names_file, "name layers from a JSON list of command offsets");
  }
  if (o.command == Command::run || o.command == Command::inspect) {
    general.text("method", "NAME", o.method, "which method of an ExecuTorch program (forward, or its only one)");
    general.text("named-data", "FILE", o.named_data, "a .ptd file that holds an ExecuTorch program's weights");
    general.text("weights", "FILE[@ADDRESS]", o.weights,
                 "a Neural-ART network's weights, if its folder leaves that open");
  }
  if (o.command == Command::exec || o.command == Command::inspect) {
    general.text("symbol", "NAME=VALUE", o.symbols, "relocate or patch a Neural-ART blob");
  }
  if (o.command == Command::run) {
    general.flag("cpu-only", o.cpu_only, "run a source model on the CPU, uncompiled");
    general.text("vela-flags", "FLAGS", o.vela_flags,
                 "for the Python package, which compiles a source model for --platform");
  }
  if (o.command == Command::inspect) {
    general.flag("disassemble", o.disassemble, "list every NPU command");
    general.text("extract", "FILE", o.extract,
                 "only write the model of a C file, package or image as a file of its own");
  }

  po::options_description all(kHelpWidth);
  all.add(general.options());
  if (o.command == Command::run) {
    all.add(tensor_options(o).options()).add(dataset_options(o.dataset).options());
    all.add(image_options(o.image).options());
  }
  if (o.command == Command::exec) all.add(memory_options(o).options());
  if (o.command == Command::run || o.command == Command::inspect) all.add(relocatable_options(o.relocatable).options());
  all.add(platform_options(o).options());
  if (o.command != Command::inspect) all.add(figures_options(o).options());
  if (o.command == Command::run || o.command == Command::exec) all.add(run_options(o).options());
  return all;
}

void parse_command(const CommandText& command, const Strings& arguments, Options& options) {
  bool help = false;
  const po::options_description visible = options_of(options, help);
  // An abbreviation that works today would break when an option is added.
  const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  const po::parsed_options parsed = po::command_line_parser(arguments).options(visible).style(style).run();
  po::variables_map values;
  po::store(parsed, values);
  po::notify(values);
  std::ranges::copy(options.places, std::back_inserter(options.platform.overrides));
  if (help) {
    std::ostringstream text;
    text << "Usage: npuemu " << command.name << ' ' << command.operand << " [OPTION]...\n"
         << command.summary << ".\n"
         << visible;
    options.help = text.str();
    return;
  }

  std::string& operand = options.command == Command::platforms ? options.platform.name_or_file : options.file;
  for (const std::string& word : po::collect_unrecognized(parsed.options, po::include_positional)) {
    std::string& next = !operand.empty() && options.command == Command::diff ? options.second_file : operand;
    if (!next.empty()) {
      throw po::error(fmt::format("'{}' is one operand too many{}", word,
                                  options.command == Command::run ? "; give inputs with -i" : ""));
    }
    next = word;
  }
  if (options.dataset.files.empty() && options.dataset != DatasetOptions{}) {
    throw po::error("--sequence, --hop, --classes, --min-accuracy, --results and --jobs need --dataset");
  }
  if (!options.vela_flags.empty()) {
    throw po::error(
        fmt::format("--vela-flags is for 'python -m npuemu {}' with a source model and --platform", command.name));
  }
  if (options.command == Command::diff && options.second_file.empty()) throw po::error("it takes two profiles");
  if (operand.empty() && options.command != Command::platforms) {
    throw po::error(fmt::format("the {} is missing", command.operand));
  }
}

}  // namespace

std::vector<double> parse_list(std::string_view option, std::string_view text, size_t count, bool may_repeat) {
  std::vector<double> values;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    values.push_back(parse_real(trim(text.substr(start, end - start))).value_or(NAN));
    start = end + 1;
  }
  if (may_repeat && values.size() == 1) values.resize(count, double{values[0]});
  if (values.size() != count || std::ranges::any_of(values, [](double value) { return std::isnan(value); })) {
    fail(Status::bad_input, "{} is '{}', but must be {} number(s), separated by commas", option, text, count);
  }
  return values;
}

Options parse_options(const Strings& arguments) {
  if (arguments.empty()) fail(Status::bad_input, "a command is missing; see 'npuemu --help'");
  const std::string& first = arguments[0];
  if (first == "--help" || first == "-h" || first == "help") return {.help = overview()};
  if (first == "--version") return {.help = "npuemu " NPUEMU_VERSION "\n"};

  const auto* const command = std::ranges::find(kCommands, first, &CommandText::name);
  if (first == "advise" || first == "verify" || first == "sweep" || first == "vela-config") {
    fail(Status::bad_input, "'{0}' is a command of the Python package; run 'python -m npuemu {0}'", first);
  }
  if (command == kCommands.end()) {
    fail(Status::bad_input, "unknown command '{}'; choose from run, exec, inspect, platforms, diff, firmware, workload",
         first);
  }
  Options options{.command = static_cast<Command>(command - kCommands.begin())};
  const auto end = options.command == Command::firmware ? std::ranges::find(arguments, "--") : arguments.end();
  if (end != arguments.end()) options.guest_arguments.assign(end + 1, arguments.end());
  try {
    parse_command(*command, Strings(arguments.begin() + 1, end), options);
  } catch (const po::error& error) {
    fail(Status::bad_input, "{}; see 'npuemu {} --help'", error.what(), command->name);
  }
  return options;
}

}  // namespace npuemu::cli
