// The memories of a platform as an NPU's bursts find them, with the other masters that share them.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "emulator/chip/npu_block.h"
#include "memory/banks.h"

namespace npuemu {

class SharedBank;

class Interconnect {
 public:
  /// It must be made and used while the NPU's block is being built, since the memories become modules of that.
  explicit Interconnect(const NpuWiring& wiring);
  ~Interconnect();

  /// Whether a burst to this memory can take any time.
  bool takes_time(const MemoryDescription& memory) const;
  /// Made when it is first asked for.
  TimedMemory& memory(const MemoryDescription& memory);
  void follow_clock(Cycle now);

  // These put contention into a job's costs. They do nothing if there are no other masters.

  void job_begins(Cycle start);
  /// For each command in order. Moves to Cause::contention the part of the `waits` that other masters caused.
  void blame(Cost& cost, std::span<const Cause> waits);
  /// The same for a cost that ends now, with no burst under way. It also gets the masters' traffic since the last such.
  void blame_and_count(Cost& cost, std::span<const Cause> waits);

 private:
  const MemoryDescription& timed_as(const MemoryDescription& memory) const;

  const Platform& platform_;
  std::map<const MemoryDescription*, std::unique_ptr<Bank>> banks_;
  std::vector<std::unique_ptr<SharedBank>> shared_banks_;
  std::map<const MemoryDescription*, SharedBank*> shared_by_memory_;
  Cycle blamed_until_ = 0;
};

}  // namespace npuemu
