// All that npuemu needs of a kind of NPU. docs/extending.md shows how to add one.
#pragma once

#include <memory>

#include "emulator/platform/keys.h"

namespace npuemu {

class NpuBlock;
struct NpuWiring;

/// Something that firmware can do on the chip as it is, and that a report tries out.
struct PlatformChange {
  std::string title;
  std::vector<std::pair<std::string, std::string>> keys;
};

class NpuFamily {
 public:
  virtual ~NpuFamily() = default;

  /// The names of its members.
  virtual std::vector<std::string_view> npus() const = 0;
  /// Describes the NPU, and gives the platform its defaults. An unknown name is an error.
  virtual void set_up(Platform& platform, std::string_view npu) const = 0;
  /// The NPU with all that lies behind its ports.
  virtual std::unique_ptr<NpuBlock> build(const NpuWiring& wiring) const = 0;

  /// Empty for none.
  virtual std::string_view default_preset(std::string_view /*npu*/) const { return {}; }
  /// Those that decide its timing, in the order in which profiles list them.
  virtual void add_keys(Platform& /*platform*/, Keys& keys) const { keys.add_cache_and_clock(); }
  /// After all keys are set. Fails if they contradict each other.
  virtual void settle(Platform& /*platform*/) const {}
  /// What the port can carry at best in one direction.
  virtual double peak_bytes_per_cycle(const Platform& platform, Port /*port*/) const { return platform.npu.beat_bytes; }
  /// The most that the NPU can ever move by the port. Masters share this rate in a memory that has none of its own.
  virtual double bus_bytes_per_cycle(const Platform& platform, Port /*port*/) const { return platform.npu.beat_bytes; }
  /// Why one of its own keys can change nothing on this platform; empty if it can.
  virtual std::string why_no_effect(const Platform& /*platform*/, std::string_view /*key*/) const { return {}; }
  virtual std::vector<PlatformChange> changes_to_try(const Platform& /*platform*/) const { return {}; }
};

}  // namespace npuemu
