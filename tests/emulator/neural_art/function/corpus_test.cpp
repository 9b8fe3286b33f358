#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cstdlib>

#include "isa/neural_art/blob.h"
#include "support/files.h"
#include "support/text.h"
#include "tests/emulator/neural_art/function/bench.h"

namespace npuemu::neural_art {
namespace {

namespace fs = std::filesystem;

class NeuralArtCorpus : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(NPUEMU_SOURCE_DIR "/../shared")) GTEST_SKIP() << corpus_ << " is missing";
  }

  const fs::path corpus_ = NPUEMU_SOURCE_DIR "/../shared/corpus/neural-art";
};

// The expected values come from an independent model in NumPy, whose logits equal those of TFLite's kernels.
TEST_F(NeuralArtCorpus, MobileNetGivesTheRecordedMemoryAfterEveryEpoch) {
  const fs::path folder = corpus_ / "mobilenet-v1-025-96";
  Bytes weights = read_file(folder / "weights.bin");
  Bytes ram = read_file(folder / "derived/input.bin");
  ram.resize(448 << 10);
  AddressSpace memory;
  memory.map(0x70380000, weights);
  memory.map(0x342e0000, ram);
  std::string trace(as_text(read_file(folder / "derived/prototype_trace.json")));
  std::erase_if(trace, [](char c) { return c == ' ' || c == '\n'; });

  Fabric fabric(memory);
  int epochs = 0;
  play(fabric, read_file(folder / "blobs/epoch_001.bin"), [&](uint32_t label, const EpochWork&) {
    boost::crc_32_type crc;
    crc.process_bytes(ram.data(), ram.size());
    const std::string entry = fmt::format(R"({{"epoch":{},"crc32":"{:08x}"}})", label, crc.checksum());
    EXPECT_NE(trace.find(entry), std::string::npos) << entry;
    ++epochs;
  });
  EXPECT_EQ(epochs, 31);
  EXPECT_EQ(Bytes(&ram[0x3f0], &ram[0x3f5]), (Bytes{0xc1, 0xa4, 0xfb, 0xc7, 0x39}));
}

TEST_F(NeuralArtCorpus, EveryBlobSurvivesTheDisassemblerAndTheAssembler) {
  const auto without_places = [](std::vector<Access> accesses) {
    for (Access& access : accesses) access.place = 0;
    return accesses;
  };
  int blobs = 0;
  for (const fs::path& path : fs::recursive_directory_iterator(corpus_)) {
    if (path.parent_path().filename() != "blobs") continue;
    const Container container(read_file(path));
    const std::string listing = disassemble(container.blob());
    std::string text;
    for (const std::string_view line : lines_of(listing))
      text.append(line.substr(std::min(line.find(' '), line.size()))).append("\n");
    EXPECT_TRUE(without_places(decode_blob(assemble(text))) == without_places(decode_blob(container.blob()))) << path;
    ++blobs;
  }
  EXPECT_GE(blobs, 30);
}

}  // namespace
}  // namespace npuemu::neural_art
