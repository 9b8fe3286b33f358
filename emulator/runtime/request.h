// From what a user asks for, on the command line or through a library, to an installed program.
#pragma once

#include <filesystem>

#include "emulator/chip/families.h"
#include "emulator/formats/shipped/search.h"
#include "emulator/runtime/installation.h"

namespace npuemu {

using Strings = std::vector<std::string>;
using Paths = std::vector<std::filesystem::path>;

/// Where a relocatable binary goes, as the user typed it.
struct RelocatableOptions {
  std::string mode;
  std::string address;
  std::string exec_ram;
  std::string external_ram;
  uint64_t max_instructions = 0;

  bool operator==(const RelocatableOptions&) const = default;
};

/// A text that is empty was not given.
struct Request {
  std::string file;  ///< Or what to call a model that is in memory.
  std::string method;
  Strings named_data;
  Strings weights;
  RelocatableOptions relocatable;
  std::string debug_database;
  std::string layer_names_file;
  LayerNames layer_names;

  PlatformChoice platform;
  std::string npu;  ///< By default the model's own.
  std::string figures;
  double rate_hz = -1;  ///< Inferences a second, in place of the figures' own; negative for none.
  bool untimed = false;
  bool check = false;
  bool cpu_only = false;  ///< The model is meant to have no NPU part.
  /// Only its structure or its time is wanted, so a Neural-ART network may lack its weights.
  bool needs_no_results = false;
};

/// Loads the model that the request names. `files_read` receives any further files that this led to.
Program load_requested(const Request& request, Paths* files_read = nullptr);
/// `file` is the contents of that model. If it holds several, the request's method names one.
Program load_requested(Request request, Bytes file);
/// The model has been found already.
Program load_requested(const Request& request, const shipped::Found& found, Paths* files_read = nullptr);

/// Whether a relocatable binary's weights are a file of their own, which is neither given nor beside it.
bool lacks_weights(const Request& request, const relocatable::Binary& binary);

/// For the NPU that the request names, or else for `npu`.
Platform requested_platform(const Request& request, std::string_view npu = {});

/// Null if the request names none.
std::shared_ptr<const Figures> requested_figures(const Request& request, const Platform& platform);

Installation install_requested(const Request& request, Program program, std::map<size_t, Address> addresses = {});

}  // namespace npuemu
