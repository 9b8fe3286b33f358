#pragma once

#include <array>
#include <tlm>

#include "simulation/clock.h"
#include "simulation/state_visitor.h"

namespace npuemu {

/// What a cache made of one burst, in beats.
struct CacheWork {
  int served = 0;  ///< The burst's own, which so did not go to memory.
  int filled = 0;
  int dirtied = 0;  ///< Of lines that must now be written back, sooner or later.
};

/// Marks a transaction as one AXI burst that carries time but no data. It passes only between our own modules. Times
/// are cycles, and stand in for the annotated delay: converting at every hop would cost more than the model does.
struct BurstTiming : tlm::tlm_extension<BurstTiming> {
  const Clock* clock = nullptr;
  bool write = false;
  int beats = 0;
  bool cacheable = true;
  bool allocates = true;
  Cycle time = 0;      ///< When it is offered; on return, when its last beat or its response has come.
  Cycle accepted = 0;  ///< When its address was taken.
  int cache_hits = 0;  ///< A cache adds the lines that it looked up.
  int cache_misses = 0;
  CacheWork* cache_work = nullptr;  ///< If it is set, a cache adds to it.

  tlm_extension_base* clone() const override { return new BurstTiming(*this); }
  void copy_from(const tlm_extension_base& other) override { *this = static_cast<const BurstTiming&>(other); }
};

/// A TLM-2.0 target that only has blocking transport. Any number of initiators may be bound to it.
class BlockingTarget : public sc_core::sc_module, public tlm::tlm_fw_transport_if<>, public StatefulPart {
 public:
  tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 0> target{"target"};

  // Said again, so that a call need not go through the virtual base.
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override = 0;

 protected:
  explicit BlockingTarget(const sc_core::sc_module_name& name) : sc_module(name) { target.bind(*this); }

 private:
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& delay) override {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }
};

/// An initiator socket for blocking transport, which needs no backward path.
class BlockingInitiator : public tlm::tlm_initiator_socket<>, protected tlm::tlm_bw_transport_if<> {
 public:
  explicit BlockingInitiator(const char* name) : tlm::tlm_initiator_socket<>(name) {
    bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  }

 private:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}
};

/// Sends bursts to one of our own targets, or to any base-protocol memory that annotates its delay and never waits.
class BurstInitiator : public BlockingInitiator {
 public:
  using BlockingInitiator::BlockingInitiator;

  /// The payload must have a BurstTiming.
  void send(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    own_target_ != nullptr ? own_target_->b_transport(payload, delay) : send_to_memory(payload);
  }

 private:
  void end_of_elaboration() override;
  void send_to_memory(tlm::tlm_generic_payload& payload);

  BlockingTarget* own_target_ = nullptr;
  std::array<Cycle, 2> free_at_{};  ///< Read data, write data: a beat a cycle.
};

}  // namespace npuemu
