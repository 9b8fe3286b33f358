#pragma once

#include <string>

#include "emulator/cli/output_files.h"
#include "emulator/runtime/device.h"

namespace npuemu::cli {

/// Saves a network's inputs, each layer's results and its outputs as .npy files, with an index in layers.json.
class LayerDump {
 public:
  /// Makes the folder, and has the device keep its layers' tensors.
  LayerDump(const std::string& folder, Device& device, OutputFiles& files);

  /// Those of the last inference.
  void save();

 private:
  std::filesystem::path folder_;
  Device& device_;
  OutputFiles& files_;
  OutputFile* index_ = nullptr;
};

}  // namespace npuemu::cli
