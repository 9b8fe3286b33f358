// Simulates the product's networks on the chip, one inference at a time, after other networks and among other masters.
#pragma once

#include "cache/cache_tags.h"
#include "emulator/workload/product.h"
#include "traces/figures.h"

namespace npuemu::workload {

/// Bit n is task n.
using TaskSet = uint64_t;

/// What one inference came to.
struct Inference {
  std::vector<Cycle> npu_cycles;     ///< For each job of the NPU.
  std::vector<uint64_t> cpu_cycles;  ///< Before each of those, and after the last.
  Usage usage;
  std::vector<MasterTraffic> masters;  ///< While the NPU ran. One for each, or none.
  std::vector<Finding> findings;
};

class Inferences {
 public:
  /// The product must outlive it.
  explicit Inferences(const Product& product) : product_(product) {}

  /// A warm inference of a task's network, where `evictors` have each run once since its last.
  Inference simulate(size_t task, TaskSet evictors, const std::vector<MasterSettings>& masters);
  /// Whether it leaves anything in a cache. If not, it neither evicts nor is evicted.
  bool uses_cache(size_t task);

 private:
  /// The tags of each cache of an NPU.
  using Contents = std::vector<CacheTags>;

  const Contents& contents_after(size_t task, TaskSet evictors);
  Inference run(size_t task, Contents& contents, const std::vector<MasterSettings>& masters);

  const Product& product_;
  std::map<std::pair<size_t, TaskSet>, Contents> contents_;
  size_t simulations_ = 0;
};

}  // namespace npuemu::workload
