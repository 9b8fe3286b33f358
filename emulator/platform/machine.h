#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>

#include "cache/cache_settings.h"
#include "emulator/ethos_u/observer.h"
#include "emulator/ethos_u/timing/parameters.h"
#include "memory/address_space.h"
#include "memory/port_settings.h"
#include "support/error.h"

namespace npuemu {

namespace ethos_u {
class Inspector;
}

struct MachineSettings {
  const ethos_u::NpuConfig* npu = nullptr;
  uint64_t npu_clock_hz = 500'000'000;
  PortSettings sram;
  PortSettings ext;
  CacheSettings cache;  ///< Before each external port.
  ethos_u::TimingParameters timing;
  bool timed = true;
};

/// An NPU and its memories in a SystemC context of their own, seen as a driver sees them. Any number of machines
/// may exist, each used by one thread at a time.
class Machine {
 public:
  /// The observer, if there is one, must outlive the machine.
  Machine(const MachineSettings& settings, ethos_u::Observer* observer);
  ~Machine();

  AddressSpace& memory();
  /// It must outlive the machine's use.
  void add_inspector(ethos_u::Inspector& inspector);
  void watch_bursts(const std::function<void(const BurstEvent&)>& watcher);
  /// Once a stop is requested, simulating fails with Status::cancelled.
  void cancel_on(std::stop_token cancellation);

  uint32_t read_register(uint32_t offset);
  void write_register(uint32_t offset, uint32_t value);

  /// Simulates until the NPU raises its interrupt. If it never can, that is a guest fault.
  void run_until_interrupt();
  /// Until the interrupt is raised or so many cycles have passed; with no limit, until nothing is left to happen.
  void advance(std::optional<Cycle> cycles);
  /// Whatever the interrupt does.
  void pass(Cycle cycles);
  bool interrupt() const;
  /// As firmware does through the timing adapters' registers.
  void configure_port(Port port, const PortSettings& settings);

  /// Why STATUS shows a fault, with the command's offset. A reset clears it.
  std::optional<Error> fault() const;

  Cycle now() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace npuemu
