#include "memory/targets.h"

#include <algorithm>

namespace npuemu {

void Memory::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  BurstTiming& burst = *payload.get_extension<BurstTiming>();
  Cycle& free_at = free_at_[burst.write];
  burst.time = free_at = std::max(free_at, burst.time) + burst.beats;
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

TimingAdapter::TimingAdapter(const sc_core::sc_module_name& name, const PortSettings& settings)
    : BlockingTarget(name),
      settings_(settings),
      gate_(settings),
      directions_{{{PendingLimit(settings.max_reads)}, {PendingLimit(settings.max_writes)}}} {}

void TimingAdapter::configure(const PortSettings& settings) {
  settings_ = settings;
  ++times_configured_;
  gate_ = AddressGate(settings);
  directions_ = {{{PendingLimit(settings.max_reads)}, {PendingLimit(settings.max_writes)}}};
}

void TimingAdapter::visit_state(StateVisitor& state) {
  state.setting(times_configured_);
  gate_.visit_state(state);
  for (Direction& direction : directions_) {
    direction.pending.visit_state(state);
    state.time(direction.address_free_at);
  }
}

void TimingAdapter::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  BurstTiming& burst = *payload.get_extension<BurstTiming>();
  Direction& direction = directions_[burst.write];

  const Cycle offered = std::max({burst.time, direction.address_free_at, direction.pending.free_at()});
  burst.accepted = gate_.pass(offered, burst.beats);
  direction.address_free_at = burst.accepted + 1;

  burst.time = burst.accepted + (burst.write ? 0 : settings_.read_latency_cycles);
  initiator.send(payload, delay);
  burst.time += burst.write ? settings_.write_latency_cycles : 0;
  direction.pending.add(burst.time);
}

}  // namespace npuemu
