#include "dma/axi_master.h"

#include <string>

namespace npuemu {
namespace {

template <typename Target>
Target* bound_to(BurstInitiator& socket) {
  return dynamic_cast<Target*>(socket.get_interface(0));
}

}  // namespace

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

void AxiMaster::end_of_elaboration() {
  for (Stripes& port : ports_) {
    for (auto& lane : port.lanes) {
      lane->adapter = bound_to<TimingAdapter>(lane->socket);
      if (lane->adapter != nullptr) lane->memory = bound_to<Memory>(lane->adapter->initiator);
      lane->port = bound_to<SharedPort>(lane->socket);
      if (lane->port != nullptr) lane->router = bound_to<Router>(lane->port->initiator);
    }
  }
}

BurstTimes AxiMaster::transact(Lane& lane, const Route& route, Address address, int beats, bool write, Cycle time) {
  PendingLimit& pending = lane.pending[route.counter][write];
  timing_.write = write;
  timing_.beats = beats;
  timing_.cacheable = route.cacheable;
  timing_.allocates = route.allocates;
  timing_.cache_hits = timing_.cache_misses = 0;
  timing_.accepted = timing_.time = std::max(time, pending.free_at());
  payload_.set_address(address);
  payload_.set_data_length(beats * shape_.beat_bytes);
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  sc_core::sc_time delay;
  lane.socket.send(payload_, delay);

  pending.add(timing_.time);
  if (on_burst) on_burst({route.port, write, address, beats * shape_.beat_bytes, timing_.accepted, timing_.time});
  return {timing_.accepted, timing_.time + shape_.round_trip_cycles, timing_.cache_hits, timing_.cache_misses};
}

BankPath AxiMaster::path_to_bank(const Route& route, Address address, bool write) {
  Lane& lane = ports_[route.port].lane_of(address);
  if (lane.router == nullptr || ports_[route.port].lanes.size() > 1 || on_burst || meter_) return {};
  const Router::Window* window = lane.router->window_of(address);
  if (window == nullptr || window->bank == nullptr) return {};
  return {.base = window->base,
          .size = window->size,
          .pending = &lane.pending[route.counter][write],
          .port = lane.port,
          .bank = &window->bank->timer(),
          .beat_bytes = static_cast<uint64_t>(shape_.beat_bytes),
          .round_trip_cycles = static_cast<Cycle>(shape_.round_trip_cycles)};
}

void AxiMaster::set_limits(int counter, int reads, int writes) {
  limits_[counter] = {reads, writes};
  for (Stripes& port : ports_) {
    for (auto& lane : port.lanes) lane->pending[counter] = {PendingLimit(reads), PendingLimit(writes)};
  }
}

}  // namespace npuemu
