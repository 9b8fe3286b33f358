#include "traces/profile.h"

#include <algorithm>
#include <numeric>

namespace npuemu {

LayerCost::LayerCost(const Cost& cost)
    : start(cost.start),
      end(cost.end),
      padded_macs(cost.padded_macs),
      cycles(cost.cycles),
      traffic(cost.traffic),
      masters(cost.masters) {
  for (size_t engine = 0; engine < busy.size(); ++engine) busy[engine] = cost.engines[engine].busy;
}

LayerCost::LayerCost(const CpuWork& work)
    : start(work.start), end(work.end), cpu_cycles(work.cycles), cpu_instructions(work.instructions) {}

LayerCost& LayerCost::operator+=(const LayerCost& other) {
  if (other.end != 0) start = end == 0 ? other.start : std::min(start, other.start);
  end = std::max(end, other.end);
  runs += other.runs;
  operations += other.operations;
  transfers += other.transfers;
  macs += other.macs;
  padded_macs += other.padded_macs;
  cpu_cycles += other.cpu_cycles;
  cpu_instructions += other.cpu_instructions;
  for (size_t cause = 0; cause < cycles.size(); ++cause) cycles[cause] += other.cycles[cause];
  for (size_t engine = 0; engine < busy.size(); ++engine) busy[engine] += other.busy[engine];
  for (size_t port = 0; port < traffic.size(); ++port) {
    traffic[port].read += other.traffic[port].read;
    traffic[port].write += other.traffic[port].write;
  }
  masters.resize(std::max(masters.size(), other.masters.size()));
  for (size_t master = 0; master < other.masters.size(); ++master) {
    masters[master].cycles += other.masters[master].cycles;
    masters[master].asked_bytes += other.masters[master].asked_bytes;
    masters[master].moved_bytes += other.masters[master].moved_bytes;
  }
  return *this;
}

Cycle LayerCost::share() const { return std::accumulate(cycles.begin(), cycles.end(), Cycle{0}); }

std::string_view LayerCost::bound() const {
  // A unit that makes the MAC unit wait was also busy while that worked, so it would soon hold back a faster one.
  constexpr Cycle kHiddenPerWait = 2;
  auto gain = cycles;
  for (const Cause wait : {Cause::output_unit, Cause::weight_fetch, Cause::weight_decode, Cause::input, Cause::output,
                           Cause::dma_wait, Cause::contention}) {
    gain[Cause::mac] -= std::min(gain[Cause::mac], kHiddenPerWait * cycles[wait]);
  }
  const auto* const largest = std::max_element(gain.cbegin(), gain.cend());
  return *largest == 0 ? "" : kCauseNames[largest - gain.cbegin()];
}

double RunDescription::utilisation(const LayerCost& cost) const {
  return cost.share() == 0 ? 0 : static_cast<double>(cost.macs) / static_cast<double>(cost.share()) / macs_per_cycle;
}

Latency::Latency(const RunDescription& run, std::span<const LayerCost> costs, uint64_t inferences) {
  uint64_t on_npu = 0, in_operators = 0, around = 0;
  for (size_t layer = 0; layer < costs.size(); ++layer) {
    on_npu += costs[layer].share();
    (run.layers[layer].unit == Layer::Unit::cpu ? in_operators : around) += costs[layer].cpu_cycles;
  }
  const auto seconds = [&](uint64_t cycles, uint64_t hertz) {
    return cycles == 0 ? 0 : static_cast<double>(cycles) / static_cast<double>(inferences) / static_cast<double>(hertz);
  };
  npu = seconds(on_npu, run.clock_hz);
  cpu_operators = seconds(in_operators, run.cpu_clock_hz);
  overhead = seconds(around, run.cpu_clock_hz);
}

void Profile::add(const std::vector<LayerCost>& inference) {
  ++inferences;
  sums.resize(inference.size());
  for (size_t layer = 0; layer < sums.size(); ++layer) sums[layer] += inference[layer];
  if (keeps_each_inference) each.push_back(inference);
}

LayerCost Profile::total() const {
  LayerCost total;
  for (const LayerCost& sum : sums) total += sum;
  return total;
}

}  // namespace npuemu
