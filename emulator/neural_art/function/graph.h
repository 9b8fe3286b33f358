#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "emulator/neural_art/function/fabric.h"
#include "emulator/neural_art/function/frames.h"
#include "emulator/neural_art/function/register_bank.h"

namespace npuemu::neural_art {

// Limits on one epoch, far above what the STM32N6's memories can hold or a compiler asks for.
inline constexpr int64_t kMaxFrameBeats = int64_t{1} << 25;
inline constexpr int64_t kMaxHeldBytes = int64_t{1} << 29;  ///< In frames that wait on links or for memory.
inline constexpr int64_t kMaxBeats = int64_t{1} << 31;
inline constexpr int64_t kMaxProducts = int64_t{1} << 36;

class Graph;
class Node;

/// A destination of the switch: what has come to a unit's port, and has not been used.
class Input {
 public:
  Input(Graph& graph, int port, uint32_t route);

  /// The next beats, whichever frames they lie in. They stay valid until the next call.
  std::span<const Beat> take(int64_t count);
  /// What is left of the current frame, or the next.
  std::span<const Beat> take_frame();

  int port() const { return port_; }
  int64_t beats_taken() const { return beats_taken_; }

 private:
  friend class Graph;

  struct Context {
    bool enabled = false;
    int source = 0;
    int frames = 0;  ///< Before the other context's turn; 0 for all.
  };

  void receive(int source, const std::shared_ptr<const Frame>& frame);
  void refill();

  Graph& graph_;
  int port_;
  std::array<Context, 2> contexts_;
  int context_ = 0;
  int frames_in_context_ = 0;
  std::array<std::deque<std::shared_ptr<const Frame>>, 2> queues_;  ///< The second only for a second source.
  std::shared_ptr<const Frame> current_;
  std::span<const Beat> rest_;
  Frame joined_;
  int64_t beats_taken_ = 0;
};

/// An enabled unit. It works on demand, a frame at a time.
class Node {
 public:
  Node(Graph& graph, const UnitRegisters& registers) : graph_(graph), registers_(registers) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  Unit unit() const { return registers_.unit(); }
  int64_t frames() const { return frames_; }
  int64_t beats() const { return beats_; }
  virtual void report(EpochWork& work) const = 0;

 protected:
  /// Takes what one frame needs from the inputs, and gives that frame.
  virtual Frame produce() = 0;

  /// Only while the node is being constructed.
  Input& connect(int port);
  /// A unit of this type to whose port it is linked.
  std::optional<Unit> consumer(const UnitType& type, int port) const;
  UnitWork unit_work(UnitWork::Kind kind, const Input& busiest) const;

  Graph& graph_;
  const UnitRegisters& registers_;

 private:
  friend class Graph;

  struct Consumer {
    Unit unit;
    Input* input;
  };

  std::deque<Input> inputs_;
  std::vector<Consumer> consumers_;
  int64_t frames_ = 0;
  int64_t beats_ = 0;
};

/// The units that an epoch's results depend on, joined as the switch joins them.
class Graph {
 public:
  Graph(const RegisterBank& registers, const AddressSpace& memory, DataCaches* caches, FramePool& frames)
      : registers_(registers), memory_(memory), caches_(caches), frames_(frames) {}

  const RegisterBank& registers() const { return registers_; }
  const AddressSpace& memory() const { return memory_; }
  /// Null unless firmware runs.
  DataCaches* caches() const { return caches_; }
  /// Its beats have no values yet.
  Frame new_frame(size_t beats) { return frames_.take(beats); }

  /// The node of a source of the switch, with all that it depends on; null if it is not enabled. All nodes are added
  /// before the first frame moves.
  Node* add(int source);
  /// Makes a source produce a frame, and hands that to its consumers.
  void advance(int source);
  EpochWork work() const;

  /// The guest's fault: the unit that is being waited for, for this reason, can never go on.
  [[noreturn]] void hang(std::string_view reason) const;
  void count_beats(int64_t beats);
  void count_products(int64_t products);
  void count_held_bytes(int64_t bytes);

 private:
  const RegisterBank& registers_;
  const AddressSpace& memory_;
  DataCaches* caches_;
  FramePool& frames_;
  int64_t beats_ = 0;
  int64_t products_ = 0;
  int64_t held_bytes_ = 0;
  std::vector<int> waiting_;  ///< Each source waits for the next.
  std::array<std::unique_ptr<Node>, strswitch::kSources> nodes_;
};

/// Refuses a frame beyond kMaxFrameBeats.
void check_frame_size(int64_t beats);
/// Refuses a field that is not zero, as not modelled.
void require_clear(const UnitRegisters& registers, const Field& field);

}  // namespace npuemu::neural_art
