#include "traces/figures.h"

#include <fmt/format.h>

#include <algorithm>

namespace npuemu {

double Itemised::sum() const {
  double sum = 0;
  for (const Part& part : parts) sum += part.amount;
  return sum;
}

double Itemised::amount_of(std::string_view name) const {
  const auto part = std::ranges::find(parts, name, &Part::name);
  return part == parts.end() ? 0 : part->amount;
}

void Usage::add(const Usage& other, double times) {
  for (const CountedPart& part : kCountedParts) this->*part.count += other.*part.count * times;
  for (const auto& [name, bytes] : other.memories) {
    memories[name].read += bytes.read * times;
    memories[name].written += bytes.written * times;
  }
  awake_seconds += other.awake_seconds * times;
  asleep_seconds += other.asleep_seconds * times;
}

Usage usage_of(const RunDescription& run, const LayerCost& cost, uint64_t inferences) {
  const auto mean = [&](uint64_t sum) { return static_cast<double>(sum) / static_cast<double>(inferences); };
  Usage usage{.macs = mean(cost.macs),
              .padded_macs = mean(cost.padded_macs),
              .npu_cycles = mean(cost.share()),
              .mac_array_cycles = mean(cost.busy[Engine::mac]),
              .output_unit_cycles = mean(cost.busy[Engine::output_unit]),
              .weight_decoder_cycles = mean(cost.busy[Engine::weight_decoder]),
              .cpu_cycles = mean(cost.cpu_cycles)};
  Flow all;
  for (const Traffic& traffic : cost.traffic) (all += traffic.read) += traffic.write;
  for (size_t memory = 0; memory < all.moved.size(); ++memory) {
    const auto [read, written] = all.moved[memory];
    if (read + written != 0) usage.memories[run.figures->memories.at(memory)] = {mean(read), mean(written)};
  }
  usage.awake_seconds = usage.npu_cycles / static_cast<double>(run.clock_hz);
  if (cost.cpu_cycles != 0) usage.awake_seconds += usage.cpu_cycles / static_cast<double>(run.cpu_clock_hz);
  return usage;
}

Itemised energy_of(const Figures& figures, const Usage& usage) {
  Itemised energy;
  const auto add = [&](std::string_view name, double count, std::optional<double> joules_each) {
    if (count == 0) return;
    if (joules_each) {
      energy.parts.push_back({std::string(name), count * *joules_each});
    } else {
      energy.missing.emplace_back(name);
    }
  };
  const auto add_work = [&](std::string_view name, double count) {
    const auto figure = figures.picojoules.find(name);
    add(name, count, figure == figures.picojoules.end() ? std::nullopt : std::optional(figure->second * 1e-12));
  };
  for (const CountedPart& part : kCountedParts) add_work(part.name, usage.*part.count);
  for (const auto& [memory, bytes] : usage.memories) {
    add_work(fmt::format("{}.{}", memory, Figures::kReadByte), bytes.read);
    add_work(fmt::format("{}.{}", memory, Figures::kWriteByte), bytes.written);
  }
  const double asleep = figures.sleep_watts ? usage.asleep_seconds : 0;
  add("idle", usage.awake_seconds + (usage.asleep_seconds - asleep), figures.idle_watts);
  add("sleep", asleep, figures.sleep_watts);
  return energy;
}

std::optional<double> battery_hours(const Figures& figures, double watts) {
  if (!figures.battery_joules || watts <= 0) return std::nullopt;
  return *figures.battery_joules / watts / 3600;
}

Duty duty_of(const Figures& figures, const Usage& once, double rate_hz) {
  Duty duty{.rate_hz = rate_hz, .busy_share = once.awake_seconds * rate_hz};
  if (duty.busy_share > 1) return duty;
  Usage in_a_second{.asleep_seconds = 1 - duty.busy_share};
  in_a_second.add(once, rate_hz);
  const Itemised& watts = duty.watts.emplace(energy_of(figures, in_a_second));
  duty.battery_hours = battery_hours(figures, watts.sum());
  return duty;
}

}  // namespace npuemu
