#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/platform/machine.h"
#include "tests/emulator/ethos_u/streams.h"

namespace npuemu::ethos_u {

/// A machine whose region 0 and commands are on the external port, and whose region 1 is in SRAM.
class Bench : private Observer {
 public:
  static constexpr size_t kRegionBytes = 1 << 18;

  /// Both memories answer at once.
  static MachineSettings settings(std::string_view npu);

  explicit Bench(std::string_view npu) : Bench(settings(npu)) {}
  explicit Bench(const MachineSettings& settings);

  void start(const std::string& commands);
  /// Until the first interrupt; returns STATUS.
  uint32_t run(const std::string& commands);

  Bytes ext = Bytes(kRegionBytes);
  Bytes sram = Bytes(kRegionBytes);
  Machine machine;
  std::vector<Cost> operations;
  std::vector<Cost> transfers;
  Cost job;

 private:
  void operation_done(const Operation& /*operation*/, const Cost& cost) override { operations.push_back(cost); }
  void transfer_done(const Transfer& /*transfer*/, const Cost& cost) override { transfers.push_back(cost); }
  void job_done(const Cost& rest) override { job = rest; }

  const NpuConfig& npu_;
  Bytes stream_;
};

}  // namespace npuemu::ethos_u
