#include "emulator/api/tlm/host_link.h"

namespace npuemu::host_tlm {
namespace {

constexpr int kDataBurstBytes = 64;

void fill(tlm::tlm_generic_payload& payload, tlm::tlm_command command, Address address, MutableByteView bytes) {
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(bytes.data());
  payload.set_data_length(bytes.size());
  payload.set_streaming_width(bytes.size());
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

/// Hands the bursts of one AXI port to a link.
class HostPort : public BlockingTarget {
 public:
  HostPort(const sc_core::sc_module_name& name, HostLink& link) : BlockingTarget(name), link_(link) {}

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) override {
    BurstTiming& burst = *payload.get_extension<BurstTiming>();
    const unsigned bytes = payload.get_data_length();
    const Run words{payload.get_address() & -static_cast<Address>(bytes / burst.beats), bytes};
    Cycle& free_at = free_at_[burst.write];
    burst.time = free_at = std::max(free_at, link_.offer(words, burst.write, burst.time)) + burst.beats;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  HostLink& link_;
  std::array<Cycle, 2> free_at_{};  ///< Read data, write data: a beat a cycle.
};

}  // namespace

HostLink::HostLink(const sc_core::sc_module_name& name, tlm::tlm_initiator_socket<>& socket, const Clock& clock,
                   bool sends_bursts)
    : sc_module(name), socket_(socket), clock_(clock), sends_bursts_(sends_bursts) {
  socket.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  using SC_CURRENT_USER_MODULE [[maybe_unused]] = HostLink;  // SystemC 2 needs it
  SC_THREAD(send_bursts);
}

std::optional<MutableByteView> HostLink::direct_bytes(tlm::tlm_command command, Address address,
                                                      MutableByteView bytes) {
  tlm::tlm_generic_payload payload;
  fill(payload, command, address, bytes);
  tlm::tlm_dmi dmi;
  if (!socket_->get_direct_mem_ptr(payload, dmi)) return std::nullopt;
  if (!(payload.is_write() ? dmi.is_write_allowed() : dmi.is_read_allowed())) return MutableByteView{};
  if (address < dmi.get_start_address() || address > dmi.get_end_address()) return MutableByteView{};
  return MutableByteView(dmi.get_dmi_ptr() + (address - dmi.get_start_address()),
                         std::min<Address>(bytes.size() - 1, dmi.get_end_address() - address) + 1);
}

size_t HostLink::transfer_directly(tlm::tlm_command command, Address address, MutableByteView bytes) {
  const bool writes = command == tlm::TLM_WRITE_COMMAND;
  // The first result takes the socket, so that the first write burst has a cost to go by.
  if (writes && sends_bursts_ && !results_timed_at_) return 0;
  if (const std::optional<MutableByteView> there = direct_bytes(command, address, bytes)) {
    std::copy_n(writes ? bytes.data() : there->data(), there->size(), writes ? there->data() : bytes.data());
    return there->size();
  }
  // Debug transport would write even to a ROM.
  if (writes) return 0;
  tlm::tlm_generic_payload payload;
  fill(payload, command, address, bytes);
  return std::min<size_t>(socket_->transport_dbg(payload), bytes.size());
}

// Results come all at once, so later ones queue behind the first, which alone shows the latency. What a target waited
// has passed already, and is not counted again.
void HostLink::time_write(const sc_core::sc_time& delay) {
  if (std::exchange(results_timed_at_, sc_core::sc_time_stamp()) != sc_core::sc_time_stamp()) {
    measured_[1] = {0, clock_.cycles(delay)};
  }
}

size_t HostLink::transfer(tlm::tlm_command command, Address address, MutableByteView bytes) {
  size_t done = 0;
  int largest = kDataBurstBytes;
  while (done < bytes.size()) {
    if (const size_t count = transfer_directly(command, address + done, bytes.subspan(done)); count != 0) {
      done += count;
      continue;
    }
    const Run burst = Run{address + done, static_cast<int64_t>(bytes.size() - done)}.take_burst(largest);
    tlm::tlm_generic_payload payload;
    fill(payload, command, burst.address, bytes.subspan(done, burst.bytes));
    sc_core::sc_time delay;
    socket_->b_transport(payload, delay);
    if (payload.is_response_ok()) {
      done += burst.bytes;
      if (command == tlm::TLM_WRITE_COMMAND) time_write(delay);
    } else if ((largest /= 2) == 0) {  // a memory may end within a burst
      break;
    }
  }
  return done;
}

Cycle HostLink::offer(Run burst, bool write, Cycle time) {
  if (!sends_bursts_) return time;
  due_.push_back({burst, write, time});
  offered_.notify(sc_core::SC_ZERO_TIME);
  const auto [waited, annotated] = measured_[write];
  if (waited != 0) time = free_at_ = std::max(free_at_, time) + waited;
  return time + annotated;
}

void HostLink::send_bursts() {
  std::array<uint8_t, 256> scratch{};
  tlm::tlm_generic_payload& payload = timing_payload_;
  while (true) {
    while (due_.empty()) wait(offered_);
    const auto [run, write, time] = due_.front();
    due_.pop_front();
    if (const sc_core::sc_time due = clock_.duration(time); due > sc_core::sc_time_stamp()) {
      wait(due - sc_core::sc_time_stamp());
    }
    const tlm::tlm_command command = write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND;
    MutableByteView data = std::span(scratch).first(std::min<size_t>(run.bytes, scratch.size()));
    if (write) data = direct_bytes(command, run.address, data).value_or(MutableByteView{});
    if (data.empty()) continue;
    fill(payload, command, run.address, data);
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a reference would follow the clock
    const sc_core::sc_time start = sc_core::sc_time_stamp();
    sc_core::sc_time delay;
    socket_->b_transport(payload, delay);
    if (payload.is_response_ok())
      measured_[write] = {clock_.cycles(sc_core::sc_time_stamp() - start), clock_.cycles(delay)};
  }
}

BlockingTarget& HostLink::add_port() {
  return *ports_.emplace_back(std::make_unique<HostPort>(sc_core::sc_gen_unique_name("port"), *this));
}

}  // namespace npuemu::host_tlm
