#include "emulator/neural_art/epoch_timer.h"

#include <numeric>
#include <string>

#include "isa/neural_art/registers.h"

namespace npuemu::neural_art {
namespace {

constexpr int kBurstBytes = 64;

Cause cause_of(const StreamWork& stream) {
  return stream.writes ? Cause::output : stream.feeds_kernels ? Cause::weight_fetch : Cause::input;
}

Engine track_of(const StreamWork& stream) {
  return stream.writes ? Engine::output_dma : stream.feeds_kernels ? Engine::weight_dma : Engine::input_dma;
}

Cycle multiplier_cycles(const UnitWork& unit, const TimingParameters& parameters) {
  if (unit.products == 0) return 0;
  // The multipliers are arranged for 3x3 taps, but a 1x1 kernel's channels spread over them all.
  constexpr int kSide = 3;
  const int taps = unit.kernel_height * unit.kernel_width;
  const int slots = taps == 1 ? 1 : round_up(unit.kernel_height, kSide) * round_up(unit.kernel_width, kSide);
  return unit.products / taps * slots * (unit.wide_features ? 2 : 1) / parameters.macs_per_unit;
}

Cycle link_cycles(int64_t beats, const TimingParameters& parameters) { return beats / parameters.link_beats_per_cycle; }

/// The multipliers are named only where they are slower than every link, since more of them would not help elsewhere.
Pace pace_of(const EpochWork& work, const TimingParameters& parameters, Cost& cost) {
  Cycle convolutions = 0;
  Cycle others = 0;
  for (const UnitWork& unit : work.units) {
    Cycle& slowest = unit.kind == UnitWork::Kind::convolution ? convolutions : others;
    slowest = std::max(slowest, unit_cycles(unit, parameters));
  }
  cost.engines[Engine::mac].busy += convolutions;
  cost.engines[Engine::output_unit].busy += others;
  Pace pace{others, Cause::output_unit};
  for (const StreamWork& stream : work.streams) pace.at_least(link_cycles(stream.beats, parameters), cause_of(stream));
  for (const UnitWork& unit : work.units) {
    pace.at_least(link_cycles(unit.output_beats, parameters), Cause::output_unit);
    pace.at_least(link_cycles(unit.input_beats, parameters), Cause::input);
    pace.at_least(link_cycles(unit.kernel_beats, parameters), Cause::weight_fetch);
  }
  pace.at_least(convolutions, Cause::mac);
  return pace;
}

/// A datapath that keeps waiting for a memory works in that memory's shadow: a faster one would only wait for longer.
/// `waits` leaves out those at the start and the end of the epoch, which every epoch has.
Cause cause_of_work(const Pace& pace, const decltype(Cost::cycles)& waits) {
  constexpr Cycle kSteadyWaitsDivisor = 32;
  const Cycle waited = std::accumulate(waits.begin(), waits.end(), Cycle{0});
  if (waited <= pace.cycles / kSteadyWaitsDivisor) return pace.cause;
  return static_cast<Cause>(std::ranges::max_element(waits) - waits.begin());
}

Route route_of(const StreamWork& stream, int counter) {
  return {stream.pattern.base < kExternalMemory ? Port::sram : Port::ext, counter, kBurstBytes, stream.cacheable,
          stream.allocates};
}

/// All that EpochTimer::stream reads.
WorkKey key_of_epoch(const EpochWork& work, const Pace& pace) {
  WorkKey key;
  key.add(pace.cycles, pace.cause, work.streams.size());
  for (const StreamWork& stream : work.streams) {
    key.add(stream.engine, cause_of(stream), stream.cacheable, stream.allocates, stream.pattern);
  }
  return key;
}

}  // namespace

Cycle unit_cycles(const UnitWork& unit, const TimingParameters& parameters) {
  return std::max<Cycle>(multiplier_cycles(unit, parameters),
                         link_cycles(std::max({unit.input_beats, unit.output_beats, unit.kernel_beats}), parameters));
}

EpochTimer::EpochTimer(const Domain& domain, const TimingParameters& parameters) : parameters_(parameters) {
  for (int number = 0; number < kBusInterfaces; ++number) {
    const AxiMaster::Shape shape{{1, 1}, {kBurstBytes, kBurstBytes}, kBeatBytes, 0};
    buses_.push_back(std::make_unique<AxiMaster>(("busif" + std::to_string(number)).c_str(), domain.clock, shape));
  }
  for (int number = 0; number < kStreng.count; ++number) {
    AxiMaster& bus = *buses_[bus_of(number)];
    processes_.push_back(
        std::make_unique<Process>(("streng" + std::to_string(number)).c_str(), domain, Process::Pace::ahead));
    const ChannelSettings settings{kBeatBytes, 1, 16, 16};
    engines_.push_back(std::make_unique<StreamEngine>(Channel(*processes_.back(), bus, settings)));
  }
  forget_pending_bursts();
}

void EpochTimer::forget_pending_bursts() {
  for (int number = 0; number < kStreng.count; ++number) {
    buses_[bus_of(number)]->set_limits(number % kEnginesPerBus, parameters_.pending_bursts, parameters_.pending_bursts);
  }
}

void EpochTimer::stop() {
  for (const auto& process : processes_) process->stop();
  // They are in no key, so they must not delay an epoch whose timing is kept.
  forget_pending_bursts();
}

Task EpochTimer::run(Process& process, const EpochWork& work, Cost& cost) {
  const Pace pace = pace_of(work, parameters_, cost);
  const Cycle start = process.now();
  const bool shows_bursts = std::ranges::any_of(buses_, [](const auto& bus) { return bus->on_burst != nullptr; });
  memo_.abandon();
  if (const Timing* known = shows_bursts ? nullptr : memo_.find(process, key_of_epoch(work, pace))) {
    timing_ = *known;
    co_await process.until(start + timing_.cost.share());
    memo_.reuse(process);
  } else {
    co_await stream(process, work, pace);
    memo_.remember(process, timing_);
  }

  for (size_t cause = 0; cause < cost.cycles.size(); ++cause) cost.cycles[cause] += timing_.cost.cycles[cause];
  for (const Port port : {Port::sram, Port::ext}) {
    cost.traffic[port].read += timing_.cost.traffic[port].read;
    cost.traffic[port].write += timing_.cost.traffic[port].write;
  }
  for (const StreamWork& stream : work.streams) {
    note_activity(cost.engines[track_of(stream)], start, start + timing_.streams[stream.engine].end);
  }
  for (const Engine unit : {Engine::mac, Engine::output_unit}) {
    if (cost.engines[unit].busy != 0) note_activity(cost.engines[unit], start, start + timing_.datapath_end);
  }
}

Task EpochTimer::stream(Process& process, const EpochWork& work, Pace pace) {
  timing_ = {};
  Cost& cost = timing_.cost;
  const Cycle slices = std::max<Cycle>(1, pace.cycles / parameters_.slice_cycles);
  const Cycle start = process.now();
  for (const StreamWork& stream : work.streams) {
    const Route route = route_of(stream, stream.engine % kEnginesPerBus);
    engines_[stream.engine]->start({stream.pattern, stream.writes, route, static_cast<int64_t>(slices), start, &cost});
  }

  process.run_ahead();
  Cycle time = start;
  const auto pass_until = [&](Cycle until, Cause cause) {
    if (until > time) cost.cycles[cause] += until - std::exchange(time, until);
  };
  decltype(Cost::cycles) steady_waits{};
  EvenSteps work_cycles(pace.cycles, slices);
  for (Cycle slice = 0; slice < slices + StreamEngine::kSlack; ++slice) {
    const bool draining = slice >= slices;
    Pace slowest;
    for (const StreamWork& stream : work.streams) {
      if (draining && !stream.writes) continue;
      const Cycle ready = co_await engines_[stream.engine]->to_datapath().pop(process);
      slowest.at_least(ready, cause_of(stream));
      timing_.streams[stream.engine].end = ready - start;
    }
    if (slice != 0 && !draining && slowest.cycles > time) steady_waits[slowest.cause] += slowest.cycles - time;
    pass_until(slowest.cycles, slowest.cause);
    if (draining) continue;
    time += work_cycles.next();
    for (const StreamWork& stream : work.streams) engines_[stream.engine]->from_datapath().push(time);
  }
  cost.cycles[cause_of_work(pace, steady_waits)] += pace.cycles;
  timing_.datapath_end = time - start;
  for (const StreamWork& stream : work.streams)
    timing_.streams[stream.engine].bursts = engines_[stream.engine]->bursts();
  pass_until(time + parameters_.epoch_start_cycles, Cause::block_dependency);
  co_await process.until(time);
  co_await process.fall_in_step();
}

}  // namespace npuemu::neural_art
