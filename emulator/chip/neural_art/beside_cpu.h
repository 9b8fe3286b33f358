// What a CPU that runs firmware must know of a Neural-ART's jobs, so that a race goes wrong and is found.
#pragma once

#include "emulator/chip/npu_block.h"
#include "emulator/neural_art/npu.h"

namespace npuemu::neural_art {

/// It does nothing where no CPU runs beside the NPU.
class BesideCpu final : public Inspector {
 public:
  BesideCpu(const NpuWiring& wiring, const Npu& npu)
      : memory_(wiring.memory), diagnostics_(wiring.observer.diagnostics), npu_(npu) {}

  void job_has_ended() { is_in_blob_ = false; }

 private:
  void blob_begins(Address address) override;
  void epoch_begins() override;
  void epoch_computed(uint32_t place, const EpochWork& work) override;

  /// Calls `visit(run, bytes)` for each memory that can be written between the pattern's lowest byte and its highest.
  template <typename Visit>
  void for_each_memory(const StreamPattern& pattern, Visit visit) const;
  void expect(const StreamWork& stream) const;

  const AddressSpace& memory_;
  Diagnostics& diagnostics_;
  const Npu& npu_;
  bool is_in_blob_ = false;
};

}  // namespace npuemu::neural_art
