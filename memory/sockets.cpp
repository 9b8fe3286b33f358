#include "memory/sockets.h"

#include <algorithm>
#include <vector>

namespace npuemu {

void BurstInitiator::end_of_elaboration() { own_target_ = dynamic_cast<BlockingTarget*>(get_interface(0)); }

// A read's data is dropped, and a write puts back what is there. No time passes between, so the memory never changes.
void BurstInitiator::send_to_memory(tlm::tlm_generic_payload& payload) {
  BurstTiming& burst = *payload.get_extension<BurstTiming>();
  std::vector<uint8_t> bytes(payload.get_data_length());
  tlm::tlm_generic_payload plain;
  const auto describe = [&](tlm::tlm_command command) -> tlm::tlm_generic_payload& {
    plain.set_command(command);
    plain.set_address(payload.get_address() & -(uint64_t{bytes.size()} / burst.beats));
    plain.set_data_ptr(bytes.data());
    plain.set_data_length(bytes.size());
    plain.set_streaming_width(bytes.size());
    plain.set_dmi_allowed(false);
    plain.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    return plain;
  };
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  const sc_core::sc_time ahead = std::max(burst.clock->duration(burst.time), now) - now;
  sc_core::sc_time delay;
  const auto transport = [&](tlm::tlm_command command) {
    delay = ahead;
    (*this)->b_transport(describe(command), delay);
    return plain.is_response_ok();
  };

  const bool has_bytes = (burst.write && (*this)->transport_dbg(describe(tlm::TLM_READ_COMMAND)) == bytes.size()) ||
                         transport(tlm::TLM_READ_COMMAND);
  if (has_bytes && (!burst.write || transport(tlm::TLM_WRITE_COMMAND))) {
    Cycle& free_at = free_at_[burst.write];
    const Cycle latency = burst.clock->cycles(std::max(delay, ahead) - ahead);
    burst.time = free_at = std::max(free_at, burst.time + latency) + burst.beats;
  }
  payload.set_response_status(plain.get_response_status());
}

}  // namespace npuemu
