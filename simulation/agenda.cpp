#include "simulation/agenda.h"

#include <sysc/kernel/sc_simcontext.h>

#include "simulation/process.h"

namespace npuemu {

void Agenda::add_next_round(Process& process) {
  remove(process);
  next_round_.push_back(&process);
  if (!is_running_) call_kernel(&process);
}

void Agenda::remove(Process& process) {
  for (size_t left = ready_.size(); left > 0; --left) {
    Process* other = ready_.front();
    ready_.pop();
    if (other != &process) ready_.push(other);
  }
  std::erase(next_round_, &process);
  timed_.erase(&process);
  if (called_ == &process) call_kernel(nullptr);
}

[[gnu::always_inline]] inline Process& Agenda::take_earliest() {
  now_ = timed_.earliest();
  Process& first = *timed_.take();
  while (timed_.earliest() == now_) ready_.push(timed_.take());
  return first;
}

void Agenda::run(Process& caller) {
  const Domain& domain = caller.domain_;
  const sc_core::sc_time& time = sc_core::sc_time_stamp();
  if (called_ != nullptr) std::exchange(called_, nullptr)->event_.cancel();
  const auto begin_round = [this] {
    for (; !next_round_.empty(); next_round_.pop_back()) ready_.push(next_round_.back());
  };
  if (ready_.empty() && !timed_.empty() && domain.clock.ticks(timed_.earliest()) <= time.value() &&
      (next_round_.empty() || timed_.earliest() <= domain.clock.now())) {
    add_first(take_earliest());
  } else {
    now_ = domain.clock.now();
    if (ready_.empty()) begin_round();
  }

  is_running_ = true;
  while (!ready_.empty()) ready_.take()->resume(now_);
  if (next_round_.empty() && !timed_.empty() && timed_.front()->may_run_ahead_) {
    domain.host.run_ahead(domain.clock, [this](Cycle horizon) { run_ahead(horizon); });
  }
  is_running_ = false;
  if (ready_.empty()) begin_round();
  call_kernel(domain.clock.ticks(now_) > time.value() ? &caller : nullptr);
}

void Agenda::run_ahead(Cycle horizon) {
  horizon_ = horizon;
  while (!ready_.empty() || (timed_.earliest() < horizon && next_round_.empty())) {
    Process& process = ready_.empty() ? take_earliest() : *ready_.take();
    if (!process.may_run_ahead_) {
      add_first(process);
      break;
    }
    process.resume(now_);
  }
  horizon_ = 0;
}

void Agenda::call_kernel(Process* any) {
  if (called_ != nullptr) called_->event_.cancel();
  Cycle due = now_;
  if (!ready_.empty()) {
    called_ = ready_.front();
  } else if (!next_round_.empty()) {
    called_ = next_round_.back();
  } else if (!timed_.empty()) {
    called_ = timed_.front();
    due = timed_.earliest();
  } else {
    called_ = any;
  }
  if (called_ == nullptr) return;
  const sc_core::sc_time& time = sc_core::sc_time_stamp();
  called_->event_.notify(std::max(called_->domain_.clock.duration(due), time) - time);
}

}  // namespace npuemu
