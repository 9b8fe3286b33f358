#pragma once

#include <optional>

#include "simulation/state_visitor.h"

namespace npuemu {

/// The state of all that lies behind a chip's masters.
class SharedState {
 public:
  explicit SharedState(std::vector<StatefulPart*> parts) : parts_(std::move(parts)) {}

  /// Nothing if a part cannot show its state.
  std::optional<StateSnapshot> save(Cycle now);
  /// The snapshot's counts are added.
  void restore(StateSnapshot& snapshot, Cycle now);

  /// An adapter's pulse and a DRAM's refresh run freely, so each inference would meet them at another phase, and none
  /// could reuse another's timing. After an inference that was so long that the phase hardly counts, they start again.
  void begin_inference(Cycle now);

  /// How often whoever drives the chip has had the chance to change something.
  uint64_t disturbances = 0;
  /// Jobs and epochs whose timing was reused.
  uint64_t reuses = 0;

 private:
  StateVisitor visit(StateVisitor::Mode mode, Cycle now, StateSnapshot& snapshot);

  std::vector<StatefulPart*> parts_;
  Cycle inference_began_ = 0;
};

}  // namespace npuemu
