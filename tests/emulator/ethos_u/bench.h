#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/chip/chip.h"
#include "emulator/chip/ethos_u/family.h"
#include "tests/emulator/ethos_u/streams.h"

namespace npuemu::ethos_u {

/// A chip whose region 0 and commands are on the external port, and whose region 1 is in SRAM.
class Bench : private ChipObserver {
 public:
  static constexpr size_t kRegionBytes = 1 << 18;

  /// Both memories answer at once.
  static Platform settings(std::string_view npu);

  explicit Bench(std::string_view npu) : Bench(settings(npu)) {}
  explicit Bench(const Platform& settings, bool is_metered = false);

  void start(const std::string& commands);
  /// Until the first interrupt; returns STATUS.
  uint32_t run(const std::string& commands);
  const std::vector<Finding>& findings() const { return diagnostics.findings(); }
  std::vector<Finding> take_findings() { return diagnostics.take(); }

  using ChipObserver::wants_bursts;

  Bytes ext = Bytes(kRegionBytes);
  Bytes sram = Bytes(kRegionBytes);
  Chip machine;
  std::vector<Cost> operations;
  std::vector<Cost> transfers;
  Cost job;

 private:
  ChipObserver& observer(bool is_metered) {
    wants_moved_bytes = is_metered;
    return *this;
  }
  void command_done(const FinishedCommand& command, const Cost& cost) override {
    (command.is_transfer ? transfers : operations).push_back(cost);
  }
  void rest_of_job(const Cost& rest) override { job = rest; }

  const NpuConfig& npu_;
  Bytes stream_;
};

}  // namespace npuemu::ethos_u
