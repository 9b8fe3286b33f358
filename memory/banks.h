#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "memory/address_space.h"
#include "memory/bank_timer.h"
#include "memory/sockets.h"

namespace npuemu {

/// Where bursts end.
class TimedMemory : public BlockingTarget {
 public:
  /// What it adds to every burst, while it serves others.
  virtual Cycle latency(bool write) const = 0;

 protected:
  using BlockingTarget::BlockingTarget;
};

/// One memory of a chip, shared by all that are bound to it.
class Bank : public TimedMemory {
 public:
  Bank(const sc_core::sc_module_name& name, const BankSettings& settings, uint64_t clock_hz)
      : TimedMemory(name), timer_(settings, clock_hz) {}

  Cycle latency(bool write) const override { return timer_.latency(write); }
  void retime(const BankSettings& settings, uint64_t clock_hz) { timer_ = {settings, clock_hz}; }
  BankTimer& timer() { return timer_; }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  void visit_state(StateVisitor& state) override { timer_.visit_state(state); }

  BankTimer timer_;
};

/// An AXI port that several channels share: a beat a cycle in each direction.
class SharedPort : public BlockingTarget {
 public:
  explicit SharedPort(const sc_core::sc_module_name& name) : BlockingTarget(name) {}

  /// When the port takes the burst.
  Cycle accept(Cycle offered, int beats, bool write) {
    const Cycle accepted = std::max(offered, free_at_[write]);
    free_at_[write] = accepted + beats;
    return accepted;
  }

  BurstInitiator initiator{"initiator"};

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  void visit_state(StateVisitor& state) override { state.times(free_at_); }

  std::array<Cycle, 2> free_at_{};  ///< Read, write.
};

/// Passes each burst on by its address. One that no target claims takes no time: it is the arithmetic that faults.
class Router : public BlockingTarget {
 public:
  explicit Router(const sc_core::sc_module_name& name) : BlockingTarget(name) {}

  /// The target sees whole addresses.
  void attach(Address base, uint64_t size, BurstInitiator::base_target_socket_type& to);
  void attach(Address base, uint64_t size, BlockingTarget& to) { attach(base, size, to.target); }

  struct Window {
    Address base;
    uint64_t size;
    std::unique_ptr<BurstInitiator> socket;
    Bank* bank = nullptr;  ///< If the socket leads straight to one.
  };

  /// Null if none holds the address.
  const Window* window_of(Address address);

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  void visit_state(StateVisitor& /*state*/) override {}
  void end_of_elaboration() override;

  std::vector<Window> windows_;
  /// For each 64 KiB of addresses, modulo their number: the window that was found last.
  std::array<size_t, 64> latest_{};
};

/// Leads one AXI interface of an NPU to the banks that all of them share. It carries a beat a cycle in each direction,
/// however fast the bank is.
class BankLink : public BlockingTarget {
 public:
  explicit BankLink(const sc_core::sc_module_name& name) : BlockingTarget(name) {}

  /// A burst goes to the first window that holds its address, or else to the last. With no bank it takes no time.
  void attach(Address base, uint64_t size, TimedMemory* bank);

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  void visit_state(StateVisitor& state) override { state.times(free_at_); }

  struct Window {
    Address base;
    uint64_t size;
    const TimedMemory* bank;
    std::unique_ptr<BurstInitiator> socket;
  };

  std::vector<Window> windows_;
  std::array<Cycle, 2> free_at_{};  ///< Read, write.
};

}  // namespace npuemu
