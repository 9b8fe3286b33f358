#pragma once

#include <algorithm>
#include <cstdint>

#include "dma/axi_master.h"
#include "simulation/mailbox.h"
#include "support/integers.h"

namespace npuemu {

/// What the channels of one DMA controller share.
struct ChannelSettings {
  int beat_bytes;
  int write_beats_per_cycle;  ///< Over all sockets.
  /// A channel lets the others catch up after this many bursts, or when it is this many cycles ahead of them.
  int bursts_per_event;
  int cycles_per_event;
  Cycle origin = 0;  ///< A channel's times count from this one of its process.
};

/// One stream of bursts. Call `co_await channel.turn(route, time)` before each read or write.
class Channel {
 public:
  Channel(Process& process, AxiMaster& bus, const ChannelSettings& settings)
      : process_(process), bus_(bus), settings_(settings) {}

  Process& process() const { return process_; }
  AxiMaster& bus() const { return bus_; }
  int beats(const Run& burst) const {
    if (settings_.beat_bytes == 0) __builtin_unreachable();  // It spares every burst a test.
    return burst.beats(settings_.beat_bytes);
  }
  /// When it can offer its next burst.
  Cycle time() const { return time_; }
  /// What it sends next does not depend on what it has sent.
  void begin_stream() { time_ = stream_length_ = batch_ = 0; }

  [[nodiscard, gnu::always_inline]] Process::Pause turn(const Route& route, Cycle earliest) {
    time_ = std::max(std::max(time_, earliest), process_.now() - settings_.origin);
    return next_turn(route);
  }

  /// The same just after a burst, if the next has nothing else to wait for.
  [[nodiscard, gnu::always_inline]] Process::Pause next_turn(const Route& route) {
    const Cycle now = process_.now() - settings_.origin;
    // Only long streams to SRAM are batched. Elsewhere bursts are few, and a change of order can cost a whole latency.
    if (route.port == Port::sram && stream_length_ >= settings_.bursts_per_event &&
        ++batch_ < settings_.bursts_per_event && time_ <= now + settings_.cycles_per_event) {
      return {process_, true};
    }
    batch_ = 0;
    return process_.until(settings_.origin + time_);
  }

  /// Returns when the last beat has come.
  [[gnu::always_inline]] Cycle read(const Route& route, const Run& burst, Cost& cost) {
    return send(route, burst, false, cost.traffic[route.port].read);
  }

  /// Returns when the response has come. The data has left by time().
  [[gnu::always_inline]] Cycle write(const Route& route, const Run& burst, Cost& cost) {
    return send(route, burst, true, cost.traffic[route.port].write);
  }

  /// Either of those, by a path that leads to the address.
  [[gnu::always_inline]] Cycle send(const BankPath& path, Address address, int count, bool write, Flow& flow) {
    return note(path.send(address, count, write, settings_.origin + time_), count, write, flow);
  }

 private:
  [[gnu::always_inline]] Cycle send(const Route& route, const Run& burst, bool write, Flow& flow) {
    const int count = beats(burst);
    const BurstTimes times = bus_.send(route, burst.address, count, write, settings_.origin + time_);
    if ((times.cache_hits | times.cache_misses) != 0) {
      flow.cache_hits += times.cache_hits;
      flow.cache_misses += times.cache_misses;
    }
    if (MemoryMeter* meter = bus_.meter()) [[unlikely]] {
      meter->count(route.port, burst.address, count, write, flow.moved);
    }
    return note(times, count, write, flow);
  }

  [[gnu::always_inline]] Cycle note(const BurstTimes& times, int count, bool write, Flow& flow) {
    const int rate = settings_.write_beats_per_cycle;
    time_ = times.accepted - settings_.origin + (!write ? 1 : rate == 1 ? count : ceil_div(count, rate));
    flow.beats += count;
    stream_length_ = ++flow.bursts;
    return times.done - settings_.origin;
  }

  Process& process_;
  AxiMaster& bus_;
  ChannelSettings settings_;
  Cycle time_ = 0;
  int batch_ = 0;
  int64_t stream_length_ = 0;  ///< The bursts so far of the command that it last worked for.
};

/// Empties a buffer into memory, in order.
class WriteChannel {
 public:
  /// `finished` is called for each finish(), with the time by which all before it are in memory.
  WriteChannel(const Channel& channel, int buffer_space, std::function<void(Cycle)> finished);

  Pool& buffer() { return buffer_; }

  /// `space` is given back to the buffer when the burst has left. The route must last until then.
  [[gnu::always_inline]] void write(const Route& route, Run burst, Cycle ready, Cost& cost, int space) {
    // Built apart and then copied, it would stall the host on its own stores.
    Request& request = requests_.append();
    request.route = &route;
    request.burst = burst;
    request.ready = ready;
    request.cost = &cost;
    request.space = space;
  }
  /// Gives space back in its turn, without a burst.
  void release(Cycle ready, int space) { requests_.push({.ready = ready, .space = space}); }
  /// Marks the end of something that another process waits for.
  void finish(Cycle ready) { requests_.push({.ready = ready, .finishes = true}); }

 private:
  struct Request {
    const Route* route = nullptr;  ///< Null without a burst.
    Run burst;
    Cycle ready = 0;
    Cost* cost = nullptr;
    int space = 0;
    bool finishes = false;  ///< Only without a burst.
  };

  Task run();

  Channel channel_;
  Pool buffer_;
  Mailbox<Request> requests_;
  std::function<void(Cycle)> finished_;
};

}  // namespace npuemu
