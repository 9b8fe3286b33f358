#pragma once

#include <deque>

#include "traces/cost.h"

namespace npuemu {

/// When the NPU had bursts at a memory, and how much of that time other masters took. A command's part is asked for
/// only when it retires, so this keeps the time since, more coarsely the longer that is.
class WaitLog {
 public:
  struct Waits {
    double cycles = 0;
    double lost = 0;
  };

  /// For waits that end at this time.
  void add(Cycle time, const Waits& waits);
  /// Takes out those that had ended by then.
  Waits take(Cycle until);

 private:
  static constexpr Cycle kFinestGrain = 16;
  static constexpr size_t kMostEntries = 4096;

  struct Entry {
    Cycle time;
    Waits waits;
  };

  std::deque<Entry> entries_;
  Cycle grain_ = kFinestGrain;
};

}  // namespace npuemu
