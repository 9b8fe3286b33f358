#include "emulator/firmware/system.h"

#include <thread>

#include "emulator/firmware/debug/debugger.h"
#include "support/text.h"

namespace npuemu::firmware {
namespace {

using Activity = cpu::Processor::Activity;

constexpr uint64_t kSliceInstructions = 50'000;
/// While the NPU works. It bounds how late a processor that is awake sees the interrupt.
constexpr uint64_t kShortSliceInstructions = 200;
constexpr Cycle kLongestSleep = 1'000'000;
/// So that the NPU has not gone far past an access that a debugger watches.
constexpr Cycle kLongestWatchedSleep = 100;
/// Firmware that polls the NPU leaves its interrupt disabled, and may sleep for a while first.
constexpr Cycle kLongestHoldSeconds = 10;
// The next three are of simulated time. In the first, a camera may still write what a loop polls.
constexpr std::chrono::seconds kLongestWaitInVain{1};
constexpr std::chrono::seconds kLongestWindingUp{10};
constexpr std::chrono::seconds kLongestTicking{60};
constexpr std::chrono::milliseconds kTerminalPause{1};
constexpr std::chrono::milliseconds kBetweenCalls{20};

}  // namespace

System::System(Board& board, const Images& images, HostAccess access)
    : board_(board),
      processor_(board.processor),
      code_(images.code),
      entry_(images.entry),
      serves_host_calls_(access.is_enabled),
      semihosting_(std::move(access), board.processor.core),
      waits_(board) {
  board.races.describe = [&code = code_](uint32_t pc, std::string_view verb, uint32_t address) {
    const auto name = [&](uint32_t place) {
      const std::string symbol = code.name_of(place);
      return fmt::format("{:#010x}{}", place, symbol.empty() ? "" : " (" + symbol + ")");
    };
    return fmt::format("the code at {} {} {}", name(pc), verb, name(address));
  };
}

void System::stop(int status) {
  status_ = status;
  processor_.core.request_stop();
}

void System::wind_up(std::function<std::string_view()> lack) {
  lack_ = std::move(lack);
  wound_up_at_ = board_.time();
  processor_.core.request_stop();
}

void System::check_winding_up() {
  if (!lack_ || status_) return;
  const std::string_view lack = lack_();
  if (lack.empty()) return stop(0);
  // A handler hides the interrupts that its thread waits for, so it gets time to return.
  const int handlers_time = processor_.core.exception_number == 0 ? 0 : 1;
  if (board_.time() - wound_up_at_ > kLongestWindingUp + std::chrono::seconds(handlers_time)) {
    fail_as_stuck(fmt::format("{}, nor in {} s more, and is", lack, kLongestWindingUp.count()));
  }
}

bool System::could_be_at_rest() const {
  const cpu::Core& core = processor_.core;
  return core.exception_number == 0 && !core.primask && !core.faultmask && !waits_.silence().has_unmodelled;
}

std::string System::place_of(uint32_t pc) const {
  const std::string symbol = code_.name_of(pc);
  return symbol.empty() ? fmt::format("pc {:#010x}", pc) : fmt::format("pc {:#010x} in {}", pc, symbol);
}

std::string System::held_interrupt() const {
  const std::optional<unsigned> line = board_.unseen_npu_interrupt();
  if (!line) return {};
  const cpu::Exceptions& exceptions = processor_.control.exceptions;
  const unsigned number = cpu::kFirstInterrupt + *line;
  if (exceptions.active[number] || exceptions.preempts(number, processor_.core)) return {};
  return fmt::format(
      "; the NPU's interrupt, {}, is pending but {}", *line,
      exceptions.enabled[number] ? "masked by PRIMASK, BASEPRI or a running handler" : "disabled in the NVIC");
}

// A timer keeps such firmware from ever being idle for good.
void System::check_interrupts() {
  if (const std::optional<unsigned> line = processor_.stuck_line()) {
    fail(FindingKind::deadlock,
         "the handler of interrupt {} ({}) never clears it at its source, so it is entered again for ever", *line,
         board_.source_of(*line));
  }
  if (held_interrupt().empty()) return held_since_.reset();
  held_since_ = held_since_.value_or(processor_.now());
}

void System::fail_as_stuck(std::string_view what) const {
  const std::string here = place_of(processor_.core.pc());
  const auto& fault = processor_.open_fault();
  if (!fault) {
    const std::string held = held_interrupt();
    const WaitJudge::Silence silence = held.empty() ? waits_.silence() : WaitJudge::Silence{held};
    const bool is_masked = processor_.core.primask && activity_ != Activity::sleeping;
    fail(silence.has_unmodelled ? Status::not_modelled : Status::guest_fault, "the firmware {} at {}{}{}", what, here,
         is_masked ? ", with interrupts masked" : "", silence.text);
  }
  const std::string symbol = code_.name_of(fault->pc);
  fail(Status::guest_fault, "a fault{}: {}; then the firmware {} at {}", symbol.empty() ? "" : " in " + symbol,
       fault->text, what, here);
}

void System::check_long_wait(std::string_view what) const {
  if (waits_.has_waited_in_vain_for(kLongestWaitInVain) && !(may_rest && could_be_at_rest())) fail_as_stuck(what);
  if (!waits_.has_only_ticked_for(kLongestTicking)) return;
  // Ticks alone may be a long delay, so the firmware is stuck only if something else that it waits for cannot come.
  const WaitJudge::Silence silence = waits_.silence();
  if (!silence.has_unmodelled && (!silence.has_awaited || may_rest)) return;
  fail_as_stuck(fmt::format("has done nothing but serve interrupts for {} s, and waits", kLongestTicking.count()));
}

void System::sleep(std::string_view what, Board::Watch watch) {
  waits_.note_wait(std::move(watch.polled));
  const std::optional<Cycle> event = board_.next_event();
  const bool polls_input = watch.awaits_input, listens = polls_input || waits_.could_input_end_it();
  const bool runs_out = ends_at_cycles_ && held_interrupt().empty();
  if (!listens && !runs_out && !board_.is_npu_running()) check_long_wait(what);
  if ((!event || polls_input) && !board_.is_npu_running()) {
    if ((!listens && !runs_out) || (processor_.open_fault() && !event)) fail_as_stuck(what);
    if (!listens) return board_.sleep_until(last_cycle_ + 1);
    // Simulated time passes as the host's does, so that a limit on it is reached and firmware's timeouts are fair.
    const Cycle pause = board_.cpu_clock_hz() * kTerminalPause.count() / 1000 + 1, now = processor_.now();
    const Cycle end = std::min({now + pause, std::max(event.value_or(UINT64_MAX), now), last_cycle_ + 1});
    std::this_thread::sleep_for(kTerminalPause * (static_cast<double>(end - std::min(end, now)) / pause));
    return board_.sleep_until(end);
  }
  if (held_since_ && !listens && processor_.now() - *held_since_ > kLongestHoldSeconds * board_.cpu_clock_hz()) {
    fail_as_stuck(
        fmt::format("has not looked at the NPU in the {} s since its job ended, and waits", kLongestHoldSeconds));
  }
  const Cycle beside_npu = debugger_ && debugger_->has_watchpoints() ? kLongestWatchedSleep : kLongestSleep;
  const Cycle longest = board_.is_npu_running() ? processor_.now() + beside_npu : UINT64_MAX;
  board_.sleep_until(std::min({event.value_or(longest), longest, last_cycle_ + 1}));
}

bool System::advance(uint64_t instructions) {
  board_.end_watch();
  return run_within_limits(std::min(instructions, kSliceInstructions));
}

bool System::step() {
  if (activity_ != Activity::running || board_.may_race_anywhere()) ++changes_;
  return run_within_limits(1);
}

bool System::wait(int /*earlier_waits*/) {
  // A C library with no host ends in a branch to itself, with the status still in r0.
  const Symbol* here = code_.symbol_at(processor_.core.pc());
  if (here && here->address == processor_.core.pc() && here->linker_name == "_exit")
    status_ = static_cast<int>(processor_.core.r[0]);
  Board::Watch watch = board_.watch();
  board_.end_watch();
  if (!status_ && !processor_.has_exception_due()) sleep("loops with nothing to end it", std::move(watch));
  board_.catch_up();
  check_winding_up();
  return status_.has_value();
}

void System::run_slice(uint64_t instructions) {
  if (activity_ == Activity::locked_up) fail_as_stuck("locks up");
  if (activity_ == Activity::sleeping) {
    sleep("sleeps with nothing to wake it", {});
    board_.catch_up();
  }
  if (activity_ == Activity::calling_host) {
    if (serves_host_calls_ && semihosting_.would_block()) return;
    waits_.note_host_call();
    if (serves_host_calls_) status_ = semihosting_.serve({processor_.now(), board_.cpu_clock_hz(), board_.time()});
    if (status_) return;
    processor_.resume_from_host(serves_host_calls_);
  }
  uint64_t budget = board_.is_npu_running() ? std::min(instructions, kShortSliceInstructions) : instructions;
  // Few instructions take more than two cycles besides their waits, so an event or the limit is seen hardly late.
  const Cycle due = std::min(board_.next_event().value_or(last_cycle_), last_cycle_);
  const Cycle left = due - std::min(due, processor_.now());
  budget = std::min(budget, left / 4 + 1);
  processor_.core.memory.waits.allow(left / 2);
  activity_ = processor_.run(budget);
  if (board_.catch_up()) activity_ = Activity::running;
  if (activity_ == Activity::sleeping && processor_.wakes()) activity_ = Activity::running;
  check_interrupts();
  check_winding_up();
}

void System::attend_to_debugger() {
  const Debugger::Visit visit = debugger_->attend();
  if (visit.has_jumped) activity_ = Activity::running;
  if (visit.time_stopped == std::chrono::nanoseconds::zero()) return;
  start_ += visit.time_stopped;
  ++changes_;
}

bool System::run_within_limits(uint64_t instructions) {
  if (debugger_) attend_to_debugger();
  try {
    run_slice(instructions);
  } catch (const Error& error) {
    if (error.status() != Status::not_modelled) throw;
    const std::string symbol = code_.name_of(processor_.core.pc());
    throw symbol.empty() ? error : error.at(symbol);
  }
  const auto now = std::chrono::steady_clock::now();
  if (now >= next_call_ && now_and_then) {
    next_call_ = now + kBetweenCalls;
    now_and_then();
  }
  const std::chrono::duration<double> elapsed = now - start_;
  const bool is_late = !status_ && host_seconds_ != 0 && elapsed.count() > host_seconds_;
  if (!is_late && !has_used_all_cycles()) return status_.has_value();
  if (processor_.open_fault()) fail_as_stuck("runs out of time");
  if (!is_late && ends_at_cycles_) return true;
  fail(Status::timed_out, "the time limit was reached after {} cycles, at {}{}", with_commas(processor_.now()),
       place_of(processor_.core.pc()), waits_.has_mostly_waited() ? waits_.silence().text : "");
}

void System::run_loop() {
  // An idle task may call a function or two. After a tick it is soon back in its loop.
  constexpr Patience kPatience{kSliceInstructions, 4 * kSliceInstructions, 40, 64};
  for (;;) {
    try {
      return CpuLoop::run(processor_.core, kPatience);
    } catch (const Error& error) {
      if (!debugger_ || !debugger_->stop_at(error)) throw;
    }
  }
}

int System::run(const Limits& limits, Debugger* debugger) {
  debugger_ = debugger;
  if (debugger) {
    debugger->is_to_end = [this] {
      if (now_and_then) now_and_then();
      return status_.has_value();
    };
  }
  start_ = std::chrono::steady_clock::now();
  host_seconds_ = limits.host_seconds;
  last_cycle_ = earlier_limit(last_cycle_, limits.cycles);
  ends_at_cycles_ = limits.ends_at_cycles && limits.cycles != 0;
  board_.start(entry_);
  run_loop();
  if (processor_.open_fault()) fail_as_stuck("ends");
  return status_.value_or(0);
}

}  // namespace npuemu::firmware
