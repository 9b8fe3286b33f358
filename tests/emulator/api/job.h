#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <string>

#include "emulator/formats/load.h"
#include "support/files.h"

namespace npuemu {

inline std::string fixture(const std::string& name) { return NPUEMU_SOURCE_DIR "/tests/fixtures/" + name; }

/// A fixture that is one Ethos-U job, taken apart as a runtime would, with its input in place.
struct FixtureJob {
  explicit FixtureJob(const std::string& name)
      : folder(std::filesystem::path(fixture("networks/" + name)).parent_path()),
        program(load_program(read_file(fixture("networks/" + name)))),
        job(std::get<EthosUJob>(program.steps.at(0))) {
    for (Buffer& buffer : program.buffers) buffer.contents.resize(buffer.size);
    std::ranges::copy(read_file(folder / "input-0.bin"), bytes(program.tensors[program.inputs[0]].data).begin());
  }

  MutableByteView bytes(const Slice& slice) {
    return MutableByteView(program.buffers[slice.buffer].contents).subspan(slice.offset, slice.size);
  }
  const Slice& output() const { return program.tensors[program.outputs[0]].data; }
  /// From LiteRT's reference kernels.
  Bytes expected() const { return read_file(folder / "expected-0.bin"); }

  std::filesystem::path folder;
  Program program;
  EthosUJob job;
};

}  // namespace npuemu
