#pragma once

#include <array>

#include "emulator/formats/program.h"
#include "emulator/platform/settings.h"

namespace npuemu {

/// Where the NPU finds a buffer.
struct Location {
  Address address = 0;
  Port port = Port::sram;
  Buffer::Role role = Buffer::Role::host;
};

inline uint32_t pmu_register(const ethos_u::NpuConfig& npu, uint32_t offset) {
  return offset + (npu.is_u85() ? ethos_u::reg::kPmuOffset85 : 0);
}

/// Drives the NPU through its registers alone, in the order of Arm's core driver.
class EthosUDriver {
 public:
  /// Both must outlive the driver. Resets the NPU.
  EthosUDriver(Machine& machine, const Platform& platform);

  /// Fails if the job was compiled for another NPU or a newer architecture.
  void check(const EthosUJob& job);

  /// `locations` has an entry for each of the program's buffers. A fault resets the NPU and is thrown.
  void run(const EthosUJob& job, std::span<const Location> locations);

  /// The two halves of `run`, for a caller that lets time pass itself. `finish` waits if the NPU has not stopped.
  void start(const EthosUJob& job, std::span<const Location> locations);
  void finish();
  /// Clears the interrupt, and says whether the job is over. An IRQ command raises it too, and the NPU goes on.
  bool has_stopped();
  void reset();

 private:
  void write_address(uint32_t offset, Address address);
  void write_command(uint32_t bits);

  Machine& machine_;
  const Platform& platform_;
};

}  // namespace npuemu
