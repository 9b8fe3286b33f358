#pragma once

#include <memory>
#include <optional>

#include "emulator/neural_art/function/graph.h"

namespace npuemu::neural_art {

// Each checks its settings; the errors do not name the unit.
std::unique_ptr<Node> make_stream_engine(Graph& graph, const UnitRegisters& registers);
std::unique_ptr<Node> make_convolution(Graph& graph, const UnitRegisters& registers);
std::unique_ptr<Node> make_arithmetic(Graph& graph, const UnitRegisters& registers);
std::unique_ptr<Node> make_activation(Graph& graph, const UnitRegisters& registers);
std::unique_ptr<Node> make_pooling(Graph& graph, const UnitRegisters& registers);

/// The engine whose frames this unit waits for, if it is a reading engine that does.
std::optional<int> trigger_source(const UnitRegisters& registers);

/// A stream engine that writes memory. It gives empty frames.
class Writer : public Node {
 public:
  using Node::Node;

  virtual int64_t frame_limit() const = 0;
  /// Stores the frames that it has received so far.
  virtual void flush() = 0;
};

/// What an engine is set to move; nothing if the NPU would refuse that.
std::optional<StreamWork> planned_stream(const UnitRegisters& engine);

}  // namespace npuemu::neural_art
