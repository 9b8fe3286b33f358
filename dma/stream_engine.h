#pragma once

#include <array>

#include "dma/channels.h"
#include "dma/stream_pattern.h"

namespace npuemu {

/// Cuts an amount into so many whole steps, each ending at its exact place rounded down.
class EvenSteps {
 public:
  EvenSteps(uint64_t amount, uint64_t steps) : steps_(steps), whole_(amount / steps), rest_(amount % steps) {}

  uint64_t next() {
    owed_ += rest_;
    const bool is_longer = owed_ >= steps_;
    owed_ -= is_longer ? steps_ : 0;
    return whole_ + (is_longer ? 1 : 0);
  }

 private:
  uint64_t steps_;
  uint64_t whole_;
  uint64_t rest_;
  uint64_t owed_ = 0;
};

/// The bus side of a Neural-ART stream engine. An epoch is timed in equal slices, and the engine moves the same share
/// of its bytes for each: a reader up to one slice ahead of the datapath, a writer up to one behind.
class StreamEngine {
 public:
  struct Job {
    StreamPattern pattern;
    bool writes = false;
    Route route;
    int64_t slices = 1;
    Cycle start = 0;
    Cost* cost = nullptr;
  };

  /// Of 1, 2, 4 and 8 beats.
  using BurstCounts = std::array<uint64_t, 4>;

  explicit StreamEngine(const Channel& channel) : channel_(channel) {}

  void start(const Job& job);

  /// For each slice: when a reader's bytes have come, or a writer has room. A writer then gives a further kSlack, the
  /// last of which is when all is in memory.
  Mailbox<Cycle>& to_datapath() { return to_datapath_; }
  /// For each slice: when the datapath is done with it.
  Mailbox<Cycle>& from_datapath() { return from_datapath_; }
  BurstCounts bursts() const;

  static constexpr int kSlack = 2;

 private:
  Task run();

  Run next_run();
  Run with_following_runs(Run burst);
  Run next_burst();
  /// Sends `burst_` and those that follow it in this slice, until the channel must wait for its turn.
  template <bool kWrites>
  Process::Pause send_bursts();
  /// For a burst that `path_` does not lead to.
  Cycle send_by_bus(Run burst);

  Channel channel_;
  Job job_;
  Mailbox<Cycle> to_datapath_;
  Mailbox<Cycle> from_datapath_;
  BankPath path_;
  std::array<uint64_t, 9> bursts_by_beats_{};  ///< The last also counts those with more.
  int64_t total_bytes_ = 0;
  int64_t moved_bytes_ = 0;  ///< With those of `burst_`.
  int64_t due_bytes_ = 0;    ///< By the end of this slice.
  Cycle ready_ = 0;          ///< When the slice may begin.
  Cycle done_ = 0;
  Run burst_;  ///< The next to be sent; empty at the end of a slice.
  Run left_;   ///< Of the current run.

  // The next run.
  int64_t frame_ = 0;
  int64_t line_ = 0;
  int64_t run_ = 0;
  uint32_t run_address_ = 0;
};

}  // namespace npuemu
