#pragma once

#include <cstdint>
#include <deque>

#include "emulator/ethos_u/timing/work.h"

namespace npuemu::ethos_u {

/// Fetches commands ahead of the parser, as far as its buffer allows.
class CommandReader {
 public:
  CommandReader(Process& process, const Hardware& hardware, Cost& cost)
      : hardware_(hardware), channel_(hardware.channel(process)), cost_(cost) {}

  /// Drops what was fetched ahead.
  void jump(uint32_t offset);

  /// Parses up to `offset`, a word a cycle, and moves `time` on by how long that takes.
  Task parse_until(uint32_t offset, Cycle& time);

 private:
  struct Fetched {
    uint32_t end;
    Cycle arrival;
  };

  const Hardware& hardware_;
  Channel channel_;
  Cost& cost_;
  uint32_t parsed_ = 0;
  uint32_t requested_ = 0;
  std::deque<Fetched> buffer_;
};

}  // namespace npuemu::ethos_u
