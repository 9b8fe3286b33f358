#include "emulator/chip/simulation_context.h"

#include <sysc/kernel/sc_simcontext.h>

#include "memory/sockets.h"
#include "simulation/process.h"

// The SystemC library refers to sc_main even in a program that has its own main.
extern "C" [[gnu::weak, gnu::visibility("default")]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace npuemu {
namespace {

BriefMutex& kernel_mutex() {
  static BriefMutex mutex;
  return mutex;
}

/// Adds all that these modules send bursts to. False if any of that is not ours.
bool list_burst_targets(const std::vector<sc_core::sc_object*>& objects, std::vector<StatefulPart*>& targets) {
  for (sc_core::sc_object* object : objects) {
    if (auto* socket = dynamic_cast<BurstInitiator*>(object)) {
      StatefulPart* target = dynamic_cast<BlockingTarget*>(socket->get_interface(0));
      if (target == nullptr) return false;
      if (std::ranges::find(targets, target) == targets.end()) targets.push_back(target);
    }
    if (!list_burst_targets(object->get_child_objects(), targets)) return false;
  }
  return true;
}

}  // namespace

// sc_curr_simcontext is not part of IEEE 1666, and is used in this file alone.
SimulationContext::Scope::Scope(const SimulationContext& context)
    : lock_(kernel_mutex()), outer_(std::exchange(sc_core::sc_curr_simcontext, context.context_)) {}

SimulationContext::Scope::~Scope() { sc_core::sc_curr_simcontext = outer_; }

void SimulationContext::Scope::step_out(const std::function<void()>& work) {
  sc_core::sc_simcontext* const context = std::exchange(sc_core::sc_curr_simcontext, outer_);
  lock_.unlock();
  work();
  lock_.lock();
  outer_ = std::exchange(sc_core::sc_curr_simcontext, context);
}

SimulationContext::SimulationContext() {
  const Scope scope(*this);
  context_ = new sc_core::sc_simcontext;
}

SimulationContext::~SimulationContext() {
  const Scope scope(*this);
  sc_core::sc_time_to_pending_activity(context_);  // frees the entries of cancelled events
  delete context_;
}

void SimulationContext::elaborate() {
  const Scope scope(*this);
  context_->initialize(true);
  std::vector<StatefulPart*> targets;
  if (list_burst_targets(sc_core::sc_get_top_level_objects(context_), targets))
    shared_state_.emplace(std::move(targets));
}

void SimulationContext::fail_if_cancelled() const {
  if (cancellation.stop_requested()) fail(Status::cancelled, "it was cancelled");
}

void SimulationContext::advance(const Clock& clock, std::optional<Cycle> cycles, const std::function<bool()>& done) {
  sc_core::sc_time end;
  if (cycles) {
    const Scope scope(*this);
    const Cycle now = clock.cycles(sc_core::sc_time_stamp());
    if (*cycles > clock.last_cycle() - now) fail(Status::limit_reached, "simulated time has a limit of 213 days");
    end = clock.duration(now + *cycles);
  }
  run_until(done, cycles ? &end : nullptr);
}

bool SimulationContext::run_until(const std::function<bool()>& done, const sc_core::sc_time* end) {
  if (shared_state_) ++shared_state_->disturbances;
  while (true) {
    fail_if_cancelled();
    {
      Scope scope(*this);
      if (done()) return true;
      if (end != nullptr ? sc_core::sc_time_stamp() >= *end : !sc_core::sc_pending_activity(context_)) return false;
      scope_ = &scope;
      end_ = end;
      is_pausing_ = false;
      end != nullptr ? sc_core::sc_start(*end - sc_core::sc_time_stamp()) : sc_core::sc_start();
      scope_ = nullptr;
    }
    if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
    if (waiting_for_work_ == nullptr) continue;
    Process& process = *std::exchange(waiting_for_work_, nullptr);
    work_();
    const Scope scope(*this);
    process.wake();
  }
}

void SimulationContext::pause() {
  is_pausing_ = true;
  sc_core::sc_pause();
}

void SimulationContext::run_ahead(const Clock& clock, const std::function<void(Cycle)>& turns) {
  // Someone else's memory may use the kernel.
  if (scope_ == nullptr || is_pausing_ || !shared_state_) return;
  Cycle horizon = end_ != nullptr ? clock.cycles(*end_) : UINT64_MAX;
  if (sc_core::sc_pending_activity(context_)) {
    horizon =
        std::min(horizon, clock.cycles(sc_core::sc_time_stamp() + sc_core::sc_time_to_pending_activity(context_)));
  }
  scope_->step_out([&] { turns(horizon); });
}

SharedState* SimulationContext::undisturbed_state() {
  const bool is_alone = scope_ != nullptr && end_ == nullptr && !is_pausing_ && !sc_core::sc_pending_activity(context_);
  return is_alone ? shared_state() : nullptr;
}

void SimulationContext::run_aside(std::function<void()> work, Process& process) {
  work_ = std::move(work);
  waiting_for_work_ = &process;
  pause();
}

void SimulationContext::report(std::exception_ptr exception) {
  exception_ = std::move(exception);
  pause();
}

}  // namespace npuemu
