#include "emulator/runtime/what_if.h"

#include <algorithm>
#include <cmath>

#include "emulator/runtime/device.h"
#include "emulator/runtime/other_places.h"

namespace npuemu {
namespace {

constexpr size_t kMostTrials = 16;
/// A smaller share of the latency is not worth a change.
constexpr double kLeastSaving = 0.001;

Cycle first_inference(Device& device) {
  device.begin();
  while (device.advance() != nullptr) continue;
  LayerCost total;
  for (const LayerCost& layer : device.costs()) total += layer;
  return total.share();
}

double latest_latency(const Device& device) { return Latency(device.description(), device.costs()).total(); }

Installation unchecked(const Installation& snapshot) {
  Installation copy = snapshot;
  copy.checks_memory = false;
  return copy;
}

Installation moved_to(const Installation& snapshot, Platform platform, Placement placement) {
  Installation changed = unchecked(snapshot);
  changed.description.clock_hz = platform.clock_hz;
  if (changed.description.cpu_clock_hz != 0) changed.description.cpu_clock_hz = platform.cpu_clock_hz();
  changed.platform = std::move(platform);
  changed.platform.windows = std::move(placement.windows);
  changed.locations = std::move(placement.locations);
  return changed;
}

/// With the runtime's own share. A memory of unknown size is known to hold only what it holds `now`.
bool fits(const Placement& placement, const std::vector<MemoryUse>& now) {
  const auto has_room = [&](const MemoryUse& use) {
    const auto before = std::ranges::find(now, use.name, &MemoryUse::name);
    const uint64_t held = before == now.end() ? 0 : before->network_bytes + before->runtime_bytes;
    return use.network_bytes + use.runtime_bytes <= (use.size_bytes != 0 ? use.size_bytes : held);
  };
  const auto is_of_the_npu = [](const Finding& finding) {
    return finding.kind == Finding(FindingKind::other_npu, "").kind;
  };
  return placement.refusal.empty() && std::ranges::all_of(placement.memories, has_room) &&
         std::ranges::all_of(placement.findings, is_of_the_npu);
}

/// Nothing if the chip cannot do it, or the network would not fit.
std::optional<Installation> with_change(const Installation& snapshot, const PlatformChange& change) {
  Platform platform = snapshot.platform;
  Placement placement;
  try {
    Keys keys(platform);
    for (const auto& [key, value] : change.keys) keys.set(key, value, kSetByUser);
    // A speed that was given in the NPU's cycles follows its clock.
    if (platform.clock_hz != snapshot.platform.clock_hz) platform.family->settle(platform);
    placement = place_buffers(snapshot.program, platform, snapshot.fixed_addresses);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (!fits(placement, snapshot.description.memories)) return std::nullopt;
  return moved_to(snapshot, std::move(platform), std::move(placement));
}

std::string options_of(const PlatformChange& change) {
  constexpr std::string_view kPlace = "place.";
  std::string options;
  for (const auto& [key, value] : change.keys) {
    options += options.empty() ? "" : " ";
    options += key.starts_with(kPlace) ? fmt::format("--place {}={}", key.substr(kPlace.size()), value)
                                       : fmt::format("--set {}={}", key, value);
  }
  return options;
}

/// A change is left out if a part of it does as well.
void advise(const Installation& snapshot, double latency, ReportExtras& extras) {
  std::vector<PlatformChange> changes = snapshot.platform.family->changes_to_try(snapshot.platform);
  std::ranges::move(other_places(snapshot), std::back_inserter(changes));
  extras.fits =
      fits(place_buffers(snapshot.program, snapshot.platform, snapshot.fixed_addresses), snapshot.description.memories);
  std::vector<std::pair<const PlatformChange*, double>> measured;
  for (const PlatformChange& change : changes) {
    if (measured.size() == kMostTrials) break;
    std::optional<Installation> changed = with_change(snapshot, change);
    if (!changed) continue;
    Device device(*std::move(changed));
    first_inference(device);
    double to_beat = extras.fits ? latency : INFINITY;
    const auto is_in_change = [&](const auto& key) { return std::ranges::count(change.keys, key) != 0; };
    for (const auto& [other, seconds] : measured) {
      if (std::ranges::all_of(other->keys, is_in_change)) to_beat = std::min(to_beat, seconds);
    }
    const double seconds = measured.emplace_back(&change, latest_latency(device)).second;
    if (seconds < to_beat * (1 - kLeastSaving)) extras.advice.push_back({change.title, options_of(change), seconds});
  }
  extras.tried = measured.size();
  std::ranges::stable_sort(extras.advice, {}, &Advice::latency_seconds);
}

}  // namespace

Cycle cycles_in_mode(const Installation& snapshot, MemoryMode mode) {
  Platform platform = snapshot.platform;
  platform.memory_mode = mode;
  Placement placement = place_buffers(snapshot.program, platform, snapshot.fixed_addresses);
  Device device(moved_to(snapshot, std::move(platform), std::move(placement)));
  return first_inference(device);
}

ReportExtras study(const Installation& snapshot, std::optional<Cycle> explained) {
  ReportExtras extras = extras_of(snapshot.platform);
  double latency = 0;
  {
    Device device(unchecked(snapshot));
    device.watch_live_memory();
    const Cycle cycles = first_inference(device);
    latency = latest_latency(device);
    extras.live_bytes = device.monitor().live_memory.peaks(snapshot.plan.layers.size());
    // A pulsed adapter meets each inference at another phase, which moves it by a few cycles.
    if (explained && std::max(cycles, *explained) - std::min(cycles, *explained) > cycles / 200) return extras;
  }
  advise(snapshot, latency, extras);
  return extras;
}

}  // namespace npuemu
