#pragma once

#include "dma/burst.h"
#include "memory/banks.h"
#include "memory/pending_limit.h"

namespace npuemu {

/// The way of one stream's bursts from an AXI master, through a shared port and a router, to one bank. Like TLM's
/// direct memory interface, it spares each burst the transaction. The times are the same.
struct BankPath {
  Address base = 0;
  uint64_t size = 0;  ///< 0 if there is no such way.
  PendingLimit* pending = nullptr;
  SharedPort* port = nullptr;
  BankTimer* bank = nullptr;
  uint64_t beat_bytes = 0;
  Cycle round_trip_cycles = 0;

  bool leads_to(Address address) const { return address - base < size; }

  [[gnu::always_inline]] BurstTimes send(Address address, int beats, bool write, Cycle time) const {
    const Cycle accepted = port->accept(std::max(time, pending->free_at()), beats, write);
    const Cycle done = bank->serve(accepted, address & -beat_bytes, beats * beat_bytes, write);
    pending->add(done);
    return {accepted, done + round_trip_cycles, 0, 0};
  }
};

}  // namespace npuemu
