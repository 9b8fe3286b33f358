#pragma once

#include <algorithm>
#include <array>

#include "memory/address_gate.h"
#include "memory/pending_limit.h"
#include "memory/port_settings.h"
#include "memory/sockets.h"

namespace npuemu {

/// SRAM, flash or DRAM as one AXI port sees it: a beat a cycle in each direction. What tells them apart is the
/// TimingAdapter in front.
class Memory : public BlockingTarget {
 public:
  explicit Memory(const sc_core::sc_module_name& name) : BlockingTarget(name) {}

  /// When the last beat has moved.
  Cycle serve(Cycle offered, int beats, bool write) {
    return free_at_[write] = std::max(free_at_[write], offered) + beats;
  }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  void visit_state(StateVisitor& state) override { state.times(free_at_); }

  std::array<Cycle, 2> free_at_{};  ///< Read data, write data.
};

/// Adds latency, and limits pending bursts and bandwidth, like the adapters on Corstone's NPU ports.
class TimingAdapter : public BlockingTarget {
 public:
  TimingAdapter(const sc_core::sc_module_name& name, const PortSettings& settings);

  /// Bursts that are pending are forgotten.
  void configure(const PortSettings& settings);

  struct Passage {
    Cycle accepted;
    Cycle done;
  };

  /// Times one burst. `serve(accepted, time)` offers it to the memory at `time`, and returns when that has served it.
  template <typename Serve>
  [[gnu::always_inline]] Passage pass(Cycle offered, int beats, bool write, Serve serve) {
    Direction& direction = directions_[write];
    const Cycle accepted =
        gate_.pass(std::max(std::max(offered, direction.address_free_at), direction.pending.free_at()), beats);
    direction.address_free_at = accepted + 1;
    const Cycle served = serve(accepted, accepted + (write ? 0 : settings_.read_latency_cycles));
    const Cycle done = served + (write ? settings_.write_latency_cycles : 0);
    direction.pending.add(done);
    return {accepted, done};
  }

  BurstInitiator initiator{"initiator"};

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  void visit_state(StateVisitor& state) override;

  struct Direction {
    PendingLimit pending;
    Cycle address_free_at = 0;
  };

  PortSettings settings_;
  uint64_t times_configured_ = 0;
  AddressGate gate_;
  std::array<Direction, 2> directions_;  ///< Read, write.
};

}  // namespace npuemu
