#include "emulator/neural_art/function/graph.h"

#include <algorithm>

#include "emulator/neural_art/function/units.h"
#include "support/error.h"

namespace npuemu::neural_art {
namespace {

/// What a frame costs besides its beats, so that the limits also bound a flood of tiny frames.
constexpr int64_t kFrameOverheadBeats = 128;

int64_t held_bytes(const Frame& frame) { return (std::ssize(frame) + kFrameOverheadBeats) * int64_t{sizeof(Beat)}; }

struct PooledFrame {
  PooledFrame(FramePool& from, Frame frame) : pool(from), beats(std::move(frame)) {}
  ~PooledFrame() { pool.give_back(std::move(beats)); }

  FramePool& pool;
  Frame beats;
};

std::unique_ptr<Node> make_node(Graph& graph, const UnitRegisters& registers) {
  const UnitType* type = registers.unit().type;
  if (type == &kStreng) return make_stream_engine(graph, registers);
  if (type == &kConvacc) return make_convolution(graph, registers);
  if (type == &kArith) return make_arithmetic(graph, registers);
  if (type == &kActiv) return make_activation(graph, registers);
  if (type == &kPool) return make_pooling(graph, registers);
  fail(Status::not_modelled, "this unit is not modelled");
}

}  // namespace

Input::Input(Graph& graph, int port, uint32_t route) : graph_(graph), port_(port) {
  using namespace strswitch;
  const auto get = [&](const Field& field) { return static_cast<int>(field.get(route)); };
  contexts_[0] = {get(kEn0) != 0, get(kLink0), get(kFrames0)};
  contexts_[1] = {get(kEn1) != 0, get(kLink1), get(kFrames1)};
  if (contexts_[0].frames == 0) contexts_[1] = contexts_[0];
  if (contexts_[0].frames != 0 && get(kTickType) != 0)
    fail(Status::not_modelled, "switching port {} by pixels is not modelled", port);
  for (Context& context : contexts_) {
    if (!context.enabled && context.frames == 0) context.source = contexts_[0].source;
    if (context.source >= kSources)
      fail(Status::guest_fault, "port {} is linked to source {}, which does not exist", port, context.source);
  }
  if (contexts_[0].source != contexts_[1].source && contexts_[0].enabled != contexts_[1].enabled) {
    fail(Status::not_modelled, "at port {}, a disabled context with a link of its own is not modelled", port);
  }
}

void Input::receive(int source, const std::shared_ptr<const Frame>& frame) {
  graph_.count_held_bytes(held_bytes(*frame));
  queues_[source == contexts_[0].source ? 0 : 1].push_back(frame);
}

void Input::refill() {
  while (rest_.empty()) {
    const Context context = contexts_[context_];
    if (!context.enabled && (context.frames == 0 || !contexts_[1 - context_].enabled)) {
      graph_.hang(fmt::format("has nothing linked to its port {}", port_));
    }
    auto& queue = queues_[context.source == contexts_[0].source ? 0 : 1];
    while (queue.empty()) graph_.advance(context.source);
    current_ = std::move(queue.front());
    queue.pop_front();
    graph_.count_held_bytes(-held_bytes(*current_));
    if (context.enabled) rest_ = *current_;
    if (context.frames != 0 && ++frames_in_context_ == context.frames) {
      context_ = 1 - context_;
      frames_in_context_ = 0;
    }
  }
}

std::span<const Beat> Input::take(int64_t count) {
  beats_taken_ += count;
  joined_.clear();
  while (true) {
    refill();
    const auto part = rest_.first(std::min<size_t>(rest_.size(), count - joined_.size()));
    rest_ = rest_.subspan(part.size());
    if (std::ssize(part) == count) return part;
    joined_.resize(joined_.size() + part.size());
    std::ranges::copy(part, joined_.end() - std::ssize(part));
    if (std::ssize(joined_) == count) return joined_;
  }
}

std::span<const Beat> Input::take_frame() {
  refill();
  return take(std::ssize(rest_));
}

Input& Node::connect(int port) { return inputs_.emplace_back(graph_, port, graph_.registers().route(unit(), port)); }

std::optional<Unit> Node::consumer(const UnitType& type, int port) const {
  for (const Consumer& to : consumers_) {
    if (to.unit.type == &type && to.input->port() == port) return to.unit;
  }
  return std::nullopt;
}

UnitWork Node::unit_work(UnitWork::Kind kind, const Input& busiest) const {
  return {.kind = kind,
          .number = unit().number,
          .frames = frames_,
          .input_beats = busiest.beats_taken(),
          .output_beats = beats_};
}

Node* Graph::add(int source) {
  const Unit unit = unit_of_source(source);
  if (nodes_[source] || !registers_[unit].running()) return nodes_[source].get();
  nodes_[source] = with_place(unit.name(), [&] { return make_node(*this, registers_[unit]); });
  for (Input& input : nodes_[source]->inputs_) {
    const auto [first, second] = input.contexts_;
    if (!first.enabled && !second.enabled) continue;
    if (Node* from = add(first.source)) from->consumers_.push_back({unit, &input});
    if (second.source == first.source) continue;
    if (Node* from = add(second.source)) from->consumers_.push_back({unit, &input});
  }
  if (const std::optional<int> trigger = trigger_source(registers_[unit])) add(*trigger);
  return nodes_[source].get();
}

void Graph::advance(int source) {
  const bool in_loop = std::ranges::find(waiting_, source) != waiting_.end();
  waiting_.push_back(source);
  if (in_loop) hang("closes the loop");
  Node* node = nodes_[source].get();
  if (!node) hang(registers_[unit_of_source(source)].is_set(kEn) ? "has stopped" : "is not enabled");
  const auto owner = std::make_shared<PooledFrame>(frames_, node->produce());
  const std::shared_ptr<const Frame> frame(owner, &owner->beats);
  waiting_.pop_back();
  ++node->frames_;
  node->beats_ += std::ssize(*frame);
  count_beats(std::ssize(*frame) + kFrameOverheadBeats);
  if (frame->empty()) return;
  for (const Node::Consumer& consumer : node->consumers_) consumer.input->receive(source, frame);
}

EpochWork Graph::work() const {
  EpochWork work;
  for (const auto& node : nodes_) {
    if (node) node->report(work);
  }
  return work;
}

void Graph::hang(std::string_view reason) const {
  std::string chain;
  for (size_t i = 0; i < waiting_.size(); ++i) {
    chain += fmt::format("{}{}{}", i == 0 ? "" : "waits for ", unit_of_source(waiting_[i]).name(),
                         i == 0 ? " " : ", which ");
  }
  fail(FindingKind::deadlock, "the epoch can never finish: {}{}", chain, reason);
}

void Graph::count_beats(int64_t beats) {
  if ((beats_ += beats) > kMaxBeats) fail(Status::limit_reached, "the epoch moves more than {} beats", kMaxBeats);
}

void Graph::count_products(int64_t products) {
  if ((products_ += products) > kMaxProducts)
    fail(Status::limit_reached, "the epoch needs more than {} products", kMaxProducts);
}

void Graph::count_held_bytes(int64_t bytes) {
  if ((held_bytes_ += bytes) > kMaxHeldBytes)
    fail(Status::limit_reached, "the epoch has more than {} MiB under way", kMaxHeldBytes >> 20);
}

void check_frame_size(int64_t beats) {
  if (beats > kMaxFrameBeats)
    fail(Status::limit_reached, "a frame has {} elements, and the limit is {}", beats, kMaxFrameBeats);
}

void require_clear(const UnitRegisters& registers, const Field& field) {
  if (!registers.is_set(field)) return;
  const std::string name = register_name(registers.unit().page() * kPageBytes + field.offset);
  fail(Status::not_modelled, "{}.{} = {} is not modelled", name.substr(name.find('.') + 1), field.name,
       registers[field]);
}

}  // namespace npuemu::neural_art
