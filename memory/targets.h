#pragma once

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
