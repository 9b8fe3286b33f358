#include "emulator/neural_art/npu.h"

#include "isa/neural_art/blob.h"
#include "isa/neural_art/registers.h"
#include "memory/data_caches.h"

namespace npuemu::neural_art {
namespace {

constexpr uint32_t kController = kEpochctrl.offset(0);
constexpr uint32_t kControllerIrq = kEpochctrl.offset(0, epochctrl::kIrq);
constexpr uint32_t kLabel = kEpochctrl.offset(0, epochctrl::kLabel);

bool is_fabric(uint32_t offset) { return offset >= kStrswitch.offset(0) && offset < kController; }
bool is_debug(uint32_t offset) { return offset >= kDebugTrace.offset(0); }
bool is_engine_control(uint32_t offset) {
  return offset % kPageBytes == kCtrl.offset && unit_at(offset / kPageBytes).type == &kStreng;
}

/// As much of a blob as its header claims and the memory has.
Bytes fetch_blob(DataCaches& caches, Address address, ByteView memory) {
  Bytes blob;
  const auto fetch = [&](uint64_t bytes) {
    blob.resize(std::min<uint64_t>(bytes, memory.size()));
    caches.npu_reads(address, memory.first(blob.size()), blob.data(), CacheUse::none);
  };
  fetch(kBlobHeaderBytes);
  if (blob.size() == kBlobHeaderBytes && load<uint32_t>(blob.data()) == kBlobMagic) {
    fetch(kBlobHeaderBytes + uint64_t{load<uint32_t>(&blob[4])} * 4);
  }
  return blob;
}

}  // namespace

Npu::Npu(const sc_core::sc_module_name& name, const Domain& domain, const Settings& settings,
         const AddressSpace& memory, Observer* observer)
    : BlockingTarget(name),
      clock_(domain.clock),
      settings_(settings),
      memory_(memory),
      observer_(observer),
      fabric_(memory),
      timer_(domain, settings.timing),
      sequencer_("epoch_controller", domain) {}

void Npu::reset() {
  sequencer_.stop();
  timer_.stop();
  fabric_.reset();
  control_ = {};
  fault_.reset();
  state_ = State::idle;
  streaming_ = awaits_units_ = false;
}

void Npu::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  const uint64_t offset = payload.get_address();
  if (payload.get_data_length() != 4 || offset % 4 != 0 || offset >= uint64_t{kPages} * kPageBytes) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return;
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  if (payload.is_read()) store(payload.get_data_ptr(), read(offset));
  if (!payload.is_write()) return;
  const auto value = load<uint32_t>(payload.get_data_ptr());
  write(offset, value);
  if (offset == kController && kEn.get(read(offset)) != 0 && kEn.get(value) != 0 && state_ == State::idle) start(true);
  if (!is_fabric(offset)) return;
  if (std::exchange(awaits_units_, false) || (state_ == State::idle && fabric_.has_work())) start(false);
}

uint32_t Npu::read(uint32_t offset) {
  if (is_debug(offset)) {
    counters_.advance(clock_.now());
    return counters_.read(offset % kPageBytes);
  }
  if (offset == kController) return kRunning.set(control_.read(offset), state_ == State::blob ? 1 : 0);
  if (!is_fabric(offset)) return control_.read(offset);
  const uint32_t value = fabric_.read(offset);
  return streaming_ && is_engine_control(offset) ? kRunning.set(value, 1) : value;
}

void Npu::write(uint32_t offset, uint32_t value) {
  if (is_debug(offset)) {
    counters_.advance(clock_.now());
    counters_.write(offset % kPageBytes, value);
  } else if (is_fabric(offset)) {
    fabric_.write(offset, value);
  } else {
    control_.write(offset, value);
  }
}

void Npu::start(bool controller) {
  state_ = controller ? State::blob : State::epoch;
  fault_.reset();
  sequencer_.start(run_job(controller));
}

Task Npu::run_job(bool controller) {
  co_await sequencer_.until(held_until_);
  // Time passes between a CPU's writes, and it may be interrupted. If no more come, running says what is missing.
  constexpr Cycle kLongestPause = 1'000'000'000;
  awaits_units_ = !controller && memory_.pending_writes != nullptr && fabric_.has_work() && !fabric_.is_fully_enabled();
  if (awaits_units_) co_await sequencer_.until(sequencer_.now() + kLongestPause);
  awaits_units_ = false;
  cost_ = {.start = sequencer_.now()};
  epoch_place_ = 0;
  products_ = 0;
  try {
    if (controller) co_await run_blob();
    if (fabric_.has_work()) co_await run_graph();
  } catch (const Error& error) {
    fault_ = error;
  }
  co_await sequencer_.fall_in_step();  // A failure may have left it ahead.
  if (!fault_) end_epoch();
  if (controller) {
    control_.set(kController, kEn.set(control_.read(kController), 0));
    control_.set(kControllerIrq, (fault_ ? epochctrl::kConfigurationError : epochctrl::kDone).mask());
    control_.raise(fault_ ? ControlUnits::kControllerError : ControlUnits::kControllerDone);
  }
  state_ = State::idle;
  streaming_ = false;
  if (on_done) on_done();
}

Task Npu::compute(std::function<void()> work) {
  std::exception_ptr failure;
  const auto guarded = [&] {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  co_await sequencer_.aside(guarded);
  if (failure) std::rethrow_exception(failure);
}

Task Npu::run_blob() {
  if (epochctrl::kEncrypted.get(control_.read(kEpochctrl.offset(0, epochctrl::kEncrMsb))) != 0) {
    fail(Status::not_modelled, "encrypted blobs are not modelled");
  }
  const uint32_t address = control_.read(kEpochctrl.offset(0, epochctrl::kAddr));
  std::vector<Access> accesses;
  const auto fetch = [&] {
    for (Inspector* inspector : inspectors_) inspector->blob_begins(address);
    if (memory_.from(address).empty()) fail(Status::guest_fault, "the blob's address {:#x} is in no memory", address);
    try {
      const ByteView memory = memory_.from(address);
      accesses = caches_ ? decode_blob(fetch_blob(*caches_, address, memory)) : decode_blob(memory);
    } catch (const Error& error) {
      // For firmware, it is no file that is bad.
      if (error.status() != Status::bad_input || memory_.pending_writes == nullptr) throw;
      fail(Status::guest_fault, "at {:#010x}, {}", address, error.what());
    }
  };
  co_await compute(fetch);
  const Cycle access_cycles = settings_.timed ? settings_.timing.controller_access_cycles : 0;
  Cycle time = sequencer_.now();
  bool labelled = false;
  for (const Access& access : accesses) {
    if (access.kind != Access::Kind::write || is_debug(access.offset)) co_await sequencer_.until(time);
    try {
      if (access.kind == Access::Kind::write) {
        write(access.offset, access.mask == UINT32_MAX
                                 ? access.value
                                 : (read(access.offset) & ~access.mask) | (access.value & access.mask));
      } else if (access.kind == Access::Kind::poll) {
        if ((read(access.offset) ^ access.value) & access.mask) co_await poll(access);
      } else if (access.kind == Access::Kind::label) {
        if (labelled || products_ != 0) end_epoch();
        labelled = true;
        epoch_place_ = access.place;
        control_.set(kLabel, access.value);
      }
    } catch (const Error& error) {
      throw error.at(fmt::format("epoch {} (offset {:#x})", control_.read(kLabel), access.place));
    }
    time = std::max(time, sequencer_.now()) + access_cycles;
    cost_.cycles[Cause::command_fetch] += access_cycles;
  }
  co_await sequencer_.until(time);
}

Task Npu::poll(Access access) {
  if (fabric_.has_work()) co_await run_graph();
  if (const uint32_t value = read(access.offset); ((value ^ access.value) & access.mask) != 0) {
    fail(FindingKind::deadlock, "it waits for bits {:#x} of {} to be {:#x}, but they stay {:#x}", access.mask,
         register_name(access.offset), access.value & access.mask, value & access.mask);
  }
}

Task Npu::run_graph() {
  EpochWork work;
  const auto run_fabric = [&] {
    for (Inspector* inspector : inspectors_) inspector->epoch_begins();
    work = fabric_.run();
    for (Inspector* inspector : inspectors_) inspector->epoch_computed(epoch_place_, work);
  };
  streaming_ = true;
  co_await compute(run_fabric);
  for (const UnitWork& unit : work.units) products_ += unit.products;

  const Cycle start = sequencer_.now();
  std::vector<DebugCounters::Signal> first_beats;
  for (const StreamWork& stream : work.streams) {
    if (!stream.writes) first_beats.push_back({DebugCounters::kSourceValid + stream.engine, 1, 0, 1});
  }
  counters_.advance(start);
  counters_.observe(first_beats);
  if (settings_.timed) co_await timer_.run(sequencer_, work, cost_);
  streaming_ = false;
  observe_end(work, sequencer_.now() - start);
}

void Npu::observe_end(const EpochWork& work, Cycle cycles) {
  std::vector<DebugCounters::Signal> signals;
  for (const StreamWork& stream : work.streams) {
    const uint32_t engine = stream.engine;
    const uint64_t beats = std::max<int64_t>(stream.beats, 1);
    if (streng::kFrameLimitIrqEn.get(fabric_.read(kStreng.offset(stream.engine, streng::kEvent))) != 0) {
      control_.raise(stream.engine);
      signals.push_back({DebugCounters::kInterrupt + engine, 1, 0, 1});
    }
    signals.push_back({(stream.writes ? DebugCounters::kDestinationStalled : DebugCounters::kSourceStalled) + engine,
                       cycles - std::min(cycles, beats), beats, 0});
    if (!stream.writes) signals.push_back({DebugCounters::kSourceValid + engine, beats - 1, 0, 0});
    uint32_t signal =
        (stream.writes ? DebugCounters::kWriteBursts : DebugCounters::kReadBursts) + EpochTimer::bus_of(stream.engine);
    for (const uint64_t bursts : timer_.bursts(stream.engine)) {
      signals.push_back({std::exchange(signal, signal + 2), bursts, 0, bursts});
    }
  }
  counters_.advance(sequencer_.now());
  counters_.observe(signals);
}

void Npu::end_epoch() {
  cost_.end = sequencer_.now();
  if (observer_ != nullptr) observer_->epoch_done(epoch_place_, products_, cost_);
  cost_ = {.start = cost_.end};
  products_ = 0;
}

}  // namespace npuemu::neural_art
