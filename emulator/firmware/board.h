#pragma once

#include <set>

#include "emulator/cpu/system/processor.h"
#include "emulator/firmware/job_log.h"
#include "emulator/firmware/memories.h"
#include "emulator/firmware/uart.h"
#include "emulator/runtime/checks/ethos_u_checks.h"

namespace npuemu::firmware {

inline constexpr size_t kUarts = 6;

/// A Corstone's processor, memories, NPU and devices. The processor and the NPU share one clock.
class Board final : private cpu::Bus {
 public:
  /// The log, if there is one, must outlive the board.
  Board(const BoardLayout& layout, Platform platform, bool checks_memory, JobLog* log);

  /// Brings the NPU up to the processor's time, if it has work, and passes its interrupt on.
  void catch_up();
  /// For the UARTs that interrupt when a byte comes.
  void poll_terminals();
  /// Lets time pass for a sleeping processor, until the cycle or the NPU's interrupt.
  void sleep_until(Cycle cycle);
  bool is_npu_running() const { return is_npu_running_; }
  bool listens_to_terminal() const { return std::ranges::any_of(uarts, &Uart::is_listening); }
  bool has_npu_faulted() const { return has_npu_faulted_; }
  uint64_t device_accesses() const { return device_accesses_; }
  CpuWork work_so_far() const;
  /// With the timing adapters as the firmware has left them.
  const Platform& platform() const { return platform_; }

  std::array<Uart, kUarts> uarts;
  std::function<void(const std::string&)> warn;
  Memories memories;
  cpu::Processor processor;
  Diagnostics diagnostics;
  Machine machine;

 private:
  cpu::Window window(uint32_t address) override;
  std::optional<uint32_t> read(uint32_t address, unsigned size) override;
  bool write(uint32_t address, unsigned size, uint32_t value) override;
  /// Null unless memory holds them. Only checked runs, and accesses that straddle two windows, come this way.
  uint8_t* watched_bytes(uint32_t address, unsigned size, bool writes);

  /// A read if there is no value. Nothing if the access is refused.
  std::optional<uint32_t> access_device(uint32_t address, unsigned size, std::optional<uint32_t> value);
  uint32_t access_npu(uint32_t offset, std::optional<uint32_t> value);
  uint32_t access_adapter(Port port, uint32_t offset, std::optional<uint32_t> value);
  uint32_t access_uart(size_t number, uint32_t offset, std::optional<uint32_t> value);
  uint32_t access_stored(uint32_t address, std::optional<uint32_t> value);
  void synchronise();
  void look_at_npu();
  void look_at_uart(size_t number);

  BoardLayout layout_;
  Platform platform_;
  JobLog* log_;
  EthosUChecks checks_;
  bool is_npu_running_ = false;
  bool has_npu_faulted_ = false;
  uint64_t device_accesses_ = 0;
  std::map<uint32_t, uint32_t> stored_;
  std::set<uint32_t> unknown_pages_;
};

}  // namespace npuemu::firmware
