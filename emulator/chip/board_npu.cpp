// The NPU as a device of a board: its registers, its interrupt, its memory, and its time beside the CPU's.

#include <bit>

#include "emulator/chip/board.h"
#include "emulator/chip/stm32n6_caches/caches.h"
#include "emulator/peripherals/scaling.h"

namespace npuemu {

class Board::NpuRegisters final : public Peripheral {
 public:
  explicit NpuRegisters(Board& board) : board_(board), base_(board.chip_.platform().npu.register_base) {}

  uint32_t read(uint32_t offset) override {
    begin_access();
    board_.is_npus_end_unseen_ = false;
    return board_.chip_.read_register(base_ + offset);
  }
  void write(uint32_t offset, uint32_t value) override {
    begin_access();
    board_.limit_npu();
    board_.chip_.write_register(base_ + offset, value);
    board_.look_at_npu();
    board_.is_npus_end_unseen_ = false;
    board_.processor.core.request_stop();
  }
  uint32_t read_part(uint32_t /*offset*/, unsigned /*bytes*/) override { throw BusError{kOnlyWords}; }
  void write_part(uint32_t /*offset*/, unsigned /*bytes*/, uint32_t /*value*/) override { throw BusError{kOnlyWords}; }
  uint32_t interrupts() const override { return board_.chip_.interrupts(); }

 private:
  static constexpr const char* kOnlyWords = "it takes only whole words";

  void begin_access() {
    board_.processor.sleep_until(board_.processor.now() + board_.chip_.platform().cpu.register_access_cycles);
    board_.synchronise();
  }

  Board& board_;
  uint32_t base_;
};

std::unique_ptr<Peripheral> Board::make_npu(PeripheralHost& host, const PeripheralSettings& /*settings*/) {
  return std::make_unique<NpuRegisters>(static_cast<Board&>(host));
}

CpuWork Board::take_cpu_work() {
  const Cycle now = in_npu_cycles(processor.now());
  const CpuWork before = std::exchange(work_taken_, {now, now, processor.core.cycles(), processor.core.instructions()});
  return {std::min(before.end, now), now, work_taken_.cycles - before.cycles,
          work_taken_.instructions - before.instructions};
}

std::optional<unsigned> Board::unseen_npu_interrupt() const {
  const BoardDevices::Device& npu = devices_.npu();
  const size_t first = std::countr_zero(npu.raised);
  return is_npus_end_unseen_ && first < npu.lines.size() ? std::optional(npu.lines[first]) : std::nullopt;
}

void Board::configure_npu_port(Port port, const PortSettings& settings) {
  if (is_npu_running_) synchronise();
  chip_.configure_port(port, settings);
}

std::chrono::nanoseconds Board::time() const {
  const uint64_t since = scale_down(processor.now() - cpu_cycles_then_, std::nano::den, cpu_clock_hz());
  return time_then_ + std::chrono::nanoseconds(std::min<uint64_t>(since, INT64_MAX - time_then_.count()));
}

void Board::set_clocks(uint64_t cpu_hz, uint64_t npu_hz) {
  const uint64_t npu_hz_before = chip_.platform().clock_hz;
  if (cpu_hz == cpu_clock_hz() && npu_hz == npu_hz_before) return;
  if (is_npu_running_) synchronise();
  const Cycle now = in_npu_cycles(processor.now());
  // A timeline has one clock, so until the NPU has been used all time so far is counted in the new one.
  npu_cycles_then_ = chip_.now() == 0 ? scale_up(now, npu_hz, npu_hz_before) : now;
  time_then_ = time();
  cpu_cycles_then_ = processor.now();
  chip_.set_clocks(cpu_hz, npu_hz);
  processor.core.forget_windows();
}

void Board::reset_npu() {
  synchronise();
  chip_.reset_npu();
  look_at_npu();
  is_npus_end_unseen_ = false;
}

void Board::limit_npu() {
  if (is_npu_running_) return;
  barred_to_npu_.reset();
  const Requester npu{Master::npu, chip_.is_npu_secure().value_or(true)};
  if (std::exchange(npu_limited_as_, npu) == npu) return;
  npu_has_all_memory_ = memories.limit_npu(npu, [this](const BusAccess& access) { return passage(access); });
}

Error Board::explain_npu_fault(const Error& fault) {
  constexpr std::array kOfMemory{FindingKind::null_region, FindingKind::region_too_small,
                                 FindingKind::unreachable_memory};
  if (npu_has_all_memory_ || !npu_limited_as_ || std::ranges::count(kOfMemory, fault.kind()) == 0) return fault;
  std::optional<BusGuard::Refusal> refusal;
  if (barred_to_npu_) {
    refusal = refusal_of(memories.npu_view_at(*barred_to_npu_).access_to(*barred_to_npu_, *npu_limited_as_, false));
  }
  const std::string cause = refusal ? refusal->cause
                                    : fmt::format("it is {}, and protection controllers keep some memory from it",
                                                  npu_limited_as_->is_secure ? "Secure" : "Non-secure");
  return {fault.status(), fmt::format("{}; {}", fault.what(), cause), fault.kind()};
}

void Board::look_at_npu() {
  const bool was_running = std::exchange(is_npu_running_, chip_.is_running());
  devices_.update(devices_.npu());
  if (is_npu_running_ && !was_running) {
    ++deeds_;
    if (may_race_anywhere()) processor.core.memory.forget_data_windows();
    if (on_job_start) on_job_start();
  }
  if (is_npu_running_ || !was_running) return;
  races.settle(false);  // A reset ends a job too.
  pending_writes_.end_all();
  if (caches_) caches_->job_has_ended();
  is_npus_end_unseen_ = true;
  work_taken_.end = chip_.now();
  if (on_job_end) on_job_end();
  if (const std::optional<Error> fault = chip_.fault()) {
    if (fault->status() != Status::guest_fault) throw fault->at("the NPU");
    has_npu_faulted_ = true;
    const Error explained = explain_npu_fault(*fault);
    if (on_npu_fault) on_npu_fault(explained);
    if (diagnostics_.findings().size() < Diagnostics::kMaxFindings) diagnostics_.add_fault(explained.at("the NPU"));
  }
}

// Rounded up, here and on the way back, so that neither clock is ever told to go back.
Cycle Board::in_npu_cycles(uint64_t cycles) const {
  return npu_cycles_then_ + scale_up(cycles - cpu_cycles_then_, chip_.platform().clock_hz, cpu_clock_hz());
}

void Board::synchronise() {
  const Cycle due = in_npu_cycles(processor.now());
  chip_.pass(due - std::min(due, chip_.now()));
  look_at_npu();
}

void Board::sleep_until(uint64_t cycle) {
  if (!is_npu_running_) return processor.sleep_until(cycle);
  const Cycle due = in_npu_cycles(cycle), cycles = due - std::min(due, chip_.now());
  chip_.interrupts() != 0 ? chip_.pass(cycles) : chip_.advance(cycles);
  const Cycle since_then = chip_.now() - npu_cycles_then_;
  processor.sleep_until(cpu_cycles_then_ + scale_up(since_then, cpu_clock_hz(), chip_.platform().clock_hz));
  look_at_npu();
}

}  // namespace npuemu
