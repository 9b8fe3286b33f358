#include "emulator/ethos_u/timing/command_reader.h"

#include <bit>

namespace npuemu::ethos_u {

void CommandReader::jump(uint32_t offset) {
  parsed_ = requested_ = offset;
  buffer_.clear();
}

Task CommandReader::parse_until(uint32_t offset, Cycle& time) {
  const TimingParameters& parameters = hardware_.parameters;
  const RegionRoute& queue = hardware_.queue;
  const int burst_bytes = std::bit_floor(static_cast<unsigned>(
      std::min({parameters.short_burst_bytes, parameters.command_buffer_bytes, queue.route.burst_bytes})));
  while (true) {
    while (requested_ < hardware_.queue_size) {
      const Run burst = Run{queue.base + requested_, hardware_.queue_size - requested_}.take_burst(burst_bytes);
      if (requested_ + burst.bytes - parsed_ > parameters.command_buffer_bytes) break;
      co_await channel_.turn(queue.route, time);
      requested_ += burst.bytes;
      buffer_.push_back({requested_, channel_.read(queue.route, burst, cost_)});
    }
    if (parsed_ >= offset || buffer_.empty()) co_return;
    const uint32_t end = std::min(offset, buffer_.front().end);
    time = std::max(time, buffer_.front().arrival) + (end - parsed_) / 4;
    parsed_ = end;
    if (end == buffer_.front().end) buffer_.pop_front();
  }
}

}  // namespace npuemu::ethos_u
