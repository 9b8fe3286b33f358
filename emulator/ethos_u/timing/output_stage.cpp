#include "emulator/ethos_u/timing/output_stage.h"

#include <cmath>

#include "emulator/ethos_u/timing/unit_rates.h"

namespace npuemu::ethos_u {
namespace {

/// Moves `time` on to `ready` and returns by how much.
Cycle stall_until(double& time, Cycle ready) {
  const double stall = static_cast<double>(ready) - time;
  if (stall <= 0) return 0;
  time += stall;
  return std::llround(stall);
}

}  // namespace

OutputStage::OutputStage(const Processes& processes, const Hardware& hardware, std::array<Signal*, 2> progress)
    : process_(processes.unit),
      hardware_(hardware),
      progress_(progress),
      scales_(processes.scale_reader, hardware),
      writer_(hardware.channel(processes.writer), hardware.parameters.output_buffer_bytes,
              [this](Cycle time) { block_written(time); }) {
  process_.start(run());
}

void OutputStage::issue(KernelWork& work, int64_t positions) {
  unwritten_.push_back(&work);
  const ChannelScales& scales = work.first().channel_scales;
  if (scales.stream_count == 0) return;
  scales_.read({.region = scales.region,
                .streams = {scales.streams[0], scales.streams[1]},
                .repeats = positions,
                .burst_bytes = hardware_.parameters.short_burst_bytes,
                .buffer_beats = hardware_.parameters.scale_buffer_beats * scales.stream_count,
                .start = work.issued,
                .cost = work.cost});
}

Task OutputStage::run() {
  bool starts_block = true;
  while (true) {
    const Piece piece = co_await pieces_.pop(process_);
    KernelWork& work = *piece.work;
    stall_until(time_, piece.ready);
    const Cycle start = std::ceil(time_);
    if (starts_block) time_ += hardware_.parameters.output_block_cycles;
    starts_block = piece.ends_block;
    // A channel's record is read once for the block, with its first rows.
    if (work.first().channel_scales.stream_count > 0 && piece.box.y % work.first().block.height == 0) {
      co_await await_scales(piece);
    }

    double cycles = 0;
    for (const ExecutedOperation* link : work.chain) {
      cycles += output_unit_cycles(hardware_.npu, link->operation, piece.box.size);
    }
    cycles *= 100.0 / hardware_.parameters.output_unit_speed_percent;
    if (work.last().ofm.storage == Storage::memory) {
      co_await emit(piece, cycles);
    } else {
      time_ += cycles;
    }

    work.output_unit_end = std::ceil(time_);
    Activity& activity = work.cost->engines[Engine::output_unit];
    note_activity(activity, start, work.output_unit_end);
    activity.busy += std::llround(cycles);
    accumulators_.give_back(piece.accumulators, work.output_unit_end);
    if (piece.ends_block) writer_.finish(work.output_unit_end);
  }
}

Task OutputStage::await_scales(const Piece& piece) {
  const Operation& op = piece.work->first();
  const int64_t total = total_bytes(op.channel_scales.streams);
  const auto bytes_before = [&](int32_t channel) { return total * channel / op.size.depth; };
  int64_t needed = bytes_before(piece.box.channel + piece.box.size.depth) - bytes_before(piece.box.channel);
  while (needed > 0) {
    const ConstantReader::Piece records = co_await scales_.take(process_, needed);
    piece.work->scale_stall_cycles += stall_until(time_, records.arrival);
    scales_.consumed(records, std::ceil(time_));
    needed -= records.bytes;
  }
}

Task OutputStage::emit(const Piece& piece, double cycles) {
  KernelWork& work = *piece.work;
  const FeatureMap& ofm = work.last().ofm;
  const RegionRoute& region = hardware_.regions[ofm.region];
  list_runs(ofm, operand_box(ofm, stored_box(work.last(), piece.box)), region.base, true, runs_);
  int64_t bytes = 0;
  for (const Run& run : runs_) bytes += run.bytes;
  const double cycles_per_byte = cycles / static_cast<double>(bytes);
  if (work.blocks_written == 0 && work.cost->engines[Engine::output_dma].start == 0) {
    work.cost->engines[Engine::output_dma].start = std::ceil(time_);
  }
  for (Run run : runs_) {
    while (run.bytes > 0) {
      const Run burst = run.take_burst(region.route.burst_bytes);
      const int space = std::min<int>(burst.bytes, hardware_.parameters.output_buffer_bytes);
      while (!writer_.buffer().take(space)) co_await writer_.buffer().refilled(process_);
      work.write_stall_cycles += stall_until(time_, writer_.buffer().ready_at());
      time_ += cycles_per_byte * static_cast<double>(burst.bytes);
      writer_.write(region.route, burst, static_cast<Cycle>(time_), *work.cost, space);
    }
  }
}

void OutputStage::block_written(Cycle time) {
  KernelWork& work = *unwritten_.front();
  const int64_t blocks_after = work.blocks - ++work.blocks_written;
  if (blocks_after <= KernelWork::kMaxBlockdep) work.written_at[blocks_after] = time;
  if (work.last().ofm.storage == Storage::memory) work.cost->engines[Engine::output_dma].end = time;
  if (work.finished()) unwritten_.pop_front();
  if (blocks_after > KernelWork::kMaxBlockdep) return;
  for (Signal* signal : progress_) signal->notify();
}

}  // namespace npuemu::ethos_u
