#include "emulator/ethos_u/npu.h"

#include <bit>

namespace npuemu::ethos_u {
namespace {

/// Commands whose arithmetic is done in one go, between two slices of simulation.
constexpr size_t kCommandsAhead = 32;
/// A longer job is timed anew each time, since all its commands would have to be held.
constexpr size_t kMostCommandsReused = 1 << 15;

AxiMaster::Shape axi_shape(const Npu::Settings& settings) {
  const TimingParameters& timing = settings.timing;
  const auto power_of_two = [](int bytes) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(bytes))); };
  return {{settings.config.sram_ports, settings.config.ext_ports},
          {power_of_two(timing.sram_burst_bytes), power_of_two(timing.ext_burst_bytes)},
          settings.config.beat_bytes(),
          timing.bus_round_trip_cycles};
}

bool is_control(const Executed& command, Opcode opcode) {
  const auto* control = std::get_if<Control>(&command.what);
  return control != nullptr && control->opcode == opcode;
}

bool ends_job(const Executed& command) {
  return std::holds_alternative<Fault>(command.what) || is_control(command, Opcode::stop);
}

/// Whether it shows how far the job has come, to software or to the PMU.
bool shows_progress(const Executed& command) {
  return is_control(command, Opcode::irq) || is_control(command, Opcode::pmu_mask);
}

bool has_cost(const Executed& command) {
  return std::holds_alternative<ExecutedOperation>(command.what) ||
         std::holds_alternative<ExecutedTransfer>(command.what);
}

Cost shifted(Cost cost, Cycle shift) {
  cost.start += shift;
  cost.end += shift;
  for (Activity& activity : cost.engines) {
    if (activity.end != activity.start) activity = {activity.start + shift, activity.end + shift, activity.busy};
  }
  return cost;
}

}  // namespace

Npu::Npu(const sc_core::sc_module_name& name, const Domain& domain, const Settings& settings,
         const AddressSpace& memory, Observer* observer)
    : BlockingTarget(name),
      clock_(domain.clock),
      settings_(settings),
      memory_(memory),
      observer_(observer),
      registers_(settings.config),
      sequencer_(settings.config,
                 [this](const Operation& operation) {
                   if (settings_.timed)
                     BlockWalk(settings_.config, settings_.timing, operation).require_within_limits();
                 }),
      axi_("axi", domain.clock, axi_shape(settings)),
      engines_(domain),
      command_processor_("command_processor", domain) {}

void Npu::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  if (payload.get_data_length() != 4 || payload.get_address() % 4 != 0) {
    payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
    return;
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  const Cycle now = clock_.now();
  if (payload.is_read()) store(payload.get_data_ptr(), registers_.read(payload.get_address(), now));
  if (!payload.is_write()) return;
  switch (registers_.write(payload.get_address(), load<uint32_t>(payload.get_data_ptr()), now)) {
    case RegisterFile::Request::start:
      command_processor_.start(run_job());
      break;
    case RegisterFile::Request::reset:
      reset();
      break;
    case RegisterFile::Request::none:
      break;
  }
}

void Npu::add_inspector(Inspector& inspector) {
  inspectors_.push_back(&inspector);
  sequencer_.on_executed = [this](const Executed& command) { inspect(command); };
}

void Npu::inspect(const Executed& command) {
  if (const auto* done = std::get_if<ExecutedOperation>(&command.what)) {
    for (Inspector* inspector : inspectors_) {
      if (!inspector->wants_outputs() || done->operation.ofm.storage == Storage::none) continue;
      inspector->output_made(done->operation, sequencer_.read_output(done->operation));
    }
  }
  for (Inspector* inspector : inspectors_) inspector->executed(command);
}

void Npu::reset() {
  command_processor_.stop();
  engines_.stop();
  scheduler_.reset();
  sequencer_.reset();
  executed_.clear();
  taken_ = 0;
  fault_.reset();
}

RegionRoute Npu::route(Address base, const RegisterFile::Attribute& attribute) {
  axi_.set_limits(attribute.counter, attribute.limits.reads, attribute.limits.writes);
  const int largest = axi_shape(settings_).stripe_bytes[static_cast<size_t>(attribute.port)];
  // The driver leaves U65 at the setting named "64 bytes", yet its published runs show bursts of eight beats.
  const int allowed =
      std::max(attribute.limits.burst_bytes, settings_.config.is_u85() ? 0 : 8 * settings_.config.beat_bytes());
  return {base, {attribute.port, attribute.counter, std::min(allowed, largest)}};
}

void Npu::begin_job() {
  job_ = {{registers_.queue_base(), registers_.queue_attribute().port}, registers_.queue_size()};
  for (int n = 0; n < reg::kRegions; ++n) {
    job_.regions[n] = {registers_.region_base(n), registers_.region_attribute(n).port};
  }
  arithmetic_ = Arithmetic::not_begun;
  job_start_ = settings_.timed ? command_processor_.now() : 0;
  engines_.stop();
  scheduler_.reset();
  memo_.abandon();
  timing_ = {};
}

Hardware Npu::route_job() {
  Hardware hardware{settings_.config, settings_.timing, axi_, job_start_};
  for (int n = 0; n < reg::kRegions; ++n) {
    hardware.regions[n] = route(registers_.region_base(n), registers_.region_attribute(n));
  }
  hardware.queue = route(registers_.queue_base(), registers_.queue_attribute());
  hardware.queue_size = registers_.queue_size();
  return hardware;
}

// Only the arithmetic tells whether a job is like an earlier one, so all of it goes first if nobody can look meanwhile.
// If it is, its time passes at once, and only its STOP is left.
Task Npu::begin_timing() {
  const Hardware hardware = route_job();
  const auto is_unwatched = [&] {
    return !axi_.on_burst && !registers_.pmu().may_interrupt() && command_processor_.undisturbed_state() != nullptr;
  };
  const auto can_go_on = [&] {
    return executed_.empty() || !(ends_job(executed_.back()) || is_control(executed_.back(), Opcode::irq));
  };
  while (is_unwatched() && can_go_on() && executed_.size() < kMostCommandsReused) {
    co_await command_processor_.aside([this] { execute_ahead(); });
  }
  const bool is_whole =
      is_unwatched() && is_control(executed_.back(), Opcode::stop) && std::ranges::none_of(executed_, shows_progress);
  const JobTiming* known = is_whole ? memo_.find(command_processor_, key_of_job(hardware, executed_)) : nullptr;
  if (known == nullptr) {
    const auto settled = [this](const Executed& command, const Cost& cost) {
      if (memo_.is_listening()) timing_.costs.push_back(cost);
      retire(command, cost);
    };
    scheduler_ = std::make_unique<Scheduler>(command_processor_, engines_, hardware, settled);
    co_return;
  }
  co_await command_processor_.until(job_start_ + known->rest.end);
  memo_.reuse(command_processor_);
  timing_.rest = known->rest;
  for (auto cost = known->costs.begin(); taken_ + 1 < executed_.size(); ++taken_) {
    if (has_cost(executed_[taken_])) retire(executed_[taken_], *cost++);
  }
}

void Npu::begin_arithmetic() {
  if (PendingWrites* pending = memory_.pending_writes) {
    sequencer_.on_writing = [pending](ByteView bytes) { pending->begin(bytes); };
  }
  try {
    for (Inspector* inspector : inspectors_) inspector->job_begins(job_);
    Regions regions;
    for (int n = 0; n < reg::kRegions; ++n) regions[n] = memory_.from(job_.regions[n].address);
    const ByteView queue = memory_.from(job_.queue.address);
    if (queue.empty()) fail(FindingKind::null_region, "QBASE is {:#x}, where there is no memory", job_.queue.address);
    sequencer_.begin_job(queue.first(std::min<size_t>(queue.size(), job_.queue_size)), regions);
  } catch (const Error& error) {
    executed_.push_back(
        {0, Fault{error, reg::kStatusBusError | (job_.queue.port == Port::ext ? reg::kStatusExtPort : 0)}});
  }
}

uint32_t Npu::status_of(const Fault& fault) const {
  const bool is_external = fault.region != kLocalRam && job_.regions[fault.region].port == Port::ext;
  return fault.status_bits | (is_external ? reg::kStatusExtPort : 0);
}

void Npu::execute_ahead() {
  if (arithmetic_ == Arithmetic::not_begun) begin_arithmetic();
  if (arithmetic_ == Arithmetic::interrupted) {
    for (Inspector* inspector : inspectors_) inspector->job_resumes();
  }
  if (!executed_.empty() && ends_job(executed_.back())) return;
  // Software may look at memory when it is interrupted, so nothing runs ahead of an IRQ. A CPU beside the NPU may
  // do so at any time, so then each command waits until it is issued.
  const size_t most = executed_.size() + (memory_.pending_writes != nullptr ? 1 : kCommandsAhead);
  do {
    executed_.push_back(sequencer_.next());
  } while (executed_.size() < most && !ends_job(executed_.back()) && !is_control(executed_.back(), Opcode::irq));
  arithmetic_ = is_control(executed_.back(), Opcode::irq) ? Arithmetic::interrupted : Arithmetic::under_way;
}

Executed Npu::take_executed() {
  Executed command = std::move(executed_[taken_]);
  if (++taken_ == executed_.size()) {
    executed_.clear();
    taken_ = 0;
  }
  return command;
}

Task Npu::run_job() {
  begin_job();
  if (settings_.timed) co_await begin_timing();
  uint32_t status = 0;
  for (size_t until_pause = 0; status == 0; --until_pause) {
    // The pauses, in which a run can be cancelled, do not depend on how far ahead the arithmetic is.
    if (until_pause == 0) {
      co_await command_processor_.aside([this] {
        if (executed_.empty()) execute_ahead();
      });
      until_pause = std::min(executed_.size() - taken_, kCommandsAhead);
    }
    const Executed command = take_executed();
    if (scheduler_) {
      co_await scheduler_->schedule(command);
    } else {
      retire(command, {});
    }
    if (scheduler_ && ends_job(command)) {
      co_await scheduler_->end_job();
      timing_.rest = scheduler_->rest();
      memo_.remember(command_processor_, {std::move(timing_.costs), timing_.rest});
    }

    registers_.set_queue_read(command.end_offset);
    if (const auto* fault = std::get_if<Fault>(&command.what)) {
      fault_ = fault->error;
      faulty_base_ = (fault->region == kLocalRam ? job_.queue : job_.regions[fault->region]).address;
      status = status_of(*fault);
    } else if (is_control(command, Opcode::pmu_mask)) {
      registers_.pmu().advance(command_processor_.now(), true);
      registers_.pmu().set_stream_enable(std::get<Control>(command.what).argument != 0);
    } else if (is_control(command, Opcode::stop) || is_control(command, Opcode::irq)) {
      if (memory_.pending_writes != nullptr) memory_.pending_writes->end_all();
      registers_.raise_interrupt(std::get<Control>(command.what).argument);
      if (ends_job(command)) status = reg::kStatusEndReached;
      if (on_interrupt && status == 0) {
        on_interrupt();
        co_await command_processor_.yield();
      }
    }
  }

  const Cost rest = shifted(timing_.rest, job_start_);
  registers_.pmu().count(rest);
  if (observer_ != nullptr) observer_->job_done(rest);
  registers_.set_result_flag(sequencer_.result_flag());
  registers_.finish(status, command_processor_.now());
  if (on_interrupt) on_interrupt();
}

void Npu::retire(const Executed& command, const Cost& cost_in_job) {
  if (!has_cost(command)) return;
  const Cost cost = shifted(cost_in_job, job_start_);
  registers_.pmu().count(cost);
  if (memory_.pending_writes != nullptr) memory_.pending_writes->end_oldest();
  if (observer_ == nullptr) return;
  if (const auto* operation = std::get_if<ExecutedOperation>(&command.what)) {
    observer_->operation_done(operation->operation, cost);
  } else if (const auto* transfer = std::get_if<ExecutedTransfer>(&command.what)) {
    observer_->transfer_done(transfer->transfer, cost);
  }
}

}  // namespace npuemu::ethos_u
