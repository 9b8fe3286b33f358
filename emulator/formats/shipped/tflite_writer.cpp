#include "emulator/formats/shipped/tflite_writer.h"

#include <flatbuffers/flatbuffers.h>
#include <fmt/format.h>

#include <algorithm>

#include "emulator/formats/tflite/operators.h"

namespace npuemu::shipped {
namespace {

/// Writes tables by the numbers of their fields, since our schema has only those that are read.
class TfliteWriter {
 public:
  using Reference = flatbuffers::Offset<void>;
  using Field = std::variant<std::monostate, int8_t, int32_t, float, Reference>;

  Bytes write(const TfliteGraph& graph) {
    constexpr int32_t kSchemaVersion = 3;
    buffers_.push_back(table({}));
    std::vector<Reference> tensors;
    tensors.reserve(graph.tensors.size());
    for (const TfliteGraph::Tensor& tensor : graph.tensors) tensors.push_back(add_tensor(tensor, tensors.size()));
    std::vector<Reference> operators;
    operators.reserve(graph.operators.size());
    for (const TfliteGraph::Operator& op : graph.operators) operators.push_back(add_operator(op));
    const Reference subgraph =
        table({list(tensors), list(graph.inputs), list(graph.outputs), list(operators), text("main")});
    std::vector<Reference> metadata;
    if (graph.has_memory_plan) metadata.push_back(add_memory_plan(graph));
    const Reference model = table({kSchemaVersion,
                                   list(codes_),
                                   list(std::vector{subgraph}),
                                   text(graph.description),
                                   list(buffers_),
                                   {},
                                   list(metadata)});
    builder_.Finish(model, "TFL3");
    return {builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()};
  }

 private:
  template <typename T>
  Reference list(const std::vector<T>& values) {
    return builder_.CreateVector(values).Union();
  }

  Reference text(const std::string& value) { return builder_.CreateString(value).Union(); }

  Reference table(const std::vector<Field>& fields) {
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (size_t n = 0; n < fields.size(); ++n) {
      const flatbuffers::voffset_t slot = flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(n));
      if (const auto* byte = std::get_if<int8_t>(&fields[n])) builder_.AddElement(slot, *byte);
      if (const auto* word = std::get_if<int32_t>(&fields[n])) builder_.AddElement(slot, *word);
      if (const auto* real = std::get_if<float>(&fields[n])) builder_.AddElement(slot, *real);
      if (const auto* reference = std::get_if<Reference>(&fields[n])) builder_.AddOffset(slot, *reference);
    }
    return {builder_.EndTable(start)};
  }

  int32_t add_buffer(const Bytes& data) {
    constexpr size_t kAlignment = 16;
    if (data.empty()) return 0;
    builder_.ForceVectorAlignment(data.size(), 1, kAlignment);
    buffers_.push_back(table({list(data)}));
    return static_cast<int32_t>(buffers_.size() - 1);
  }

  Reference add_tensor(const TfliteGraph::Tensor& tensor, size_t number) {
    const Quantization& given = tensor.quantization;
    Field quantization;
    if (!given.scales.empty())
      quantization = table({{}, {}, list(given.scales), list(given.zero_points), {}, {}, given.axis});
    return table({list(tensor.shape), static_cast<int8_t>(tensor.type), add_buffer(tensor.data),
                  text(fmt::format("tensor{}", number)), quantization, static_cast<int8_t>(tensor.is_variable)});
  }

  int32_t code_of(const std::string& kind) {
    constexpr int32_t kCustom = 32;
    const auto [entry, is_new] = code_numbers_.try_emplace(kind, static_cast<int32_t>(codes_.size()));
    if (is_new) {
      const int32_t code = tflite::builtin_code(kind).value_or(kCustom);
      const Field name = code == kCustom ? Field(text(kind)) : Field();
      codes_.push_back(table({static_cast<int8_t>(std::min<int32_t>(code, INT8_MAX)), name, int32_t{1}, code}));
    }
    return entry->second;
  }

  Reference add_operator(const TfliteGraph::Operator& op) {
    std::vector<Field> options;
    options.reserve(op.options.fields.size());
    for (const TfliteGraph::Field& field : op.options.fields) {
      options.push_back(std::visit([](auto value) { return Field(value); }, field));
    }
    return table({code_of(op.kind), list(op.inputs), list(op.outputs), static_cast<int8_t>(op.options.table),
                  op.options.table == 0 ? Field() : table(options),
                  op.custom_options.empty() ? Field() : list(op.custom_options)});
  }

  Reference add_memory_plan(const TfliteGraph& graph) {
    // Its version, and the counts of subgraphs and tensors.
    std::vector<int32_t> words{0, 1, static_cast<int32_t>(graph.tensors.size())};
    for (const TfliteGraph::Tensor& tensor : graph.tensors) words.push_back(tensor.arena_offset);
    Bytes plan(words.size() * sizeof words[0]);
    std::memcpy(plan.data(), words.data(), plan.size());
    return table({text("OfflineMemoryAllocation"), add_buffer(plan)});
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Reference> buffers_;
  std::vector<Reference> codes_;
  std::map<std::string, int32_t> code_numbers_;
};

}  // namespace

Bytes write_tflite(const TfliteGraph& graph) { return TfliteWriter().write(graph); }

}  // namespace npuemu::shipped
