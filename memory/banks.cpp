#include "memory/banks.h"

#include <algorithm>
#include <string>

namespace npuemu {

void Bank::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  BurstTiming& burst = *payload.get_extension<BurstTiming>();
  const Address address = payload.get_address() & -static_cast<Address>(payload.get_data_length() / burst.beats);
  burst.time = timer_.serve(burst.time, address, payload.get_data_length(), burst.write);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void SharedPort::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  BurstTiming& burst = *payload.get_extension<BurstTiming>();
  burst.accepted = burst.time = accept(burst.time, burst.beats, burst.write);
  initiator.send(payload, delay);
}

void Router::attach(Address base, uint64_t size, BurstInitiator::base_target_socket_type& to) {
  const std::string name = std::string(basename()) + "_to" + std::to_string(windows_.size());
  windows_.push_back({base, size, std::make_unique<BurstInitiator>(name.c_str())});
  windows_.back().socket->bind(to);
}

void Router::end_of_elaboration() {
  for (Window& window : windows_) window.bank = dynamic_cast<Bank*>(window.socket->get_interface(0));
}

const Router::Window* Router::window_of(Address address) {
  size_t& latest = latest_[(address >> 16) % latest_.size()];
  for (size_t tried = 0; tried < windows_.size(); ++tried) {
    const Window& window = windows_[latest];
    if (address - window.base < window.size) return &window;
    if (++latest == windows_.size()) latest = 0;
  }
  return nullptr;
}

void Router::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  if (const Window* window = window_of(payload.get_address())) return window->socket->send(payload, delay);
  payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

void BankLink::attach(Address base, uint64_t size, TimedMemory* bank) {
  if (bank == nullptr) return windows_.push_back({base, size});
  const std::string name = std::string(basename()) + "_to" + std::to_string(windows_.size());
  windows_.push_back({base, size, bank, std::make_unique<BurstInitiator>(name.c_str())});
  windows_.back().socket->bind(bank->target);
}

void BankLink::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  BurstTiming& burst = *payload.get_extension<BurstTiming>();
  const Window& window = *std::find_if(windows_.begin(), windows_.end() - 1,
                                       [&](const Window& one) { return payload.get_address() - one.base < one.size; });
  Cycle& free_at = free_at_[burst.write];
  if (window.bank == nullptr) {
    burst.time = free_at = std::max(free_at, burst.time) + burst.beats;
    return payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }
  const Cycle carried = std::max(free_at, burst.time + window.bank->latency(burst.write)) + burst.beats;
  window.socket->send(payload, delay);
  burst.time = free_at = std::max(burst.time, carried);
}

}  // namespace npuemu
