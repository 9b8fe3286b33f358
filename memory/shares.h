// How masters share one memory in the long run, in closed form.
#pragma once

#include <span>
#include <vector>

#include "memory/bank_settings.h"
#include "memory/master_settings.h"

namespace npuemu {

struct MasterShare {
  double bytes_per_second = 0;
  double load = 0;          ///< The part of the memory's time that this takes, seeks and all.
  bool is_starved = false;  ///< It gets less than its rate, or nothing if it has none.
};

/// What each master gets while all of them are active. The memory must have a rate. Seeks and rows are an estimate,
/// since they depend on how the bursts interleave.
std::vector<MasterShare> share_memory(const BankSettings& memory, Arbitration arbitration,
                                      std::span<const MasterSettings> masters);

}  // namespace npuemu
