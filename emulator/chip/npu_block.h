// The part of a chip that its NPU's family builds: the NPU, and the timing of all that lies behind its ports.
#pragma once

#include "emulator/chip/observer.h"
#include "emulator/platform/platform.h"
#include "memory/sockets.h"
#include "simulation/process.h"

namespace npuemu {

class CacheTags;
class DataCaches;

/// One way from the NPU to memory that belongs to someone else's simulation.
class HostMemoryLink {
 public:
  virtual ~HostMemoryLink() = default;

  /// Moves data, and returns how many bytes moved before the first error. It may wait, so only arithmetic calls it.
  virtual size_t transfer(tlm::tlm_command command, Address address, MutableByteView bytes) = 0;
  /// A new target for the bursts of one AXI port, which carry only time.
  virtual BlockingTarget& add_port() = 0;
};

/// What a block is built with. All of it outlives the block.
struct NpuWiring {
  const Platform& platform;
  Domain domain;
  AddressSpace& memory;
  ChipObserver& observer;
  /// To be called whenever an interrupt line or a register that software polls may have changed.
  std::function<void()> on_change;
  std::span<HostMemoryLink* const> host_links;  ///< Empty if the memories are the platform's own.
};

class NpuBlock : public sc_core::sc_module {
 public:
  /// A write if there is a value. Nothing if there is no such register. Neither takes time.
  virtual std::optional<uint32_t> access(uint32_t address, std::optional<uint32_t> value) = 0;
  /// Bit n is line n.
  virtual uint32_t interrupts() const = 0;
  virtual bool is_running() = 0;
  /// Why the last job ended early.
  virtual std::optional<Error> fault() const = 0;
  virtual void reset() = 0;
  /// The registers that say most about what it is doing, as lines for a person. Asking changes nothing.
  virtual std::vector<std::string> status() { return {}; }

  /// The security state of an NPU that has one of its own, which its accesses carry.
  virtual std::optional<bool> is_secure() { return std::nullopt; }
  /// A reset that leaves such an NPU Non-secure.
  virtual void reset_to_nonsecure() {}

  /// As firmware does through a timing adapter's registers.
  virtual void configure_port(Port /*port*/, const PortSettings& /*settings*/) {}
  virtual void reach_memory_through(DataCaches* /*caches*/) {}
  /// The platform's clock has changed.
  virtual void follow_clock() {}
  /// What a CPU that runs ahead has started must not begin before this time.
  virtual void hold_until(Cycle /*time*/) {}
  virtual CacheTags* cache_tags() { return nullptr; }
  virtual std::vector<CacheTags*> all_cache_tags() {
    return cache_tags() == nullptr ? std::vector<CacheTags*>() : std::vector{cache_tags()};
  }

 protected:
  explicit NpuBlock(const sc_core::sc_module_name& name) : sc_module(name) {}

  /// For an NPU whose registers are a TLM target.
  static std::optional<uint32_t> access_through(BlockingInitiator& socket, uint32_t offset,
                                                std::optional<uint32_t> value) {
    uint32_t word = value.value_or(0);
    tlm::tlm_generic_payload payload;
    payload.set_command(value ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
    payload.set_data_length(sizeof word);
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    return payload.is_response_error() ? std::nullopt : std::optional(word);
  }
};

}  // namespace npuemu
