#include "emulator/api/operators.h"

#include "emulator/api/views.h"

namespace npuemu::api {
namespace {

npuemu_attribute view_of(const std::string& name, const Attribute& value) {
  npuemu_attribute view{.name = name.c_str(), .real = std::get_if<double>(&value)};
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    view.integer_count = 1;
    view.integers = integer;
  } else if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) {
    view.integer_count = list->size();
    view.integers = list->data();
    view.is_list = 1;
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    view.text = text->c_str();
    view.text_bytes = text->size();
  }
  return view;
}

}  // namespace

CustomOperators::mapped_type adapt_operator(npuemu_operator function, void* context) {
  return [=](const HostOperation& operation, const Program& program, std::span<const MutableByteView> buffers) {
    const auto add = [&](TensorList& list, size_t number) {
      const Tensor& tensor = program.tensors[number];
      list.add(tensor, buffers[tensor.data.buffer].data() + tensor.data.offset);
    };
    TensorList inputs;
    for (const std::optional<size_t>& input : operation.inputs) input ? add(inputs, *input) : inputs.add_null();
    TensorList outputs;
    for (const size_t output : operation.outputs) add(outputs, output);
    PointerList<npuemu_attribute> attributes;
    for (const auto& [name, value] : operation.attributes) attributes.add(view_of(name, value));

    const npuemu_operation view{operation.kind.c_str(), operation.name.c_str(), inputs.size(),     inputs.data(),
                                outputs.size(),         outputs.data(),         attributes.size(), attributes.data()};
    if (const char* failure = function(context, &view)) fail(Status::operator_failed, "{}", failure);
  };
}

}  // namespace npuemu::api
