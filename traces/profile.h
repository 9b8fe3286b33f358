// A run's layers and what they cost, from which every table and file is made.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "traces/cost.h"
#include "traces/finding.h"

namespace npuemu {

struct CodeProfile;
struct Figures;

/// One resolved key of a platform.
struct Setting {
  std::string key;
  std::variant<uint64_t, std::string> value;
  std::string_view meaning;
  std::string origin;
};

/// One operator of the network: a CPU operator, or the NPU commands that carry one out.
struct Layer {
  enum class Unit : uint8_t { npu, cpu };

  std::string name;
  std::string kind;
  Unit unit = Unit::npu;
  bool reconstructed = false;            ///< Its bounds and name are inferred from the commands.
  std::string source_operator;           ///< As the compiler's debug database spells it.
  std::optional<uint32_t> source_index;  ///< Of that operator in the source network.
  std::vector<int64_t> output_shape;
  size_t step = 0;              ///< Of the program.
  uint32_t command_offset = 0;  ///< Of its first operation.
  std::vector<size_t> results;  ///< Tensors that are whole in memory when it ends, where that is known.
  bool runs_vary = false;       ///< It is in a loop or a branch, or runs in the first inference only.

  // Of a Neural-ART epoch. The compiler's figures are 0 where the files do not give them.
  std::optional<uint32_t> epoch;
  uint64_t source_macs = 0;
  uint64_t estimated_cycles = 0;
};

/// What a layer cost in one inference, or in several.
struct LayerCost {
  Cycle start = 0;
  Cycle end = 0;
  uint64_t runs = 0;  ///< Counted where they vary.
  uint64_t operations = 0;
  uint64_t transfers = 0;
  uint64_t macs = 0;
  uint64_t padded_macs = 0;
  uint64_t cpu_cycles = 0;  ///< In the CPU's clock; an estimate.
  uint64_t cpu_instructions = 0;
  EnumArray<Cause, Cycle, kCauseNames.size()> cycles{};
  EnumArray<Engine, Cycle, kEngineNames.size()> busy{};
  EnumArray<Port, Traffic, kPortNames.size()> traffic{};
  std::vector<MasterTraffic> masters;  ///< One for each of the run's, or none.

  LayerCost() = default;
  explicit LayerCost(const Cost& cost);
  explicit LayerCost(const CpuWork& work);

  LayerCost& operator+=(const LayerCost& other);
  Cycle share() const;
  /// The name of the cause whose lifting would save most; empty if there are no cycles.
  std::string_view bound() const;
};

/// How much of one memory a network takes.
struct MemoryUse {
  std::string name;
  uint64_t network_bytes = 0;
  uint64_t runtime_bytes = 0;  ///< An estimate of the runtime's own tables and buffers.
  uint64_t size_bytes = 0;     ///< 0 if it is not known.
};

/// A bus master other than the NPU.
struct MasterUse {
  std::string name;
  std::string memory;
  bool is_saturating = false;
};

/// What stays the same from one inference to the next.
struct RunDescription {
  std::string npu;
  int macs_per_cycle = 0;
  int beat_bytes = 0;
  uint64_t clock_hz = 0;
  uint64_t cpu_clock_hz = 0;         ///< 0 unless the CPU's work is timed.
  bool counts_instructions = false;  ///< The CPU's work is code that runs, and not an estimate from shapes.
  bool is_whole_inference = false;   ///< The layers are all that happens between a runtime's invoke and its return.
  bool timed = true;
  bool has_cache = false;
  EnumArray<Port, std::string_view, kPortNames.size()> counter_prefixes{};  ///< What the NPU calls its ports.
  std::string platform;
  std::vector<Setting> settings;
  std::string memory_mode;
  std::string memory_mode_reason;
  std::vector<std::string_view> other_memory_modes;  ///< That the network may have been compiled for instead.
  EnumArray<Port, uint64_t, kPortNames.size()> memory_used_bytes{};
  std::vector<MemoryUse> memories;
  std::vector<MasterUse> masters;
  std::string accuracy;  ///< How far the platform's times can be trusted.
  std::vector<Layer> layers;
  std::vector<Finding> findings;            ///< Those that are known before anything runs.
  std::shared_ptr<const CodeProfile> code;  ///< Null unless firmware's functions are followed.
  std::shared_ptr<const Figures> figures;   ///< Null unless the user gave some for energy, area or price.

  /// The share of the MAC units' capacity that went into results.
  double utilisation(const LayerCost& cost) const;
};

/// The time of one inference, in seconds. Its parts follow one another.
struct Latency {
  double npu = 0;
  double cpu_operators = 0;
  double overhead = 0;  ///< The CPU's work around the NPU's layers: the driver and the runtime.

  /// `costs` has one entry for each layer, which is the sum of so many inferences.
  Latency(const RunDescription& run, std::span<const LayerCost> costs, uint64_t inferences = 1);
  double total() const { return npu + cpu_operators + overhead; }
};

/// The costs of any number of inferences.
struct Profile {
  const RunDescription* run = nullptr;
  bool keeps_each_inference = false;
  uint64_t inferences = 0;
  std::vector<LayerCost> sums;               ///< For each layer.
  std::vector<std::vector<LayerCost>> each;  ///< For each inference, for each layer.

  std::vector<Finding> findings;  ///< Of the inferences, each only once.

  void add(const std::vector<LayerCost>& inference);
  LayerCost total() const;
  /// The mean.
  Latency latency() const { return {*run, sums, inferences}; }
};

}  // namespace npuemu
