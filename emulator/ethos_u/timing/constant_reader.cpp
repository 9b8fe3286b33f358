#include "emulator/ethos_u/timing/constant_reader.h"

#include <bit>

#include "emulator/ethos_u/timing/box.h"

namespace npuemu::ethos_u {
namespace {

/// The buffer's size may differ between requests, so its space is counted in parts of the whole.
constexpr int kWholeBuffer = 1 << 20;

}  // namespace

ConstantReader::ConstantReader(Process& process, const Hardware& hardware)
    : hardware_(hardware), channel_(hardware.channel(process)), buffer_(kWholeBuffer) {
  process.start(run());
}

Task ConstantReader::run() {
  Process& process = channel_.process();
  while (true) {
    const Request request = co_await requests_.pop(process);
    const RegionRoute& region = hardware_.regions[request.region];
    const int buffer_bytes = request.buffer_beats * hardware_.npu.beat_bytes();
    const int burst_bytes =
        std::bit_floor<unsigned>(std::min(std::min(region.route.burst_bytes, request.burst_bytes), buffer_bytes));
    const int beat_space = kWholeBuffer / request.buffer_beats;
    int64_t streams = std::ssize(request.streams);
    while (streams > 1 && request.streams[streams - 1].length == 0) --streams;
    for (int64_t repeat = 0; repeat < request.repeats; ++repeat) {
      std::array<Run, 4> runs;
      for (size_t n = 0; n < runs.size(); ++n)
        runs[n] = {region.base + request.streams[n].offset, request.streams[n].length};
      // The decoders take turns.
      for (int64_t left = total_bytes(request.streams), turn = 0; left > 0; turn = turn + 1 == streams ? 0 : turn + 1) {
        Run& run = runs[turn];
        if (run.bytes == 0) continue;
        const Run burst = run.take_burst(burst_bytes);
        const int space = channel_.beats(burst) * beat_space;
        while (!buffer_.take(space)) co_await buffer_.refilled(process);
        co_await channel_.turn(region.route, std::max(request.start, buffer_.ready_at()));
        const Cycle start = channel_.time();
        const Cycle arrival = channel_.read(region.route, burst, *request.cost);
        note_activity(request.cost->engines[Engine::weight_dma], start, arrival);
        arrivals_.push({arrival, burst.bytes, space});
        left -= burst.bytes;
      }
    }
  }
}

}  // namespace npuemu::ethos_u
