#include "memory/arbiter.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "support/error.h"

namespace npuemu {
namespace {

// The NPU is starved if it lastingly gets less than one burst in so many, or waits for so many at a stretch.
constexpr int64_t kMostPassedOverInTheMean = 1000;
constexpr int64_t kMostPassedOverAtOnce = 1 << 24;

}  // namespace

Arbiter::Arbiter(const BankSettings& memory, const InterconnectSettings& interconnect,
                 std::vector<MasterSettings> masters, uint64_t clock_hz)
    : masters_(std::move(masters)),
      is_first_come_(interconnect.arbitration == Arbitration::first_come),
      shares_(share_memory(memory, interconnect.arbitration, masters_)),
      shared_(memory, clock_hz),
      alone_(shared_) {
  const bool has_priorities = interconnect.arbitration == Arbitration::priority;
  const double bytes_per_cycle =
      static_cast<double>(std::max(memory.bytes_per_second, memory.write_bytes_per_second)) / clock_hz;
  double bursts_per_cycle = 0;
  for (const MasterSettings& master : masters_) {
    // Each has rows of its own, far from the NPU's, and begins in another bank.
    const Address number = streams_.size() + 1;
    streams_.emplace_back(master, clock_hz, (number << 48) + number * memory.row_bytes);
    seats_.push_back({has_priorities ? master.priority : 0, master.weight});
    bursts_per_cycle += 1 / std::max(streams_.back().interval(), master.burst_bytes / bytes_per_cycle);
    settling_bursts_ += 2 * (master.max_pending + master.weight);
  }
  seats_.push_back({has_priorities ? interconnect.npu_priority : 0, interconnect.npu_weight});
  settling_cycles_ = settling_bursts_ / bursts_per_cycle;
}

double Arbiter::next_choice() const {
  double earliest = std::numeric_limits<double>::max();
  for (const MasterStream& stream : streams_) earliest = std::min(earliest, stream.request());
  return std::max(earliest, shared_.free_at());
}

size_t Arbiter::grant(double time, std::optional<double> npu_offer) {
  size_t winner = 0;
  std::tuple<int, double, uint64_t> best{1, 0, 0};
  for (size_t n = 0; n < seats_.size(); ++n) {
    const double request = n < streams_.size() ? streams_[n].request() : npu_offer.value_or(2 * time + 1);
    const std::tuple rank{-seats_[n].priority, is_first_come_ ? request : 0.0, seats_[n].last_turn};
    if (request > time || rank >= best) continue;
    best = rank;
    winner = n;
  }
  if (Seat& seat = seats_[winner]; ++seat.bursts_in_turn == seat.weight) {
    seat.bursts_in_turn = 0;
    seat.last_turn = ++turns_;
  }
  return winner;
}

void Arbiter::skip_to(double time) {
  const double from = std::max(caught_up_to_, shared_.free_at());
  for (size_t n = 0; n < streams_.size(); ++n) streams_[n].skip(from, time, shares_[n]);
  caught_up_to_ = time;
}

void Arbiter::catch_up(double time) {
  if (time - std::max(caught_up_to_, shared_.free_at()) > 2 * settling_cycles_) skip_to(time - settling_cycles_);
  // The count ends it only where a burst is too short to be told apart in so long a time.
  for (int bursts = 0; bursts < 4 * settling_bursts_; ++bursts) {
    const double choice = next_choice();
    if (choice >= time) {
      caught_up_to_ = std::max(caught_up_to_, time);
      return;
    }
    streams_[grant(choice, std::nullopt)].send(shared_);
  }
  for (size_t n = 0; n < streams_.size(); ++n) streams_[n].skip(time, time, shares_[n]);
  caught_up_to_ = time;
}

Arbiter::Served Arbiter::serve(Cycle offered, Address address, uint64_t bytes, bool write) {
  const auto time = static_cast<double>(offered);
  catch_up(time);
  npu_passed_over_ = std::max<int64_t>(0, npu_passed_over_ - kMostPassedOverInTheMean);
  for (size_t winner = 0; (winner = grant(std::max(time, shared_.free_at()), time)) != streams_.size();) {
    streams_[winner].send(shared_);
    if (seats_[winner].priority > seats_.back().priority && ++npu_passed_over_ > kMostPassedOverAtOnce) fail_starved();
  }

  const double start = std::max(time, npu_served_until_), start_alone = std::max(time, alone_.free_at());
  const Cycle done = shared_.serve(offered, address, bytes, write);
  const Cycle done_alone = alone_.serve(offered, address, bytes, write);
  npu_served_until_ = shared_.free_at();
  const double cycles = npu_served_until_ - start;
  return {done, done_alone, cycles, cycles - (alone_.free_at() - start_alone)};
}

std::vector<MasterTraffic> Arbiter::take_traffic(Cycle now) {
  catch_up(static_cast<double>(now));
  std::vector<MasterTraffic> traffic;
  traffic.reserve(streams_.size());
  for (MasterStream& stream : streams_) traffic.push_back(stream.take_traffic(now));
  return traffic;
}

void Arbiter::fail_starved() const {
  std::string names;
  for (size_t n = 0; n < masters_.size(); ++n) {
    if (seats_[n].priority > seats_.back().priority)
      names += (names.empty() ? "masters." : ", masters.") + masters_[n].name;
  }
  fail(Status::bad_input,
       "the NPU is starved of {0}: nearly all of it goes to a higher priority ({1}). Lower that rate, raise "
       "interconnect.npu_priority or choose another interconnect.arbitration",
       masters_.front().memory, names);
}

}  // namespace npuemu
