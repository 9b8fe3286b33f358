// What a user's figures say of one chip, and the energy that follows from them. docs/energy.md has the model.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traces/profile.h"

namespace npuemu {

/// A sum, such as a price, with what it is made of.
struct Itemised {
  struct Part {
    std::string name;
    double amount = 0;
  };

  std::vector<Part> parts;
  std::vector<std::string> missing;  ///< What belongs in the sum, but has no figure.

  double sum() const;
  /// 0 if there is no such part.
  double amount_of(std::string_view name) const;
  /// The sum so far as it goes. Nothing, and not 0, if every part is missing.
  std::optional<double> counted() const { return parts.empty() ? total() : sum(); }
  /// Nothing if any part is missing.
  std::optional<double> total() const { return missing.empty() ? std::optional(sum()) : std::nullopt; }
};

/// A figures file, resolved for one chip by emulator/figures. What it does not give is absent, never 0.
struct Figures {
  std::string name;
  std::string calibration;  ///< How far they can be trusted. It goes with every result.
  std::string currency;
  bool has_energy = false;                                ///< False if the file has only areas and prices.
  std::vector<std::string> memories;                      ///< As Flow::moved lists them, so the last is kCache.
  std::map<std::string, double, std::less<>> picojoules;  ///< By the name of a part, such as "mac" or "sram.read_byte".
  std::optional<double> idle_watts;                       ///< Drawn whenever the chip is awake, on top of its work.
  std::optional<double> sleep_watts;
  std::optional<double> battery_joules;
  std::optional<double> rate_hz;  ///< Inferences a second.
  std::optional<Itemised> area_mm2;
  std::optional<Itemised> price;

  static constexpr std::string_view kCache = "cache";
  static constexpr std::string_view kReadByte = "read_byte", kWriteByte = "write_byte";
};

/// What a chip did in some stretch of time. The counts may be means.
struct Usage {
  struct Bytes {
    double read = 0;
    double written = 0;
  };

  double macs = 0;
  double padded_macs = 0;
  double npu_cycles = 0;  ///< From each job's start to its stop.
  double mac_array_cycles = 0;
  double output_unit_cycles = 0;
  double weight_decoder_cycles = 0;
  double cpu_cycles = 0;
  std::map<std::string, Bytes> memories;  ///< By name, with the cache's under Figures::kCache.
  double awake_seconds = 0;
  double asleep_seconds = 0;  ///< A chip that has no figure for sleep stays idle instead.

  void add(const Usage& other, double times = 1);
};

struct CountedPart {
  std::string_view name;
  double Usage::*count;
};
/// The parts of the energy besides the memories, idle and sleep, under their names in a figures file.
inline constexpr std::array<CountedPart, 7> kCountedParts{{{"mac", &Usage::macs},
                                                           {"padded_mac", &Usage::padded_macs},
                                                           {"npu_cycle", &Usage::npu_cycles},
                                                           {"mac_array_cycle", &Usage::mac_array_cycles},
                                                           {"output_unit_cycle", &Usage::output_unit_cycles},
                                                           {"weight_decoder_cycle", &Usage::weight_decoder_cycles},
                                                           {"cpu_cycle", &Usage::cpu_cycles}}};

/// The mean of a cost that sums so many inferences, with the chip awake for all of its time. The run must have figures,
/// since only then are the bytes of each memory counted.
Usage usage_of(const RunDescription& run, const LayerCost& cost, uint64_t inferences = 1);

/// In joules. A part that did no work is left out, and one that did but has no figure is `missing`.
Itemised energy_of(const Figures& figures, const Usage& usage);

/// Nothing without a battery, or if no power is drawn.
std::optional<double> battery_hours(const Figures& figures, double watts);

/// A chip that does the same work at a steady rate, and rests in between.
struct Duty {
  double rate_hz = 0;
  double busy_share = 0;  ///< Of the time. Above 1 the rate cannot be kept, and the rest is empty.
  std::optional<Itemised> watts;
  std::optional<double> battery_hours;
};
Duty duty_of(const Figures& figures, const Usage& once, double rate_hz);

/// Whether the run has figures for energy, and the times that it takes.
inline bool counts_energy(const RunDescription& run) { return run.timed && run.figures && run.figures->has_energy; }

}  // namespace npuemu
