#include "dma/stream_engine.h"

#include <bit>

namespace npuemu {

void StreamEngine::start(const Job& job) {
  job_ = job;
  StreamPattern& pattern = job_.pattern;
  if (pattern.run_offset == pattern.run_bytes || pattern.runs == 1) {
    pattern.run_bytes *= std::exchange(pattern.runs, 1);
    if (pattern.line_offset == pattern.run_bytes) pattern.run_bytes *= std::exchange(pattern.lines, 1);
  }
  total_bytes_ = pattern.frames * pattern.frame_bytes();
  moved_bytes_ = frame_ = line_ = run_ = 0;
  run_address_ = pattern.run(0, 0, 0).address;
  left_ = {};
  done_ = job.start;
  path_ = {};
  bursts_by_beats_ = {};
  channel_.begin_stream();
  to_datapath_ = {};
  from_datapath_ = {};
  for (int slice = 0; slice < kSlack; ++slice) (job.writes ? to_datapath_ : from_datapath_).push(job.start);
  channel_.process().start(run());
}

StreamEngine::BurstCounts StreamEngine::bursts() const {
  BurstCounts counts{};
  for (size_t beats = 1; beats < bursts_by_beats_.size(); ++beats) {
    counts[std::bit_width(beats - 1)] += bursts_by_beats_[beats];
  }
  return counts;
}

[[gnu::always_inline]] inline Run StreamEngine::next_run() {
  const StreamPattern& pattern = job_.pattern;
  const Run run{run_address_, pattern.run_bytes};
  run_address_ += pattern.run_offset;
  if (++run_ < pattern.runs) return run;
  run_ = 0;
  if (++line_ == pattern.lines) {
    line_ = 0;
    ++frame_;
  }
  run_address_ = pattern.run(frame_, line_, 0).address;
  return run;
}

// On the chip each run is a burst of its own. To external memory, those within one line go together.
Run StreamEngine::with_following_runs(Run burst) {
  while (left_.bytes == 0 && moved_bytes_ < total_bytes_) {
    left_ = next_run();
    const Address end = burst.address + burst.bytes, block_mask = -static_cast<Address>(job_.route.burst_bytes);
    if (left_.address < end || (left_.address & block_mask) != (burst.address & block_mask)) break;
    const Run more = left_.take_burst(job_.route.burst_bytes);
    moved_bytes_ += more.bytes;
    burst.bytes = static_cast<int64_t>(more.address - burst.address) + more.bytes;
  }
  return burst;
}

[[gnu::always_inline]] inline Run StreamEngine::next_burst() {
  if (left_.bytes == 0) left_ = next_run();
  const Run burst = left_.take_burst(job_.route.burst_bytes);
  moved_bytes_ += burst.bytes;
  return job_.route.port == Port::ext ? with_following_runs(burst) : burst;
}

Cycle StreamEngine::send_by_bus(Run burst) {
  path_ = channel_.bus().path_to_bank(job_.route, burst.address, job_.writes);
  return job_.writes ? channel_.write(job_.route, burst, *job_.cost) : channel_.read(job_.route, burst, *job_.cost);
}

template <bool kWrites>
Process::Pause StreamEngine::send_bursts() {
  Traffic& traffic = job_.cost->traffic[job_.route.port];
  Flow& flow = kWrites ? traffic.write : traffic.read;
  for (Run burst = std::exchange(burst_, {});;) {
    const int beats = channel_.beats(burst);
    ++bursts_by_beats_[std::min<size_t>(beats, bursts_by_beats_.size() - 1)];
    const bool is_direct = path_.leads_to(burst.address);
    done_ = std::max(done_, is_direct ? channel_.send(path_, burst.address, beats, kWrites, flow) : send_by_bus(burst));
    if (moved_bytes_ >= due_bytes_) return {channel_.process(), true};
    burst = next_burst();
    if (const Process::Pause pause = channel_.next_turn(job_.route); !pause.ready) {
      burst_ = burst;
      return pause;
    }
  }
}

Task StreamEngine::run() {
  burst_ = {};
  EvenSteps bytes(total_bytes_, job_.slices);
  due_bytes_ = 0;
  for (int64_t slice = 0; slice < job_.slices; ++slice) {
    ready_ = co_await from_datapath_.pop(channel_.process());
    due_bytes_ += bytes.next();
    if (moved_bytes_ < due_bytes_) {
      burst_ = next_burst();
      co_await channel_.turn(job_.route, ready_);
    }
    while (burst_.bytes != 0) {
      const Process::Pause pause = job_.writes ? send_bursts<true>() : send_bursts<false>();
      co_await pause;
    }
    to_datapath_.push(job_.writes ? std::max(done_, ready_) : done_);
  }
}

}  // namespace npuemu
