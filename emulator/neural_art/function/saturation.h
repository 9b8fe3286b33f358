#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "emulator/neural_art/function/fabric.h"

namespace npuemu::neural_art {

/// Counts, by channel, the results that are wrong because a stage before the last one saturated.
class SaturationCount {
 public:
  void add(int channel, int32_t result) {
    Channel& count = channels_[channel];
    ++count.values;
    count.result = result;
  }

  /// Tells of the channel that is hit most often, if any is.
  void report(std::string_view stage, int64_t all_values, EpochWork& work) const {
    if (channels_.empty()) return;
    const auto& [channel, count] =
        *std::ranges::max_element(channels_, {}, [](const auto& entry) { return entry.second.values; });
    int64_t values = 0;
    for (const auto& entry : channels_) values += entry.second.values;
    work.findings.emplace_back(
        FindingKind::saturation,
        fmt::format(
            "{} is saturated for {} of {} values ({:.3g}%); {} are in that unit's channel {}, which sticks at {}",
            stage, values, all_values, 100.0 * static_cast<double>(values) / static_cast<double>(all_values),
            count.values, channel, count.result));
  }

 private:
  struct Channel {
    int64_t values = 0;
    int32_t result = 0;
  };

  std::map<int, Channel> channels_;
};

}  // namespace npuemu::neural_art
