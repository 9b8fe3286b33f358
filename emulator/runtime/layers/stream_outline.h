#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "isa/ethos_u/config.h"
#include "support/bytes.h"

namespace npuemu {

/// A stream's operations and DMAs, grouped by what their registers and addresses show. It serves reports only: a
/// wrong guess here moves cycles between rows of a table, and changes no result and no total.
struct StreamOutline {
  struct Entry {
    uint32_t offset = 0;
    bool is_transfer = false;
    bool chained = false;  ///< Its input comes straight from the operation before.
    size_t serves = 0;     ///< The entry that uses what a DMA moves; else itself.
    size_t group = 0;      ///< The first entry of the operator that it seems to be part of.
    std::string_view kind;
    std::string_view label;  ///< More exact than the kind: "max_pool", "add".
    int rank = 0;            ///< The highest in a layer gives the layer its kind.
    ethos_u::Extent output;  ///< Of all its stripes and depth slices together.
    size_t first_part = 0;   ///< The entry of its first stripe's first depth slice.
    int32_t row = 0;         ///< Where its own part lies in that output, like the next.
    int32_t channel = 0;
  };

  std::vector<Entry> entries;
  bool uses_fast_scratch = false;
  bool has_weights_in_arena = false;
};

/// Stops quietly at a command that cannot be decoded, which a run will report. It stops too once it has more
/// than `max_entries`.
StreamOutline outline_stream(const ethos_u::NpuConfig& npu, ByteView stream, size_t max_entries);

}  // namespace npuemu
