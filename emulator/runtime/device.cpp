#include "emulator/runtime/device.h"

#include <algorithm>
#include <cmath>

#include "emulator/formats/dynamic_shape.h"
#include "emulator/runtime/cpu_time.h"
#include "emulator/runtime/drivers/ethos_u_driver.h"
#include "emulator/runtime/drivers/neural_art_warm_cache.h"
#include "emulator/runtime/initial_state.h"
#include "emulator/runtime/program_checks.h"
#include "emulator/runtime/program_counter.h"
#include "emulator/runtime/relocatable/epoch_runner.h"

namespace npuemu {

struct Device::State : Installation {
  /// Enough to show what lives from one turn of a loop to the next.
  static constexpr uint64_t kWatchedRuns = 3;

  explicit State(Installation installation)
      : Installation(std::move(installation)),
        monitor(platform, std::move(description), std::move(plan), checks_memory),
        chip(platform, monitor) {
    monitor.on_layer_done = [this](size_t layer) {
      if (!monitor.wants_outputs) return;
      for (const size_t result : monitor.plan().layers[layer].results) {
        monitor.layer_tensors.add(layer, program.tensors[result], bytes(program.tensors[result].data));
      }
    };
    if (checks_memory) checks.emplace(*this, monitor.diagnostics);
    for (Buffer& buffer : program.buffers) {
      const Address address = locations[buffers.size()].address;
      buffers.emplace_back(buffer.contents);
      // The place of commands is our own choice, so it need not be one of the platform's memories.
      if (buffer.role == Buffer::Role::commands) {
        chip.memory().map(address, buffer.contents);
      } else if (buffer.role != Buffer::Role::host) {
        chip.map(address, buffer.contents, program.is_writable(buffer));
      }
    }
    for (const size_t input : program.inputs) inputs.emplace_back(program.tensors[input].data.size);
    if (program.guest) runner.emplace(program, chip, driver<NeuralArtDriver>(), monitor, max_instructions);
  }

  /// A step's type says which driver it needs, and that sets the NPU up when it is first asked for.
  template <typename Driver>
  Driver& driver() {
    return std::holds_alternative<Driver>(any_driver) ? std::get<Driver>(any_driver) : any_driver.emplace<Driver>(chip);
  }

  /// Empty for a buffer that the NPU never sees.
  Run run_of(const Slice& slice) const {
    const Location& location = locations[slice.buffer];
    return platform.canonical(
        {location.address + slice.offset, location.role == Buffer::Role::host ? 0 : static_cast<int64_t>(slice.size)});
  }

  MutableByteView bytes(const Slice& slice) const { return buffers[slice.buffer].subspan(slice.offset, slice.size); }

  void run(const EthosUJob& job) {
    with_place(job.name, [&] { driver<EthosUDriver>().run(job, locations); });
  }
  void run(const NeuralArtJob& job) {
    with_place(job.name, [&] { driver<NeuralArtDriver>().run(job, program); });
  }
  void run(const CacheMaintenance& command) { driver<NeuralArtDriver>().run(command); }
  void run(const EpochBlock& block) { runner.value().run(block); }
  void run(const Copy& copy) {
    if (checks) checks->ran(copy);
    if (monitor.wants_accesses) {
      monitor.accessed(0, std::array{MemoryAccess{run_of(copy.from), false}, MemoryAccess{run_of(copy.to), true}});
    }
    if (copy.from.size != 0) std::memmove(bytes(copy.to).data(), bytes(copy.from).data(), copy.from.size);
  }
  void run(const Jump& jump) {
    const bool has_condition = jump.when == Jump::When::if_false;
    if (checks && has_condition) checks->ran(jump);
    if (monitor.wants_accesses && has_condition) {
      monitor.accessed(0, std::array{MemoryAccess{run_of(jump.condition), false}});
    }
    counter.follow(jump, has_condition ? bytes(jump.condition) : ByteView());
  }
  void run(const HostOperation& operation) {
    // Its scales and indices are among the weights.
    if (program.missing_weights.empty()) run_host_operation(operation, program, buffers, operators);
    // The sizes of its outputs may be known only now.
    spend_cpu_cycles(cycles_of_dynamic(operation, *this), false);
    if (checks) checks->ran(operation);
    if (monitor.wants_accesses) {
      std::vector<MemoryAccess> accesses;
      for (const std::optional<size_t>& input : operation.inputs) {
        if (input) accesses.push_back({run_of(program.tensors[*input].data), false});
      }
      for (const size_t output : operation.outputs) accesses.push_back({run_of(program.tensors[output].data), true});
      monitor.accessed(0, accesses);
    }
    monitor.cpu_operator_done();
  }

  void run_step(size_t step) {
    chip.fail_if_cancelled();
    if (std::holds_alternative<CacheMaintenance>(program.steps[step])) return run_cache_step(step);
    monitor.begin_step(step, chip.now());
    has_layer_to_charge = !monitor.plan().owners[step].empty();
    if (checks) checks->before_step(step);
    monitor.live_memory.is_paused = counter.runs_of(step) > kWatchedRuns;
    spend_cpu_cycles(cpu_times[step].before, false);
    std::visit([&](const auto& work) { run(work); }, program.steps[step]);
    spend_cpu_cycles(cpu_times[step].after, true);
  }

  /// Which layer follows a step that has none may be known only as the program runs.
  void spend_cpu_cycles(uint64_t cycles, bool is_ending) {
    unspent_cycles += cycles;
    if (has_layer_to_charge) monitor.add_estimated_cpu_work(std::exchange(unspent_cycles, 0), chip.now(), is_ending);
  }

  /// It has no layer, so the CPU's wait for the cache goes to the layer before it.
  void run_cache_step(size_t step) {
    monitor.leave_step();
    if (checks) checks->before_step(step);
    const Cycle start = chip.now();
    run(std::get<CacheMaintenance>(program.steps[step]));
    if (chip.now() == start || !has_layer_to_charge || !platform.timed) return;
    const double ratio = static_cast<double>(platform.cpu_clock_hz()) / static_cast<double>(platform.clock_hz);
    const uint64_t cycles = std::llround(static_cast<double>(chip.now() - start) * ratio);
    monitor.cpu_work_done({start, chip.now(), cycles}, true);
  }

  /// The latency is that of a warm inference. A bare stream is no inference, and starts cold.
  void warm_up() {
    CacheTags* tags = chip.cache_tags();
    if (std::exchange(is_warm, true) || tags == nullptr || !platform.timed || program.outputs.empty()) return;
    neural_art::warm_cache(program, platform.cache, *tags);
  }

  /// A fault ends the inference, and becomes its last finding.
  template <typename Work>
  void noting_faults(const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      if (error.status() == Status::guest_fault) monitor.diagnostics.add_fault(error);
      findings = monitor.end_inference();
      throw;
    }
  }

  Monitor monitor;  ///< It has taken the installation's description and plan.
  Chip chip;
  InitialState initial_state{program};
  std::vector<StepCpuTime> cpu_times = estimate_cpu_time(*this, monitor.plan());
  std::variant<std::monostate, EthosUDriver, NeuralArtDriver> any_driver;
  std::optional<relocatable::EpochRunner> runner;
  std::optional<ProgramChecks> checks;
  std::vector<std::pair<Slice, std::string>> results;
  std::vector<Finding> findings;
  std::vector<MutableByteView> buffers;
  std::vector<Bytes> inputs;
  ProgramCounter counter;
  uint64_t unspent_cycles = 0;
  bool has_layer_to_charge = false;
  bool is_warm = false;
};

Device::Device(Installation installation) : state_(std::make_unique<State>(std::move(installation))) {
  require_host_operators(state_->program, state_->operators);
  for (const Step& step : state_->program.steps) {
    if (const auto* job = std::get_if<EthosUJob>(&step))
      with_place(job->name, [&] { state_->driver<EthosUDriver>().check(*job); });
  }
}

Device::~Device() = default;

const Program& Device::program() const { return state_->program; }

const RunDescription& Device::description() const { return monitor().description(); }

Monitor& Device::monitor() const { return state_->monitor; }

void Device::watch_live_memory() {
  State& state = *state_;
  LiveMemory& memory = state.monitor.live_memory;
  state.monitor.wants_accesses = true;
  for (size_t index = 0; index < state.locations.size(); ++index) {
    const Location& location = state.locations[index];
    if (location.role != Buffer::Role::arena && location.role != Buffer::Role::fast_scratch) continue;
    memory.writable[location.port].push_back(state.run_of({index, 0, state.program.buffers[index].size}));
  }
  for (const size_t output : state.program.outputs)
    memory.outputs.push_back(state.run_of(state.program.tensors[output].data));
}

Installation Device::snapshot() const {
  Installation copy = *state_;
  copy.description = description();
  copy.plan = monitor().plan();
  for (size_t index = 0; index < state_->inputs.size(); ++index) {
    const Slice& place = copy.program.tensors[copy.program.inputs[index]].data;
    std::ranges::copy(state_->inputs[index], copy.program.buffers[place.buffer].contents.data() + place.offset);
  }
  return copy;
}

Installation Device::as_installed() const {
  Installation copy = snapshot();
  state_->initial_state.restore(copy.program);
  return copy;
}

void Device::reset() {
  state_->initial_state.restore(state_->program);
  state_->counter.forget_set_ups();
}

std::vector<CacheTags*> Device::caches() {
  state_->warm_up();
  return state_->chip.all_cache_tags();
}

ByteView Device::input(size_t index) const { return state_->inputs.at(index); }

void Device::set_input(size_t index, ByteView bytes, const Shape& shape) {
  if (index >= state_->inputs.size()) fail(Status::bad_input, "there is no input {}", index);
  Tensor& tensor = state_->program.tensors[program().inputs[index]];
  const Shape& wanted = !shape.empty() ? shape : tensor.largest_shape ? *tensor.largest_shape : tensor.shape;
  const uint64_t size = bytes_with_shape(tensor, wanted);
  if (bytes.size() != size) fail(Status::bad_input, "input {} takes {} bytes, not {}", index, size, bytes.size());
  resize(tensor, wanted);
  state_->inputs[index].assign(bytes.begin(), bytes.end());
}

const std::vector<LayerCost>& Device::run(const std::stop_token& cancellation) {
  State& state = *state_;
  for (size_t index = 0; index < state.inputs.size(); ++index) {
    const Bytes& input = state.inputs[index];
    std::copy(input.begin(), input.end(), bytes(state.program.tensors[state.program.inputs[index]].data).begin());
  }
  state.chip.cancel_on(cancellation);
  begin();
  while (advance() != nullptr) continue;
  return costs();
}

void Device::begin() {
  State& state = *state_;
  state.counter.begin_inference(state.program.steps.size());
  state.unspent_cycles = 0;
  state.has_layer_to_charge = false;
  state.warm_up();
  state.chip.begin_inference();
  if (state.checks) state.checks->inputs_filled();
  state.monitor.begin_inference();
  if (state.program.guest) state.noting_faults([&] { state.runner.value().begin_inference(); });
}

const Step* Device::advance() {
  State& state = *state_;
  const size_t step = state.counter.advance();
  if (step < state.program.steps.size()) {
    state.noting_faults([&] { state.run_step(step); });
    return &state.program.steps[step];
  }
  state.monitor.add_estimated_cpu_work(std::exchange(state.unspent_cycles, 0), state.chip.now(), true);
  state.monitor.leave_step();
  if (state.checks) {
    state.checks->before_step(step);
    for (size_t index = 0; index < state.program.outputs.size(); ++index) {
      state.checks->check_output(state.program.tensors[state.program.outputs[index]].data,
                                 fmt::format("output {}", index));
    }
    for (const auto& [slice, name] : state.results) state.checks->check_output(slice, name);
  }
  state.counter.end_inference();
  state.findings = state.monitor.end_inference();
  return nullptr;
}

const std::vector<LayerCost>& Device::costs() const { return monitor().costs(); }

const std::vector<Finding>& Device::findings() const { return state_->findings; }

uint64_t Device::reused_timings() const { return state_->chip.reused_timings(); }

void Device::write(const Slice& slice, ByteView contents) {
  std::copy(contents.begin(), contents.end(), bytes(slice).begin());
  if (state_->checks) state_->checks->filled(slice);
}

void Device::expect_written(const Slice& slice, std::string name) {
  state_->results.emplace_back(slice, std::move(name));
}

ByteView Device::output(size_t index) const {
  if (index >= program().outputs.size()) fail(Status::bad_input, "there is no output {}", index);
  if (!program().missing_weights.empty()) fail(Status::bad_input, "{}", program().missing_weights);
  return bytes(program().tensors[program().outputs[index]].data);
}

MutableByteView Device::bytes(const Slice& slice) const { return state_->bytes(slice); }

}  // namespace npuemu
