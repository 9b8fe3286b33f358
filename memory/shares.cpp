#include "memory/shares.h"

#include <algorithm>
#include <functional>
#include <map>

namespace npuemu {
namespace {

/// One master's claim on the memory's time.
struct Claim {
  double bursts_per_second;  ///< That it asks for.
  double bursts_in_turn;     ///< While others wait too.
  double burst_seconds = 0;
  double load = 0;

  double wanted_load() const { return bursts_per_second * burst_seconds; }
  double turn_seconds() const { return bursts_in_turn * burst_seconds; }
  double bursts_served() const { return load == 0 ? 0 : load / burst_seconds; }
};

/// `switches` is the part of its bursts that come after another master's.
double seconds_of_burst(const BankSettings& memory, const MasterSettings& master, double switches) {
  const bool has_own_rate = master.writes() && memory.write_bytes_per_second != 0;
  const auto rate = static_cast<double>(has_own_rate ? memory.write_bytes_per_second : memory.bytes_per_second);
  const double bytes = master.burst_bytes + switches * std::max(0, memory.word_bytes - master.burst_bytes);
  const double rows = 1.0 * master.burst_bytes / memory.row_bytes + switches / memory.row_banks;
  return bytes / rate + 1e-9 * (memory.command_ns + switches * memory.seek_ns + rows * memory.row_ns);
}

/// Those that want less than their turns would give get all of it, and the others share the rest. Returns what is left.
double share_by_turns(std::vector<Claim*>& claims, double time) {
  std::ranges::sort(claims, {}, [](const Claim* claim) { return claim->wanted_load() / claim->turn_seconds(); });
  double round = 0;
  for (const Claim* claim : claims) round += claim->turn_seconds();
  for (Claim* claim : claims) {
    const double offered = claim == claims.back() ? time : time * claim->turn_seconds() / round;
    claim->load = std::min(claim->wanted_load(), offered);
    time -= claim->load;
    round -= claim->turn_seconds();
  }
  return time;
}

}  // namespace

std::vector<MasterShare> share_memory(const BankSettings& memory, Arbitration arbitration,
                                      std::span<const MasterSettings> masters) {
  std::vector<Claim> claims;
  claims.reserve(masters.size());
  std::map<int, std::vector<Claim*>, std::greater<>> by_priority;
  for (const MasterSettings& master : masters) {
    claims.push_back({static_cast<double>(master.bytes_per_second) / master.burst_bytes,
                      1.0 * (arbitration == Arbitration::first_come ? master.max_pending : master.weight)});
    by_priority[arbitration == Arbitration::priority ? master.priority : 0].push_back(&claims.back());
  }

  // What a burst costs depends on the shares, and they on it. A few rounds settle both.
  constexpr int kRounds = 32;
  for (int round = 0; round < kRounds; ++round) {
    double all_bursts = 0;
    for (const Claim& claim : claims) all_bursts += claim.bursts_served();
    for (size_t n = 0; n < claims.size(); ++n) {
      const double own = claims[n].bursts_served(), others = all_bursts - own;
      const double most = masters[n].is_saturating() ? 1 / claims[n].bursts_in_turn : 1;
      const double switches = own == 0 ? 0 : std::clamp(others / own, 0.0, most);
      claims[n].burst_seconds = seconds_of_burst(memory, masters[n], switches);
    }
    double time = 1 - 1.0 * memory.refresh_ns / memory.refresh_interval_ns;
    for (auto& [priority, equals] : by_priority) time = share_by_turns(equals, time);
  }

  std::vector<MasterShare> shares;
  for (size_t n = 0; n < claims.size(); ++n) {
    const Claim& claim = claims[n];
    const bool has_all = claim.load == claim.wanted_load();
    shares.push_back(
        {has_all ? static_cast<double>(masters[n].bytes_per_second) : claim.bursts_served() * masters[n].burst_bytes,
         claim.load, masters[n].is_saturating() ? claim.load == 0 : !has_all});
  }
  return shares;
}

}  // namespace npuemu
