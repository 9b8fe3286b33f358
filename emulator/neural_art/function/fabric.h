#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dma/stream_pattern.h"
#include "isa/neural_art/access.h"
#include "memory/address_space.h"
#include "support/finding_kind.h"

namespace npuemu {
class DataCaches;
}

namespace npuemu::neural_art {

/// What a stream engine moved in an epoch.
struct StreamWork {
  int engine = 0;
  bool writes = false;
  bool feeds_kernels = false;   ///< It reaches a convolution's kernel port.
  bool follows_writer = false;  ///< It reads what another engine writes in the same epoch.
  bool cacheable = false;
  bool allocates = false;
  StreamPattern pattern;  ///< With the frames that were really moved.
  int64_t beats = 0;      ///< On its link.
};

/// What a processing unit did in an epoch.
struct UnitWork {
  enum class Kind : uint8_t { convolution, arithmetic, activation, pooling };

  Kind kind = Kind::convolution;
  int number = 0;
  int64_t frames = 0;
  int64_t input_beats = 0;  ///< Of features, or of the busier operand.
  int64_t output_beats = 0;

  // The rest is of convolutions.
  int64_t kernel_beats = 0;  ///< With those that its kernel filter drops.
  uint64_t products = 0;     ///< With those by padding and by the zeros of a block-diagonal kernel.
  int kernel_height = 0;
  int kernel_width = 0;
  int batch_depth = 0;
  int kernels = 0;
  bool wide_features = false;  ///< 16x8 bits, not 8x8.
};

struct EpochWork {
  std::vector<std::pair<FindingKind, std::string>> findings;
  std::vector<StreamWork> streams;
  std::vector<UnitWork> units;
};

/// The registers and the arithmetic of the stream switch, the stream engines and the processing units: pages 4 to 29.
/// It knows nothing of time, clocks or interrupts. Its errors name the unit, but not the epoch.
class Fabric {
 public:
  /// The memory must outlive it.
  explicit Fabric(const AddressSpace& memory);
  ~Fabric();

  /// Offsets are from the NPU's base. CLR and CONFCLR act at once, and an enabled engine is RUNNING until run().
  uint32_t read(uint32_t offset) const;
  void write(uint32_t offset, uint32_t value);
  void reset();
  /// From now on the engines' accesses meet these. Null for none.
  void reach_memory_through(DataCaches* caches);

  /// Whether an engine that writes memory has been enabled and has not run.
  bool has_work() const;
  /// Whether it also has a link, and every link of the switch has both of its units enabled, or neither.
  bool is_fully_enabled() const;
  /// Those of the engines that are running, as the function of this name gives them.
  std::vector<StreamWork> planned_streams() const;

  /// Moves and computes frames until those engines have stopped. A graph in which they never can is a guest fault that
  /// says who waits for whom.
  EpochWork run();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// An epoch as its register writes describe it, without running it.
struct EpochOutline {
  uint32_t label = 0;
  uint32_t place = 0;  ///< Of its first access.
  std::string kind;    ///< "conv", "pool", "arith", "activ" or "copy": the first of these that it has.
  std::string graph;   ///< For people: a line for each unit with its sources, mode and sizes.
};

/// One for each label, and one in front if units are started before the first.
std::vector<EpochOutline> outline_epochs(std::span<const Access> accesses);

/// The engines that these accesses start, each with its frames once over, or with none if its settings leave their
/// number open. Those that the NPU would refuse are left out.
std::vector<StreamWork> planned_streams(std::span<const Access> accesses);
/// Those of them that allocate in the cache, and have frames.
std::vector<StreamWork> allocating_streams(std::span<const Access> accesses);

}  // namespace npuemu::neural_art
