// An NPU and its memories as a driver sees them: registers, memory, interrupts and time. Every front end uses this.
#pragma once

#include <memory>
#include <stop_token>

#include "emulator/chip/observer.h"
#include "emulator/platform/platform.h"

namespace npuemu {

class CacheTags;
class DataCaches;
class HostMemoryLink;
struct Domain;

/// Someone else's SystemC simulation, for a chip that is to be a module of it.
struct ChipHost {
  const Domain& domain;
  std::function<void()> on_change;
  std::vector<HostMemoryLink*> links;
};

/// Any number may exist, each used by one thread at a time.
class Chip {
 public:
  /// The observer must outlive it. Without a host it has a SystemC context of its own. With one, it is the host that
  /// lets time pass and has the memory.
  Chip(Platform platform, ChipObserver& observer, const ChipHost* host = nullptr);
  ~Chip();

  /// With its ports as they are configured now.
  const Platform& platform() const;

  /// Lets the NPU reach the bytes, under their alias too. Those for which the platform has no memory are left out.
  void map(Address address, MutableByteView bytes, bool is_writable = true);
  void unmap(Address address);
  AddressSpace& memory();
  /// For a board whose caches hold bytes of their own. Null for none.
  void reach_memory_through(DataCaches* caches);

  /// A write if there is a value. Nothing if there is no such register.
  std::optional<uint32_t> access_register(uint32_t address, std::optional<uint32_t> value);
  /// For these two, a missing register is a guest fault.
  uint32_t read_register(uint32_t address);
  void write_register(uint32_t address, uint32_t value);

  /// Bit n is line n.
  uint32_t interrupts() const;
  bool is_running() const;
  /// Why the last job ended early. A reset clears it.
  std::optional<Error> fault() const;
  /// The NPU's chief registers, as lines for a person.
  std::vector<std::string> npu_status() const;
  void reset_npu();
  /// Nothing for an NPU that has no security state of its own.
  std::optional<bool> is_npu_secure() const;
  void reset_npu_to_nonsecure();
  void configure_port(Port port, const PortSettings& settings);
  /// Cycles go on being counted, and from now on stand for another time. Only Neural-ART's memories follow.
  void set_clocks(uint64_t cpu_hz, uint64_t npu_hz);
  /// Of a cache that software manages; null if there is none.
  CacheTags* cache_tags();
  /// Of every cache, whoever manages it.
  std::vector<CacheTags*> all_cache_tags();

  Cycle now() const;
  /// Until a line is high or so many cycles have passed; with no limit, until nothing is left to happen.
  void advance(std::optional<Cycle> cycles);
  /// Whatever the lines do.
  void pass(Cycle cycles);
  /// Lets time pass for a CPU that has run ahead. What it has told the NPU to do begins after that.
  void idle_until(Cycle time);
  /// Until `done`, or until nothing is left to happen; returns which. Throws the NPU's fault.
  bool run_until(const std::function<bool()>& done);

  /// After a long inference, what is periodic in the memories starts again, so that the next can reuse its timing.
  void begin_inference();
  /// How many jobs or epochs have taken the timing of an earlier one. None does while the observer wants bursts.
  uint64_t reused_timings() const;

  /// Once a stop is requested, letting time pass fails with Status::cancelled.
  void cancel_on(std::stop_token cancellation);
  void fail_if_cancelled() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace npuemu
