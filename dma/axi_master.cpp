#include "dma/axi_master.h"

#include <string>

namespace npuemu {

AxiMaster::AxiMaster(const sc_core::sc_module_name& name, Clock clock, const Shape& shape)
    : sc_module(name), clock_(std::move(clock)), shape_(shape) {
  for (size_t port = 0; port < ports_.size(); ++port) {
    ports_[port].shift = std::countr_zero(static_cast<unsigned>(shape.stripe_bytes[port]));
    ports_[port].mask = shape.sockets[port] - 1;
    for (int index = 0; index < shape.sockets[port]; ++index) {
      ports_[port].lanes.push_back(
          std::make_unique<Lane>((std::string(kPortNames[port]) + std::to_string(index)).c_str()));
    }
  }
  timing_.clock = &clock_;
  payload_.set_command(tlm::TLM_IGNORE_COMMAND);
  payload_.set_extension(&timing_);
}

// The payload would free an extension that is still attached.
AxiMaster::~AxiMaster() { payload_.clear_extension(&timing_); }

void AxiMaster::set_limits(int counter, int reads, int writes) {
  limits_[counter] = {reads, writes};
  for (Stripes& port : ports_) {
    for (auto& lane : port.lanes) lane->pending[counter] = {PendingLimit(reads), PendingLimit(writes)};
  }
}

}  // namespace npuemu
