#pragma once

#include "emulator/neural_art/function/fabric.h"

namespace npuemu::neural_art {

/// Goes along with the arithmetic, outside the SystemC kernel. An Error that it throws is the epoch's fault.
class Inspector {
 public:
  virtual ~Inspector() = default;

  /// Before the NPU looks at memory for a blob, or for an epoch's data.
  virtual void blob_begins(Address /*address*/) {}
  virtual void epoch_begins() {}
  /// Memory holds its results. `place` is as for the Observer.
  virtual void epoch_computed(uint32_t place, const EpochWork& work) = 0;
};

}  // namespace npuemu::neural_art
