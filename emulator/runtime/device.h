// Puts an installed program on a chip, and steps through it as a runtime does.
#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "emulator/monitor/monitor.h"
#include "emulator/runtime/installation.h"

namespace npuemu {

class CacheTags;

/// Runs an installed program. Variable tensors keep their values from one run to the next.
class Device {
 public:
  /// Fails at once if the program cannot be run whole.
  explicit Device(Installation installation);
  ~Device();

  const Program& program() const;
  const RunDescription& description() const;

  Monitor& monitor() const;
  /// Has the monitor's `live_memory` follow the inferences from now on.
  void watch_live_memory();

  /// The program as it is in memory now, with its inputs in place. Another device can run it with `begin` and
  /// `advance`.
  Installation snapshot() const;
  /// The same as it was before its first inference.
  Installation as_installed() const;
  /// Gives the variable tensors their first values again.
  void reset();
  /// What its caches hold as the next inference begins. A caller may replace that, to time it after other work.
  std::vector<CacheTags*> caches();

  /// The bytes are copied, and written to the tensor before each run. An input that was never set is zeros.
  /// One of dynamic shape has this shape from now on, or by default its largest.
  void set_input(size_t index, ByteView bytes, const std::vector<int64_t>& shape = {});

  /// One inference. Returns each layer's cost, which like the views below is valid until the next. After a fault, or a
  /// stop that was requested (Status::cancelled), the NPU is reset and can run again.
  const std::vector<LayerCost>& run(const std::stop_token& cancellation = {});

  /// The same a step at a time, on inputs that were written in place. `advance` returns the step that it has run, or
  /// null once the inference has ended.
  void begin();
  const Step* advance();

  /// Of the latest inference, whether it ended or failed.
  const std::vector<LayerCost>& costs() const;
  const std::vector<Finding>& findings() const;

  /// See Chip::reused_timings.
  uint64_t reused_timings() const;

  /// Fills memory as an application would.
  void write(const Slice& slice, ByteView bytes);
  /// Has a checked run treat these bytes as a further output.
  void expect_written(const Slice& slice, std::string name);

  ByteView input(size_t index) const;
  /// Fails if the program lacks its weights.
  ByteView output(size_t index) const;
  MutableByteView bytes(const Slice& slice) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace npuemu
