#include "emulator/cli/layer_dump.h"

#include "emulator/cli/tensor_values.h"
#include "traces/json_text.h"

namespace npuemu::cli {

LayerDump::LayerDump(const std::string& folder, Device& device, OutputFiles& files)
    : folder_(folder), device_(device), files_(files) {
  files.make_folder(folder);
  index_ = &files.add(folder_ / "layers.json");
  device.keep_layer_tensors(true);
}

void LayerDump::save() {
  const Program& program = device_.program();
  Json index = Json::array();
  const auto add = [&](const Tensor& tensor, ByteView bytes, std::string_view unit, const Json& epoch) -> Json& {
    const std::string name = fmt::format("{:04}.npy", index.size());
    files_.add(folder_ / name).write(serialise_npy(tensor.type, tensor.shape, to_shape_order(tensor, bytes)));
    Json& entry = index.emplace_back(Json{{"file", name}, {"name", tensor.name}, {"epoch", epoch}, {"unit", unit}});
    if (is_quantised(tensor)) {
      entry["scale"] = tensor.quantization.scales[0];
      entry["zero_point"] = tensor.quantization.zero_points[0];
    }
    return entry;
  };
  for (size_t n = 0; n < program.inputs.size(); ++n)
    add(program.tensors[program.inputs[n]], device_.input(n), "input", 0);
  for (const auto& [number, tensor, bytes] : device_.take_layer_tensors()) {
    const Layer& layer = device_.description().layers[number];
    Json& entry =
        add(tensor, bytes, layer.unit == Layer::Unit::npu ? "npu" : "cpu", layer.epoch ? Json(*layer.epoch) : Json());
    entry["layer"] = number;
    entry["layer_name"] = layer.name;
  }
  // A Neural-ART's outputs are among its epochs' results.
  for (size_t n = 0; program.npu != nullptr && n < program.outputs.size(); ++n) {
    add(program.tensors[program.outputs[n]], device_.output(n), "output", Json());
  }
  index_->stream() << index.dump(1, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace npuemu::cli
