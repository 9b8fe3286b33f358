#include "emulator/ethos_u/timing/copy_engine.h"

#include <bit>

namespace npuemu::ethos_u {

CopyEngine::CopyEngine(Process& reader, Process& writer, const Hardware& hardware, Signal& progress)
    : hardware_(hardware),
      progress_(progress),
      reader_(hardware.channel(reader)),
      writer_(hardware.channel(writer), hardware.parameters.copy_buffer_beats, [this](Cycle time) { finish(time); }) {
  reader.start(run());
}

Task CopyEngine::run() {
  while (true) {
    const TransferWork& work = *co_await issued_.pop(reader_.process());
    const Transfer& transfer = work.executed->transfer;
    ready_ = work.issued;
    work.cost->start = work.issued;
    for (int64_t plane = 0; plane < transfer.planes; ++plane) {
      if (transfer.indexed()) {
        const RegionRoute& region = hardware_.regions[transfer.index_region];
        const int64_t bytes = int64_t{4} * transfer.rows;
        Run indices{region.base + transfer.index_offset + plane * (bytes + transfer.index_skip), bytes};
        for (const Cycle start = ready_; indices.bytes > 0;) {
          co_await reader_.turn(region.route, start);
          ready_ = reader_.read(region.route, indices.take_burst(region.route.burst_bytes), *work.cost);
        }
      }
      for (int64_t row = 0; row < transfer.rows; ++row) {
        const auto offset = [&](const Transfer::End& end) {
          const int64_t number = end.indexed ? work.executed->rows[plane * transfer.rows + row] : row;
          return end.offset + plane * end.plane_stride + number * end.row_stride;
        };
        co_await copy(work, offset(transfer.source), offset(transfer.destination));
      }
    }
    writer_.finish(ready_);
  }
}

Task CopyEngine::copy(const TransferWork& work, int64_t source_offset, int64_t destination_offset) {
  const Transfer& transfer = work.executed->transfer;
  const RegionRoute& source = hardware_.regions[transfer.source.region];
  const RegionRoute& destination = hardware_.regions[transfer.destination.region];
  const unsigned buffer_bytes = hardware_.parameters.copy_buffer_beats * hardware_.npu.beat_bytes();
  const int burst_bytes = std::min<int>(source.route.burst_bytes, std::bit_floor(buffer_bytes));
  Run from{source.base + source_offset, transfer.length};
  Address to = destination.base + destination_offset;
  while (from.bytes > 0) {
    const Run burst = from.take_burst(burst_bytes);
    int space = reader_.beats(burst);
    while (!writer_.buffer().take(space)) co_await writer_.buffer().refilled(reader_.process());
    co_await reader_.turn(source.route, std::max(ready_, writer_.buffer().ready_at()));
    const Cycle arrival =
        transfer.source.internal ? reader_.time() + space : reader_.read(source.route, burst, *work.cost);
    for (Run run{to, transfer.destination.internal ? 0 : burst.bytes}; run.bytes > 0;) {
      const Run part = run.take_burst(destination.route.burst_bytes);
      const int freed = std::min(space, reader_.beats(part));
      writer_.write(destination.route, part, arrival, *work.cost, freed);
      space -= freed;
    }
    if (space > 0) writer_.release(arrival, space);
    to += burst.bytes;
  }
}

void CopyEngine::finish(Cycle time) {
  TransferWork& work = *unfinished_.front();
  unfinished_.pop_front();
  work.cost->end = time;
  work.cost->engines[Engine::copy_dma] = {work.cost->start, time};
  work.finished = true;
  progress_.notify();
}

}  // namespace npuemu::ethos_u
