#include "emulator/chip/interconnect.h"

#include <cmath>

#include "emulator/platform/masters.h"
#include "memory/arbiter.h"
#include "memory/wait_log.h"

namespace npuemu {

/// A memory that other masters use too. It does not show its state, so no timing is reused on such a chip: the
/// masters would be at another phase each time.
class SharedBank final : public TimedMemory {
 public:
  /// `masters` are places in the platform's list.
  SharedBank(const sc_core::sc_module_name& name, const Platform& platform, const MemoryDescription& memory,
             std::vector<size_t> masters)
      : TimedMemory(name), platform_(platform), memory_(memory), masters_(std::move(masters)) {}

  Cycle latency(bool write) const override { return own_.latency(write); }

  void follow_clock(Cycle now) {
    own_ = {memory_.timing, platform_.clock_hz};
    arbiter_ = make_arbiter();
    arbiter_.take_traffic(now);
  }

  /// Fills in the entries of its masters.
  void take_traffic(Cycle now, std::span<MasterTraffic> all) {
    const std::vector<MasterTraffic> own = arbiter_.take_traffic(now);
    for (size_t n = 0; n < own.size(); ++n) all[masters_[n]] = own[n];
  }

  WaitLog waits;

 private:
  Arbiter make_arbiter() const {
    std::vector<MasterSettings> masters;
    masters.reserve(masters_.size());
    for (const size_t master : masters_) masters.push_back(platform_.masters[master]);
    return {shared_speed(platform_, memory_), platform_.interconnect, std::move(masters), platform_.clock_hz};
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) override {
    BurstTiming& burst = *payload.get_extension<BurstTiming>();
    const unsigned bytes = payload.get_data_length();
    const Address address = payload.get_address() & -static_cast<Address>(bytes / burst.beats);
    const Arbiter::Served served = arbiter_.serve(burst.time, address, bytes, burst.write);
    if (memory_.timing.bytes_per_second != 0) {
      burst.time = served.done;
    } else {
      // The rate is that of the port, which holds the NPU to it already. So only the delay that others cause is added.
      if (memory_.timing.takes_time()) burst.time = own_.serve(burst.time, address, bytes, burst.write);
      if (served.done > served.done_alone) burst.time += served.done - served.done_alone + burst.beats;
    }
    waits.add(burst.time, {served.cycles, served.cycles_lost});
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  const Platform& platform_;
  const MemoryDescription& memory_;
  std::vector<size_t> masters_;
  BankTimer own_{memory_.timing, platform_.clock_hz};
  Arbiter arbiter_ = make_arbiter();
};

Interconnect::Interconnect(const NpuWiring& wiring) : platform_(wiring.platform) {
  check_masters(platform_);
  if (!wiring.host_links.empty() && !platform_.masters.empty()) {
    fail(Status::bad_input, "masters.{} can have no effect: the memories belong to the program's own simulation",
         platform_.masters.front().name);
  }
  if (platform_.masters.empty() || !platform_.timed) return;
  for (const MemoryDescription& memory : platform_.memories) {
    std::vector<size_t> masters;
    for (size_t n = 0; n < platform_.masters.size(); ++n) {
      const MasterSettings& master = platform_.masters[n];
      if (master.bytes_per_second != 0 && &meeting_place(platform_, master.memory) == &memory) masters.push_back(n);
    }
    if (masters.empty()) continue;
    shared_banks_.push_back(
        std::make_unique<SharedBank>(("memory_" + memory.name).c_str(), platform_, memory, masters));
    shared_by_memory_[&memory] = shared_banks_.back().get();
  }
}

Interconnect::~Interconnect() = default;

const MemoryDescription& Interconnect::timed_as(const MemoryDescription& memory) const {
  if (shared_banks_.empty() || memory.size_bytes == 0) return memory;
  const MemoryDescription& place = meeting_place(platform_, memory.name);
  return shared_by_memory_.contains(&place) ? place : memory;
}

bool Interconnect::takes_time(const MemoryDescription& memory) const {
  return memory.timing.takes_time() || shared_by_memory_.contains(&timed_as(memory));
}

TimedMemory& Interconnect::memory(const MemoryDescription& memory) {
  if (const auto shared = shared_by_memory_.find(&timed_as(memory)); shared != shared_by_memory_.end()) {
    return *shared->second;
  }
  std::unique_ptr<Bank>& bank = banks_[&memory];
  if (!bank) bank = std::make_unique<Bank>(("memory_" + memory.name).c_str(), memory.timing, platform_.clock_hz);
  return *bank;
}

void Interconnect::follow_clock(Cycle now) {
  for (const auto& [memory, bank] : banks_) bank->retime(memory->timing, platform_.clock_hz);
  for (const auto& bank : shared_banks_) bank->follow_clock(now);
}

void Interconnect::job_begins(Cycle start) {
  blamed_until_ = start;
  std::vector<MasterTraffic> earlier(platform_.masters.size());
  for (const auto& bank : shared_banks_) {
    bank->take_traffic(start, earlier);
    bank->waits.take(start);
  }
}

// Buffers hide some of the time that a memory spends on others. If the NPU has bursts there all the time, they hide
// none. If it seldom has, a lost cycle holds it up about as often as it waits for memory at all.
void Interconnect::blame(Cost& cost, std::span<const Cause> waits) {
  if (shared_banks_.empty() || cost.share() == 0) return;
  blamed_until_ += cost.share();
  const auto share = static_cast<double>(cost.share());
  double waited = 0, lost = 0;
  for (const Cause cause : waits) waited += static_cast<double>(cost.cycles[cause]);
  for (const auto& bank : shared_banks_) {
    const WaitLog::Waits there = bank->waits.take(blamed_until_);
    lost += std::max({0.0, there.lost - std::max(0.0, share - there.cycles), there.lost * waited / share});
  }
  if (waited == 0) return;
  for (const Cause cause : waits) {
    const Cycle moved = std::llround(static_cast<double>(cost.cycles[cause]) * std::min(1.0, lost / waited));
    cost.cycles[cause] -= moved;
    cost.cycles[Cause::contention] += moved;
  }
}

void Interconnect::blame_and_count(Cost& cost, std::span<const Cause> waits) {
  if (platform_.masters.empty() || !platform_.timed) return;
  blamed_until_ = cost.end - cost.share();
  blame(cost, waits);
  cost.masters.resize(platform_.masters.size());
  for (const auto& bank : shared_banks_) bank->take_traffic(cost.end, cost.masters);
}

}  // namespace npuemu
