#pragma once

#include <array>
#include <cstdint>

#include "isa/ethos_u/config.h"
#include "traces/cost.h"

namespace npuemu::ethos_u {

/// The performance monitor. It counts the same costs that the profile is made of, as commands retire.
class Pmu {
 public:
  explicit Pmu(const NpuConfig& npu) : npu_(&npu) {}

  bool has_register(uint32_t offset) const;
  uint32_t read(uint32_t offset) const;
  void write(uint32_t offset, uint32_t value);

  /// Counts the cycles since the last call. Call it before a register access and when the NPU starts or stops.
  void advance(Cycle now, bool was_running);
  void count(const Cost& cost);
  /// The PMU_MASK command.
  void set_stream_enable(bool enable) { stream_enable_ = enable; }

  bool may_interrupt() const { return interrupt_enable_ != 0; }
  bool interrupt() const { return (overflow_ & interrupt_enable_) != 0; }

 private:
  static constexpr int kCycleCounter = 31;

  int event_counters() const { return npu_->is_u85() ? 8 : 4; }
  uint32_t local_offset(uint32_t offset) const;
  bool counts(int counter) const;
  void add(int counter, uint64_t amount);

  const NpuConfig* npu_;
  uint32_t control_ = 0;
  uint32_t enable_ = 0;
  uint32_t overflow_ = 0;
  uint32_t interrupt_enable_ = 0;
  uint32_t cycles_config_ = 0;
  uint32_t axi_channel_ = 0;
  uint64_t cycles_ = 0;
  bool cycles_started_ = true;
  bool stream_enable_ = false;
  std::array<uint32_t, 8> event_types_{};
  std::array<uint32_t, 8> event_counts_{};
  Cycle counted_until_ = 0;
};

}  // namespace npuemu::ethos_u
