#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/runtime/request.h"

namespace npuemu::cli {

/// As the user typed them; an empty one was not given.
struct ImageOptions {
  std::string resize;
  std::string layout;
  std::string range;
  std::string mean;
  std::string deviation;
  std::string background;
  bool bgr = false;

  bool operator==(const ImageOptions&) const = default;
};

struct DatasetOptions {
  Strings files;
  bool is_sequence = false;
  uint64_t hop = 0;  ///< 0 is the length of a frame.
  std::string classes;
  double min_accuracy = -1;  ///< In percent; negative for none.
  std::string results;
  uint64_t jobs = 0;  ///< 0 is one for each core.

  bool operator==(const DatasetOptions&) const = default;
};

struct Stm32n6Options {
  std::string boot;
  std::string camera;
  uint64_t camera_frames = 15;
  std::string display;
  std::string microphone;

  bool operator==(const Stm32n6Options&) const = default;
};

struct Options : Request {
  enum class Command : uint8_t { run, exec, inspect, platforms, diff, firmware, workload };

  Command command = Command::run;
  std::string help;  ///< If this is not empty, printing it is all that was asked for.
  Strings places;
  Strings symbols;

  uint64_t repeat = 1;
  std::string profile;
  Strings traces;
  std::string trace_level = "commands";
  std::string report;
  uint64_t max_cycles = 0;
  double max_latency_ms = -1;  ///< Negative for none.
  bool details = false;
  bool quiet = false;

  Strings inputs;
  uint64_t seed = 0;
  ImageOptions image;
  DatasetOptions dataset;
  std::string output;
  std::string dump_layers;
  std::string labels;
  uint64_t top = 5;
  Strings expected;
  double tolerance = 0;

  Strings regions;
  Strings loads;
  Strings dumps;

  bool disassemble = false;
  std::string extract;
  Strings vela_flags;

  std::string board;
  std::string serial;
  Stm32n6Options stm32n6;
  std::string directory;
  Strings guest_arguments;
  double time_limit = 600;
  uint64_t cycle_limit = 0;
  uint64_t gdb_port = UINT64_MAX;  ///< That is no port.
  std::string coverage;

  std::string duration;

  std::string second_file;
  double threshold = -1;  ///< In percent, like the next; negative for none.
  double layer_threshold = -1;
};

/// An option's `count` numbers, separated by commas; one stands for all where `may_repeat`.
std::vector<double> parse_list(std::string_view option, std::string_view text, size_t count, bool may_repeat);

/// `arguments` leaves out the program's name.
Options parse_options(const Strings& arguments);

}  // namespace npuemu::cli
