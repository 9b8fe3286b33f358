#include "simulation/process.h"

#include <sysc/kernel/sc_simcontext.h>

namespace npuemu {

Process::Process(const sc_core::sc_module_name& name, const Domain& domain, Pace pace)
    : sc_module(name), domain_(domain), agenda_(domain_.clock.agenda()), pace_(pace) {
  using SC_CURRENT_USER_MODULE [[maybe_unused]] = Process;  // SystemC 2 needs it
  SC_METHOD(run_agenda);
  sensitive << event_;
  dont_initialize();
}

void Process::start(Task task) {
  agenda_.remove(*this);
  task_ = std::move(task);
  resume_point_ = task_.handle();
  may_run_ahead_ = pace_ == Pace::ahead;
  if (resume_point_) wake();
}

Process::Pause Process::fall_in_step() {
  may_run_ahead_ = false;
  if (agenda_.is_ahead()) agenda_.add_first(*this);
  return {*this, !agenda_.is_ahead()};
}

void Process::report_failure() {
  if (task_.exception() && fall_in_step().ready) domain_.host.report(std::exchange(task_, {}).exception());
}

void Process::fail_at_end_of_time() {
  fail(Status::limit_reached, "simulated time has passed its limit, which in picoseconds is 213 days");
}

}  // namespace npuemu
