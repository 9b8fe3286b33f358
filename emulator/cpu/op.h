#pragma once

#include <cstdint>

namespace npuemu::cpu {

class Core;
struct Op;

using Handler = void (*)(Core&, const Op&);

/// An instruction, ready to run.
struct Op {
  Handler run;
  Handler run_if_passed;  ///< In an IT block, what `run` calls.
  Handler step;           ///< Does what `run` does, and goes on to the next instruction itself: see steps.h.
  Handler step_if_passed;
  mutable const Op* link;  ///< The block that this branch led to, if steps may go there by themselves.

  /// The row's fields, after its rules. Only `i` and `j` are wider than a byte.
  uint32_t i, j;
  uint8_t a, b, c, d, e, f, g, h, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z;

  uint32_t pc;
  uint32_t encoding;
  uint16_t cycles;  ///< From the start of its block to its own end.
  uint16_t count;   ///< The same in instructions.
  uint8_t size;
  uint8_t it;  ///< ITSTATE before and after it.
  uint8_t next_it;
  bool awaits_fetch;  ///< It is in a memory that waits.
  bool ends_block;
  mutable uint8_t memory_hint;  ///< For GuestMemory::readable_at_once and writable_at_once.

  bool in_it_block() const { return it != 0; }
  uint32_t next_pc() const { return pc + size; }
};

}  // namespace npuemu::cpu
