#include "memory/bank_timer.h"

#include <algorithm>
#include <cmath>

namespace npuemu {
namespace {

constexpr Address kNoRow = UINT64_MAX;
constexpr uint64_t kNanoseconds = 1'000'000'000;

}  // namespace

BankTimer::BankTimer(const BankSettings& settings, uint64_t clock_hz)
    : settings_(settings),
      clock_hz_(clock_hz),
      uneven_bits_(settings.refresh_ns != 0 || settings.row_ns != 0 || settings.seek_ns != 0 ? UINT64_MAX
                                                                                             : settings.word_bytes - 1),
      command_(seconds(settings.command_ns, kNanoseconds)),
      seek_(seconds(settings.seek_ns, kNanoseconds)),
      row_(seconds(settings.row_ns, kNanoseconds)),
      refresh_(seconds(settings.refresh_ns, kNanoseconds)),
      refresh_interval_(seconds(settings.refresh_interval_ns, kNanoseconds)),
      next_refresh_(refresh_interval_),
      open_row_(settings.row_banks, kNoRow) {
  for (const bool write : {false, true}) {
    const bool has_own_rate = write && settings.write_bytes_per_second != 0;
    const uint64_t rate = has_own_rate ? settings.write_bytes_per_second : settings.bytes_per_second;
    per_byte_[write] = rate == 0 ? 0 : seconds(1, rate);
    const int latency_ns = write ? settings.write_latency_ns.value_or(settings.latency_ns) : settings.latency_ns;
    latency_[write] = std::llround(latency_ns * (static_cast<double>(clock_hz) / kNanoseconds));
  }
}

BankTimer::FineCycles BankTimer::seconds(uint64_t numerator, uint64_t denominator) const {
  const FineCycles cycles = FineCycles{numerator} * clock_hz_;
  return fine(cycles / denominator) + fine(cycles % denominator) / denominator;
}

Cycle BankTimer::serve_unevenly(Cycle offered, Address address, uint64_t bytes, bool write) {
  FineCycles time = earliest_start(offered);
  if (settings_.refresh_ns != 0 && time >= next_refresh_) time = after_refresh(time);
  if (settings_.row_ns != 0) time += row_ * static_cast<unsigned>(open_rows(address, address + bytes - 1));

  // A burst that follows on finds its first word fetched already.
  const bool follows_on = address == next_address_;
  const Address in_word = settings_.word_bytes - 1;
  const Address first = (address + (follows_on ? in_word : 0)) & ~in_word, end = (address + bytes + in_word) & ~in_word;
  if (settings_.seek_ns != 0 && !follows_on) time += seek_;
  next_address_ = address + bytes;
  return occupy(time, end - first, write);
}

/// A refresh that is due waits for the burst under way, and closes every row.
BankTimer::FineCycles BankTimer::after_refresh(FineCycles start) {
  const FineCycles due = start - (start - next_refresh_) % refresh_interval_;
  next_refresh_ = due + refresh_interval_;
  std::ranges::fill(open_row_, kNoRow);
  return std::max(start, std::max(due, busy_until_) + refresh_);
}

void BankTimer::visit_state(StateVisitor& state) {
  const FineCycles now = fine(state.now());
  const auto visit_time = [&](FineCycles& time, FineCycles initial) {
    const FineCycles from_now = time - now - initial;
    std::array<uint64_t, 2> halves{whole(from_now), static_cast<uint64_t>(from_now)};
    for (uint64_t& half : halves) state.value(half);
    time = now + initial + fine(halves[0]) + halves[1];
  };
  state.setting(clock_hz_);
  // A refresh that began after the last burst may not have ended.
  busy_until_ = std::max(busy_until_, now - std::min(now, refresh_));
  visit_time(busy_until_, 0);
  state.value(next_address_);
  for (Address& row : open_row_) state.value(row, kNoRow);
  if (settings_.refresh_ns == 0) return;
  state.repeats_every(whole(refresh_interval_));
  if (next_refresh_ < now) next_refresh_ = now - (now - next_refresh_) % refresh_interval_;
  visit_time(next_refresh_, refresh_interval_);
}

/// Returns how many were closed. Neighbouring rows lie in different banks.
int BankTimer::open_rows(Address first, Address last) {
  int opened = 0;
  for (Address row = first / settings_.row_bytes; row <= last / settings_.row_bytes; ++row) {
    Address& open = open_row_[row % open_row_.size()];
    opened += open != row ? 1 : 0;
    open = row;
  }
  return opened;
}

}  // namespace npuemu
