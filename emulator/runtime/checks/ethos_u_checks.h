#pragma once

#include <deque>

#include "emulator/ethos_u/inspector.h"
#include "emulator/runtime/checks/diagnostics.h"

namespace npuemu {

/// Finds misaligned regions and missing waits in the commands that run, and shows their accesses to the shadow memory.
/// A wait is missing if the hardware's queues would let two conflicting commands overlap, however long each takes.
class EthosUChecks final : public ethos_u::Inspector {
 public:
  EthosUChecks(const ethos_u::NpuConfig& npu, Diagnostics& diagnostics) : npu_(npu), diagnostics_(diagnostics) {}

  void job_begins(const ethos_u::JobSetup& job) override;
  void executed(const ethos_u::Executed& command, const ethos_u::Footprint& footprint) override;

 private:
  struct Command {
    uint32_t offset;
    std::string_view kind;
    ethos_u::Footprint footprint;

    std::string name() const { return fmt::format("the {} at offset {:#x}", kind, offset); }
  };
  /// Each entry is a DMA, an operation, or a chain of operations.
  using Queue = std::deque<std::vector<Command>>;

  void check(const Command& command, const Queue& unfinished, FindingKind missing_wait);
  void check_alignment(const Command& command);
  void check_memory(const Command& command, ShadowMemory& shadow);
  Address base_of(int region) const;
  std::string name_of(int region, Address address) const;
  std::optional<Address> first_shared_byte(const ethos_u::Touch& one, const ethos_u::Touch& other) const;

  const ethos_u::NpuConfig& npu_;
  Diagnostics& diagnostics_;
  ethos_u::JobSetup job_;
  uint32_t regions_seen_ = 0;
  Queue kernels_;
  Queue transfers_;
  bool chain_is_open_ = false;
};

}  // namespace npuemu
