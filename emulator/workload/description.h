// A workload as its file describes it. It is plain data; docs/workloads.md explains each member under its key.
#pragma once

#include <cmath>

#include "emulator/runtime/request.h"

namespace npuemu::workload {

/// In picoseconds.
using Time = int64_t;
inline constexpr double kTicksPerSecond = 1e12;
inline constexpr double kLongestSeconds = 30 * 86400.0;

/// Anything longer than the longest simulation never ends within it, so sums of a few times cannot overflow.
inline Time ticks_of(double seconds) { return std::llround(std::min(seconds, kLongestSeconds + 1) * kTicksPerSecond); }
inline double seconds_of(Time time) { return static_cast<double>(time) / kTicksPerSecond; }

/// By the name of a memory.
using BytesByMemory = std::map<std::string, uint64_t>;

/// Work of the CPU that is no part of a network.
struct Work {
  double cycles = 0;
  double seconds = 0;
  BytesByMemory read;
  BytesByMemory write;

  bool has_traffic() const { return !read.empty() || !write.empty(); }
};

/// So many releases in so many picoseconds, which keeps a rate such as 30 Hz from drifting.
struct Period {
  double ticks = 1;
  double releases = 1;

  Time after(uint64_t periods) const { return std::llround(static_cast<double>(periods) * ticks / releases); }
  double seconds() const { return ticks / releases / kTicksPerSecond; }
};

struct Hits {
  std::vector<uint64_t> pattern{1};
  double probability = 1;  ///< Of each hit of the pattern.

  double mean() const {
    double sum = 0;
    for (const uint64_t count : pattern) sum += static_cast<double>(count);
    return probability * sum / static_cast<double>(pattern.size());
  }
};

struct Task {
  std::string name;
  std::string place;  ///< In the file, for errors.
  size_t npu = 0;

  /// With its NPU's platform, and its own memory mode and places. Its file is empty if it has no network.
  Request network;
  Work before;  ///< For a task of the CPU alone, all its work.
  Work after;
  std::string arena;

  Period period;  ///< In a chain, that of the first task.
  Time offset = 0;
  std::optional<size_t> trigger;
  Hits hits;
  double releases_per_second = 0;  ///< The mean.
  Time deadline = 0;
  int64_t priority = 0;
  uint64_t queue = 0;

  bool has_network() const { return !network.file.empty(); }
};

/// A key of a platform, with its place in the file.
struct PlacedSetting {
  std::string key;
  std::string value;
  std::string place;
};

struct Stream {
  std::string name;
  std::string place;
  std::vector<PlacedSetting> settings;  ///< Of the platform's master that it becomes.
  uint64_t buffer_bytes = 0;
};

struct Npu {
  std::string name;
  std::string place;
  PlatformChoice platform;
  std::string npu;
  std::vector<PlacedSetting> settings;  ///< They are among the platform's overrides too.
  size_t cpu = 0;                       ///< The NPU whose CPU drives it.
};

enum class Scheduling : uint8_t { fixed_priority, earliest_deadline };
inline constexpr std::array<std::string_view, 2> kSchedulingNames{"fixed_priority", "earliest_deadline"};

/// A set of tasks is the bits of a word.
inline constexpr size_t kMaxTasks = 64;

struct Description {
  std::string file;  ///< For errors.
  std::string name;
  std::string description;
  std::vector<Npu> npus;  ///< The first is the platform's own.
  std::vector<Task> tasks;
  std::vector<Stream> streams;
  BytesByMemory reserve;
  bool moves_weights = false;
  std::string figures;
  Scheduling scheduling = Scheduling::fixed_priority;
  std::optional<Time> duration;
  uint32_t seed = 0;
  /// A sentence for each key that changes nothing. They are not errors, since a sweep may vary what switches them on.
  Strings idle_keys;

  /// Only the platforms can tell whether there is such a memory.
  struct MemoryName {
    std::string name;
    std::string place;
    bool is_written = false;
  };
  std::vector<MemoryName> memory_names;
};

}  // namespace npuemu::workload
