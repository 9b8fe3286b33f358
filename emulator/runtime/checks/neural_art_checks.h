#pragma once

#include "emulator/neural_art/inspector.h"
#include "emulator/platform/stm32n6.h"
#include "emulator/runtime/checks/diagnostics.h"

namespace npuemu {

/// Shows the shadow memory what an STM32N6's stream engines and NPU cache do. It attaches itself if memory is checked.
class NeuralArtChecks final : public neural_art::Inspector {
 public:
  NeuralArtChecks(Stm32n6& chip, Diagnostics& diagnostics);

  /// On-chip memory has two addresses, and is shadowed under the secure one.
  static Run shadowed(Run run);

  void epoch_computed(uint32_t place, const neural_art::EpochWork& work) override;

 private:
  void check(uint32_t place, const neural_art::StreamWork& stream);

  Stm32n6& chip_;
  Diagnostics& diagnostics_;
};

}  // namespace npuemu
