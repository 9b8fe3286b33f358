#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace npuemu {

/// NPU clock cycles since the machine was built.
using Cycle = uint64_t;

/// What a cycle was spent on: the unit at work, or what that unit waited for.
enum class Cause : uint8_t {
  mac,
  output_unit,  ///< Scaling, activation and elementwise arithmetic.
  weight_fetch,
  weight_decode,
  input,
  output,  ///< Writing results.
  dma_wait,
  block_dependency,
  command_fetch,
  contention,  ///< The part of the waits for memory that other masters caused.
};
inline constexpr std::array<std::string_view, 10> kCauseNames{
    "mac",    "output_unit", "weight_fetch",     "weight_decode", "input",
    "output", "dma_wait",    "block_dependency", "command_fetch", "contention"};

/// The parts of an NPU that work at the same time. Each works on one command at a time, in order.
enum class Engine : uint8_t { input_dma, weight_dma, weight_decoder, mac, output_unit, output_dma, copy_dma };
inline constexpr std::array<std::string_view, 7> kEngineNames{"input_dma",   "weight_dma", "weight_decoder", "mac",
                                                              "output_unit", "output_dma", "copy_dma"};

/// The NPU's two ways to memory: AXI0 and AXI1 on U55 and U65.
enum class Port : uint8_t { sram, ext };
inline constexpr std::array<std::string_view, 2> kPortNames{"sram", "ext"};

/// An array indexed by an enumeration.
template <typename Key, typename Value, size_t kSize>
struct EnumArray : std::array<Value, kSize> {
  using std::array<Value, kSize>::operator[];
  constexpr Value& operator[](Key key) { return (*this)[static_cast<size_t>(key)]; }
  constexpr const Value& operator[](Key key) const { return (*this)[static_cast<size_t>(key)]; }
};

/// The bytes that one memory, or the cache, gave and took.
struct Moved {
  uint64_t read = 0;
  uint64_t written = 0;
};

struct Flow {
  uint64_t bursts = 0;
  uint64_t beats = 0;       ///< Times the beat's size, the bytes that crossed the bus.
  uint64_t cache_hits = 0;  ///< In lines, like the next.
  uint64_t cache_misses = 0;
  /// What the bursts moved in each of the platform's memories and then its cache. Counted only if the run has figures.
  std::vector<Moved> moved;

  Flow& operator+=(const Flow& other) {
    bursts += other.bursts;
    beats += other.beats;
    cache_hits += other.cache_hits;
    cache_misses += other.cache_misses;
    if (moved.size() < other.moved.size()) moved.resize(other.moved.size());
    for (size_t memory = 0; memory < other.moved.size(); ++memory) {
      moved[memory].read += other.moved[memory].read;
      moved[memory].written += other.moved[memory].written;
    }
    return *this;
  }
};

struct Traffic {
  Flow read;
  Flow write;
};

struct BurstEvent {
  Port port;
  bool write;
  uint64_t address;
  int bytes;
  Cycle accepted;
  Cycle done;
};

struct Activity {
  Cycle start = 0;
  Cycle end = 0;   ///< Equal to `start` if the engine was not used.
  Cycle busy = 0;  ///< Cycles of work within that span; counted for the decoder, MAC and output units.
};

inline void note_activity(Activity& activity, Cycle start, Cycle end) {
  if (activity.start == activity.end) activity.start = start;
  activity.end = std::max(activity.end, end);
}

/// A stretch of a CPU's work. Only `cycles` is in the CPU's clock, and it is an estimate.
struct CpuWork {
  Cycle start = 0;
  Cycle end = 0;
  uint64_t cycles = 0;
  uint64_t instructions = 0;
};

/// What another master asked of its memory, and got, in so many of the NPU's cycles.
struct MasterTraffic {
  Cycle cycles = 0;
  double asked_bytes = 0;  ///< 0 if it takes as much as it can get.
  double moved_bytes = 0;

  bool operator==(const MasterTraffic&) const = default;
};

/// What one command cost. Commands overlap in time, so each cycle of a job is given to exactly one of them.
struct Cost {
  Cycle start = 0;
  Cycle end = 0;
  EnumArray<Cause, Cycle, kCauseNames.size()> cycles{};  ///< The command's share of the job, by cause.
  EnumArray<Engine, Activity, kEngineNames.size()> engines{};
  EnumArray<Port, Traffic, kPortNames.size()> traffic{};
  uint64_t padded_macs = 0;            ///< Multiplications on what only fills up micro-blocks.
  std::vector<MasterTraffic> masters;  ///< One for each of the platform's, or none.

  Cycle share() const {
    Cycle sum = 0;
    for (const Cycle part : cycles) sum += part;
    return sum;
  }
};

}  // namespace npuemu
