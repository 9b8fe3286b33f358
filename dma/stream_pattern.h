#pragma once

#include <cstdint>

#include "dma/burst.h"

namespace npuemu {

/// The addresses that a Neural-ART stream engine walks: frames of lines of runs. A raw frame is one line of one run.
struct StreamPattern {
  Address base = 0;
  int64_t frames = 0;
  int64_t frame_offset = 0;
  int64_t repeat = 0;  ///< After this many frames it starts again, `repeat_offset` further on; 0 for never.
  int64_t repeat_offset = 0;
  int64_t lines = 1;
  int64_t line_offset = 0;
  int64_t runs = 1;  ///< In a line.
  int64_t run_offset = 0;
  int64_t run_bytes = 0;

  int64_t frame_bytes() const { return lines * runs * run_bytes; }

  /// Addresses have 32 bits and wrap, which is how an offset can be negative.
  Run run(int64_t frame, int64_t line, int64_t number) const {
    const int64_t start =
        repeat == 0 ? frame * frame_offset : frame % repeat * frame_offset + frame / repeat * repeat_offset;
    return {static_cast<uint32_t>(base + start + line * line_offset + number * run_offset), run_bytes};
  }

  /// A frame that is sent again, as kernels are, may be left out.
  template <typename Visit>
  void for_each_run(Visit&& visit) const {
    const int64_t distinct = repeat != 0 && repeat_offset == 0 ? std::min(frames, repeat) : frames;
    for (int64_t frame = 0; frame < distinct; ++frame) {
      for (int64_t line = 0; line < lines; ++line) {
        if (run_offset == run_bytes) {
          visit(Run{run(frame, line, 0).address, runs * run_bytes});
          continue;
        }
        for (int64_t number = 0; number < runs; ++number) visit(run(frame, line, number));
      }
    }
  }
};

}  // namespace npuemu
