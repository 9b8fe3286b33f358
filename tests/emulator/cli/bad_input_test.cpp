#include <algorithm>
#include <csignal>
#include <thread>

#include "emulator/formats/load.h"
#include "emulator/monitor/layer_plan.h"
#include "isa/ethos_u/assembler.h"
#include "isa/ethos_u/stream.h"
#include "support/error.h"
#include "support/files.h"
#include "tests/emulator/cli/command_line.h"

namespace npuemu {
namespace {

using ethos_u::Opcode;
constexpr auto kU55 = ethos_u::Family::u55;

/// Damages a copy of the example, and runs it over the results of an earlier run.
class BadInput : public CommandLine {
 protected:
  BadInput() { write("out-0.bin", "an earlier result"); }

  /// Where these bytes are in the file.
  MutableByteView find(ByteView bytes) {
    const auto found = std::search(file_.begin(), file_.end(), bytes.begin(), bytes.end());
    if (found == file_.end()) throw std::logic_error("the example lacks the bytes to damage");
    return {found, bytes.size()};
  }

  MutableByteView commands() { return find(commands_of(program_, std::get<EthosUJob>(program_.steps[0]))); }

  uint32_t offset_of_first(Opcode opcode) {
    ethos_u::Command command = read_command(kU55, commands(), 0);
    while (command.opcode() != opcode) command = read_command(kU55, commands(), command.end());
    return command.offset;
  }

  void replace(uint32_t offset, std::string_view command) {
    std::ranges::copy(assemble(kU55, command), commands().begin() + offset);
  }

  testing::AssertionResult is_refused(int status, std::vector<std::string> parts) {
    parts.push_back(write("damaged.tflite", file_));
    Arguments arguments{"run", "damaged.tflite", "-o", "out", "--profile", "p.json", "--untimed"};
    if (const testing::AssertionResult untimed = refuses(status, parts, arguments); !untimed) return untimed;
    arguments.back() = "--trace=t.pftrace";
    return refuses(status, parts, arguments);
  }

  static std::string at(uint32_t offset) { return fmt::format("offset {:#x}", offset); }

  Bytes file_ = read_file(kDigits);
  const Program program_ = load_program(file_);
};

TEST_F(BadInput, AFileThatIsMissingOrNoModel) {
  EXPECT_TRUE(refuses(2, {"absent.tflite", "No such file"}, {"run", "absent.tflite"}));
  EXPECT_TRUE(refuses(2, {"this folder has no C file"}, {"run", "."}));
  EXPECT_TRUE(refuses(2, {"seven.png", "not a model"}, {"run", kSeven}));
  EXPECT_TRUE(refuses(2, {"seven.png", "not a model"}, {"inspect", kSeven}));
}

TEST_F(BadInput, ATruncatedFile) {
  for (const size_t size : {file_.size() - 64, file_.size() / 2, size_t{100}, size_t{8}, size_t{0}}) {
    file_.resize(size);
    EXPECT_TRUE(is_refused(2, {})) << size << " bytes";
  }
}

TEST_F(BadInput, ACorruptFile) {
  store<uint32_t>(file_.data(), 0x7ffffff0);  // the offset of the root table
  EXPECT_TRUE(is_refused(2, {"corrupt"}));
}

TEST_F(BadInput, AWrongNumberOfInputs) {
  EXPECT_TRUE(refuses(2, {"has 1 input (int8 1x28x28x1)", "gives 2"}, {"run", kDigits, "-i", kSeven, "-i", kSeven}));
  EXPECT_TRUE(refuses(2, {"has 2 inputs", "gives 1"},
                      {"run", fixture("networks/convolutions-int8/ethos-u55-128.tflite"), "-i", kSeven}));
}

TEST_F(BadInput, AWrongSizeOfInput) {
  for (const size_t size : {0, 783, 785}) {
    EXPECT_TRUE(refuses(2, {"in.bin: input 0", fmt::format("has {} bytes", size), "takes 784"},
                        {"run", kDigits, "-i", write("in.bin", Bytes(size)), "-o", "out"}));
  }
}

TEST_F(BadInput, AnUnknownOpcode) {
  const uint32_t offset = offset_of_first(Opcode::pool);
  store<uint32_t>(&commands()[offset], 0x00ff);
  EXPECT_TRUE(is_refused(3, {at(offset), "opcode"}));
}

TEST_F(BadInput, AnAccessOutsideARegion) {
  const uint32_t convolution = offset_of_first(Opcode::conv);
  replace(offset_of_first(Opcode::ofm_base0), "OFM_BASE0 0x100000");
  EXPECT_TRUE(is_refused(3, {at(convolution), "CONV", "region 1"}));
}

TEST_F(BadInput, ARegionThatTheNetworkWasNotGiven) {
  const uint32_t convolution = offset_of_first(Opcode::conv);
  replace(offset_of_first(Opcode::ifm_region), "IFM_REGION region=6");
  EXPECT_TRUE(is_refused(3, {at(convolution), "region 6"}));
}

TEST_F(BadInput, ABadWeightStream) {
  const uint32_t convolution = offset_of_first(Opcode::conv);
  const Slice constants = std::get<EthosUJob>(program_.steps[0]).regions[0].value_or(Slice{});
  std::ranges::fill(find(ByteView(program_.buffers[constants.buffer].contents).subspan(constants.offset)), 0x55);
  EXPECT_TRUE(is_refused(3, {at(convolution), "weight"}));
}

TEST_F(BadInput, AMissingStop) {
  const auto end = static_cast<uint32_t>(commands().size());
  replace(offset_of_first(Opcode::stop), "IFM_PAD_TOP 0");
  EXPECT_TRUE(is_refused(3, {at(end), "STOP"}));
}

TEST_F(BadInput, AnAbsurdTensorSize) {
  const std::array<int32_t, 5> counted_shape{4, 1, 28, 28, 1};
  const MutableByteView shape = find({reinterpret_cast<const uint8_t*>(&counted_shape), sizeof counted_shape});
  store<int32_t>(&shape[8], INT32_MAX);
  store<int32_t>(&shape[12], INT32_MAX);
  EXPECT_TRUE(is_refused(5, {"(image)", "limit"}));
  store<int32_t>(&shape[8], -28);
  EXPECT_TRUE(is_refused(2, {"(image)"}));
}

TEST_F(BadInput, AnAbsurdOperationSize) {
  const uint32_t convolution = offset_of_first(Opcode::conv);
  replace(offset_of_first(Opcode::ofm_height_m1), "OFM_HEIGHT_M1 65535; OFM_WIDTH_M1 65535; OFM_HEIGHT0_M1 65535");
  EXPECT_TRUE(is_refused(5, {at(convolution), "limit"}));
}

TEST_F(BadInput, AnUnwritableOutput) {
  EXPECT_TRUE(refuses(2, {"absent/out-0.bin", "cannot write"}, {"run", kDigits, "-o", "absent/out"}));
  EXPECT_TRUE(refuses(2, {"Is a directory"}, {"run", kDigits, "-o", "out", "--profile", "."}));
  EXPECT_TRUE(refuses(2, {"Not a directory"}, {"run", kDigits, "-o", "out", "--trace", "out-0.bin/t.pftrace"}));
}

TEST_F(BadInput, AFullDisk) {
  EXPECT_TRUE(refuses(2, {"/dev/full", "No space"}, {"run", kDigits, "-o", "out", "--profile", "/dev/full"}));
}

TEST_F(BadInput, AnOutputThatWouldReplaceAnotherFileOfTheRun) {
  EXPECT_TRUE(refuses(2, {"the run reads it"}, {"run", write("model", file_), "--profile", "./model"}));
  EXPECT_TRUE(refuses(2, {"two outputs"}, {"run", kDigits, "-o", "out", "--profile", "out-0.bin"}));
}

TEST_F(BadInput, AnInterruptedRunLeavesNothing) {
  const auto before = files();
  const pid_t process = start({"run", kDigits, "-o", "out", "--repeat", "1000000"});
  while (files() == before) std::this_thread::yield();
  kill(process, SIGTERM);
  EXPECT_EQ(finish(process).status, -SIGTERM);
  EXPECT_TRUE(files() == before);
}

TEST_F(BadInput, BadUsage) {
  EXPECT_TRUE(refuses(2, {"a command is missing"}, {}));
  EXPECT_TRUE(refuses(2, {"unknown command 'walk'"}, {"walk"}));
  EXPECT_TRUE(refuses(2, {"the MODEL is missing"}, {"run"}));
  EXPECT_TRUE(refuses(2, {"'in.bin' is one operand too many", "-i"}, {"run", kDigits, "in.bin"}));
  EXPECT_TRUE(refuses(2, {"none.npz: it cannot be opened"}, {"run", kDigits, "--dataset", "none.npz"}));
  EXPECT_TRUE(refuses(2, {"--untime", "run --help"}, {"run", kDigits, "--untime"}));
  EXPECT_TRUE(refuses(2, {"--repeat is '0'"}, {"run", kDigits, "--repeat", "0"}));
  EXPECT_TRUE(refuses(2, {"--repeat is '-1'"}, {"run", kDigits, "--repeat=-1"}));
  EXPECT_TRUE(refuses(2, {"--output is empty"}, {"run", kDigits, "-o", ""}));
  EXPECT_TRUE(refuses(2, {"t.txt", ".pftrace"}, {"run", kDigits, "--trace", "t.txt"}));
  EXPECT_TRUE(refuses(2, {"--untimed"}, {"run", kDigits, "--trace", "t.pftrace", "--untimed"}));
  EXPECT_TRUE(refuses(2, {"ext.latency"}, {"run", kDigits, "--set", "ext.latency=3"}));
  EXPECT_TRUE(refuses(5, {"1,000,000 rows"}, {"run", kDigits, "--repeat", "999999", "--profile", "p.json"}));
}

TEST_F(BadInput, ADebugDatabaseThatIsNotThisNetworks) {
  const auto with = [](const std::string& database) { return Arguments{"run", kDigits, "--debug-db", database}; };
  EXPECT_TRUE(refuses(2, {"another compilation"}, with(fixture("debug_db/regor_debug.xml"))));
  EXPECT_TRUE(refuses(2, {"cut.xml", "not XML"}, with(write("cut.xml", "<debug><table name="))));
  EXPECT_TRUE(refuses(2, {"other.xml", "--enable-debug-db"}, with(write("other.xml", "<html/>"))));
}

TEST_F(BadInput, NamesCannotSteerTheTerminal) { EXPECT_TRUE(refuses(2, {"a\\x1b[2J\\x0ab"}, {"run", "a\x1b[2J\nb"})); }

}  // namespace
}  // namespace npuemu
