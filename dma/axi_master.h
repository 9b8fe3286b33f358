#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <vector>

#include "dma/bank_path.h"
#include "dma/burst.h"
#include "dma/memory_meter.h"
#include "memory/pending_limit.h"
#include "memory/sockets.h"
#include "memory/targets.h"

namespace npuemu {

/// An NPU's AXI interface. It limits pending bursts, and stripes a Port's addresses over its sockets.
class AxiMaster : public sc_core::sc_module {
 public:
  struct Shape {
    std::array<int, 2> sockets;  ///< For each Port; a power of two.
    std::array<int, 2> stripe_bytes;
    int beat_bytes;
    int round_trip_cycles;  ///< Spent inside the NPU, on top of the memory's latency.
  };
  static constexpr int kCounters = 5;

  AxiMaster(const sc_core::sc_module_name& name, Clock clock, const Shape& shape);
  ~AxiMaster() override;

  tlm::tlm_initiator_socket<>& socket(Port port, int index) { return ports_[port].lanes[index]->socket; }

  /// The limits hold for each socket.
  void set_limits(int counter, int reads, int writes);
  using Limits = std::array<std::array<int, 2>, kCounters>;
  const Limits& limits() const { return limits_; }

  /// If set, it is told of each burst.
  std::function<void(const BurstEvent&)> on_burst;

  /// With one, channels count each memory's bytes.
  void set_meter(std::unique_ptr<MemoryMeter> meter) {
    meter_ = std::move(meter);
    timing_.cache_work = meter_ ? &meter_->cache : nullptr;
  }
  MemoryMeter* meter() const { return meter_.get(); }

  /// Offers a burst at `time`, which may lie ahead of the kernel's.
  [[gnu::always_inline]] BurstTimes send(const Route& route, Address address, int beats, bool write, Cycle time) {
    Lane& lane = ports_[route.port].lane_of(address);
    PendingLimit& pending = lane.pending[route.counter][write];
    if (lane.memory == nullptr || on_burst) return transact(lane, route, address, beats, write, time);

    const auto serve = [&](Cycle /*accepted*/, Cycle offered) { return lane.memory->serve(offered, beats, write); };
    const auto [accepted, done] = lane.adapter->pass(std::max(time, pending.free_at()), beats, write, serve);
    pending.add(done);
    return {accepted, done + shape_.round_trip_cycles, 0, 0};
  }

  /// It leads nowhere if the address is in no plain bank, or if single bursts are reported or metered.
  BankPath path_to_bank(const Route& route, Address address, bool write);

 private:
  struct Lane {
    explicit Lane(const char* name) : socket(name) {}

    BurstInitiator socket;
    // If these two are all that lies behind the socket, they are called directly. A transaction costs more than they
    // do.
    TimingAdapter* adapter = nullptr;
    Memory* memory = nullptr;
    // Or what lies behind it may begin with these two.
    SharedPort* port = nullptr;
    Router* router = nullptr;
    std::array<std::array<PendingLimit, 2>, kCounters> pending;  ///< Reads, writes.
  };

  struct Stripes {
    std::vector<std::unique_ptr<Lane>> lanes;
    int shift = 0;
    unsigned mask = 0;

    Lane& lane_of(Address address) const {
      if (mask == 0) return *lanes.front();
      // Folding the upper address bits in keeps a regular stride from landing on one socket.
      const Address stripe = address >> shift;
      return *lanes[(stripe ^ stripe >> 2 ^ stripe >> 4) & mask];
    }
  };

  void end_of_elaboration() override;
  BurstTimes transact(Lane& lane, const Route& route, Address address, int beats, bool write, Cycle time);

  Clock clock_;
  Shape shape_;
  Limits limits_{};
  EnumArray<Port, Stripes, kPortNames.size()> ports_;
  BurstTiming timing_;
  std::unique_ptr<MemoryMeter> meter_;
  tlm::tlm_generic_payload payload_;
};

}  // namespace npuemu
