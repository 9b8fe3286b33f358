#include "traces/viewers/rates.h"

#include <cmath>

namespace npuemu {
namespace {

constexpr double kUnitsInOne = 1e6;

}  // namespace

void Rates::spread(size_t rate, uint64_t amount, Cycle start, Cycle end) {
  start = std::max(start, flushed_);
  if (amount == 0 || end <= start) return;
  const int64_t level = std::llround(kUnitsInOne * static_cast<double>(amount) / static_cast<double>(end - start));
  changes_[start][rate] += level;
  changes_[end][rate] -= level;
}

void Rates::add(const Cost& cost) {
  size_t rate = 0;
  for (const Traffic& traffic : cost.traffic) {
    for (const Flow& flow : {traffic.read, traffic.write})
      spread(rate++, flow.beats * beat_bytes_, cost.start, cost.end);
  }
  const Activity& mac = cost.engines[Engine::mac];
  spread(rate, mac.busy, mac.start, mac.end);
}

void Rates::flush(Cycle until) {
  for (; !changes_.empty() && changes_.begin()->first < until; changes_.erase(changes_.begin())) {
    const auto& [time, change] = *changes_.begin();
    flushed_ = time;
    for (size_t rate = 0; rate < change.size(); ++rate) {
      if (change[rate] != 0) sample_(rate, time, static_cast<double>(levels_[rate] += change[rate]) / kUnitsInOne);
    }
  }
}

}  // namespace npuemu
