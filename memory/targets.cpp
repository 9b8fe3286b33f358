#include "memory/targets.h"

namespace npuemu {

void Memory::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  BurstTiming& burst = *payload.get_extension<BurstTiming>();
  burst.time = serve(burst.time, burst.beats, burst.write);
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
  burst.time = pass(burst.time, burst.beats, burst.write, [&](Cycle accepted, Cycle time) {
                 burst.accepted = accepted;
                 burst.time = time;
                 initiator.send(payload, delay);
                 return burst.time;
               }).done;
}

}  // namespace npuemu
