#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "emulator/ethos_u/decode/footprint.h"
#include "isa/ethos_u/registers.h"
#include "support/bytes.h"
#include "support/error.h"

namespace npuemu::ethos_u {

/// The bytes from each base pointer to the end of the memory that it points into; empty if it points at none.
using Regions = std::array<MutableByteView, reg::kRegions>;

/// The faults that STATUS tells apart from a bad command.
struct BusFault : Error {
  BusFault(const std::string& message, const AccessKind& access, int in_region, FindingKind kind = FindingKind::fault)
      : Error(Status::guest_fault, message, kind), channel(access.channel), region(in_region) {}

  uint32_t channel;
  int region;  ///< Or kLocalRam.
};
struct WeightFault : Error {
  explicit WeightFault(const std::string& message) : Error(Status::guest_fault, message) {}
};

/// What decoding one weight stream takes, which only its content tells.
struct WeightStreamWork {
  uint64_t weights = 0;  ///< Decoded, with the zeros that pad micro-blocks.
  uint64_t zeros = 0;
  uint64_t chunks = 0;  ///< Of the standard decoder, like the slices and palettes.
  uint64_t slices = 0;
  uint64_t palettes = 0;
};

using WeightWork = std::array<WeightStreamWork, 4>;

/// Does the arithmetic of one NPU, a whole operation at a time, and holds what stays inside it between operations:
/// tables, accumulators and chained tensors. It knows nothing of time. Errors do not name the command.
class Executor {
 public:
  explicit Executor(const NpuConfig& npu);
  ~Executor();

  WeightWork execute(const Operation& operation, const Regions& regions);

  /// Just after an operation with an output: that output, as packed NHWC bytes.
  Bytes read_output(const Operation& operation, const Regions& regions);

  /// Returns the row that each run of an indexed transfer used, and nothing for other transfers.
  std::vector<int32_t> execute(const Transfer& transfer, const Regions& regions);

  /// U85's COND_STATUS, which a conditional branch tests.
  bool result_flag() const;

  /// As a hardware reset. Decoded weights are kept, since they are found by content.
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace npuemu::ethos_u
