#pragma once

#include <sysc/kernel/sc_event.h>
#include <sysc/kernel/sc_module.h>

#include <coroutine>
#include <functional>
#include <utility>

#include "simulation/agenda.h"
#include "simulation/clock.h"
#include "simulation/host.h"
#include "simulation/task.h"
#include "support/error.h"

namespace npuemu {

/// What the modules of one clock domain share.
struct Domain {
  Clock clock;
  SimulationHost& host;
};

/// Runs a coroutine from an SC_METHOD. It may work out times that lie ahead of its own, and need only let the others
/// catch up before it uses something that they use too.
class Process : public sc_core::sc_module {
 public:
  /// Suspends the coroutine until something calls wake().
  struct Pause {
    Process& process;
    bool ready = false;

    bool await_ready() const { return ready; }
    void await_suspend(std::coroutine_handle<> coroutine) const { process.resume_point_ = coroutine; }
    void await_resume() const {}
  };

  enum class Pace : uint8_t {
    in_step,  ///< The kernel's time is that of each turn.
    ahead,    ///< It touches nothing of SystemC, so the kernel may lag behind it.
  };

  Process(const sc_core::sc_module_name& name, const Domain& domain, Pace pace = Pace::in_step);
  ~Process() override { agenda_.remove(*this); }

  /// Abandons what it was running, if anything.
  void start(Task task);
  void stop() { start({}); }
  void wake() { agenda_.add_next_round(*this); }

  /// Saves a delta cycle, but only another process of the same clock may call it.
  void wake_at_once() { agenda_.add_ready(*this); }

  /// When the coroutine was last resumed.
  Cycle now() const { return now_; }

  [[nodiscard, gnu::always_inline]] Pause until(Cycle time) {
    if (time <= now_) return {*this, true};
    if (time > domain_.clock.last_cycle()) fail_at_end_of_time();
    agenda_.add_timed(*this, time);
    return {*this};
  }

  /// For a stretch of a process that is otherwise in step. End it with `co_await process.fall_in_step()`.
  void run_ahead() { may_run_ahead_ = true; }
  [[nodiscard]] Pause fall_in_step();

  /// Lets a delta cycle pass, in which a pause of the kernel takes effect.
  [[nodiscard]] Pause yield() {
    wake();
    return {*this};
  }

  [[nodiscard]] Pause aside(std::function<void()> work) {
    domain_.host.run_aside(std::move(work), *this);
    return {*this};
  }

  /// The state of all memories, if nothing will happen that this process does not cause; otherwise null.
  SharedState* undisturbed_state() const { return agenda_.empty() ? domain_.host.undisturbed_state() : nullptr; }

 private:
  friend class Agenda;

  void run_agenda() { agenda_.run(*this); }
  void resume(Cycle now) {
    now_ = now;
    if (resume_point_) std::exchange(resume_point_, nullptr).resume();
    if (!resume_point_) report_failure();
  }
  void report_failure();
  [[noreturn]] static void fail_at_end_of_time();

  Domain domain_;
  Agenda& agenda_;
  Pace pace_;
  bool may_run_ahead_ = false;
  std::coroutine_handle<> resume_point_;
  Cycle now_ = 0;
  sc_core::sc_event event_;
  Task task_;
};

/// Lets one process wait until another has changed something: `while (!done) co_await signal.wait(process);`
class Signal {
 public:
  [[nodiscard]] Process::Pause wait(Process& process) {
    waiter_ = &process;
    return {process};
  }

  void notify() {
    if (waiter_ != nullptr) std::exchange(waiter_, nullptr)->wake_at_once();
  }

 private:
  Process* waiter_ = nullptr;
};

}  // namespace npuemu
