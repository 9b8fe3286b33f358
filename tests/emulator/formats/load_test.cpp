#include "emulator/formats/load.h"

#include <algorithm>
#include <cstdlib>
#include <random>

#include "emulator/chip/families.h"
#include "emulator/formats/program_builder.h"
#include "emulator/runtime/device.h"
#include "tests/emulator/formats/fixtures.h"
#include "tests/expect_error.h"

namespace npuemu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTflite = "networks/classifier-int8/ethos-u55-128.tflite";
constexpr const char* kRaw = "networks/classifier-int8/ethos-u55-32.raw.npz";
constexpr const char* kPte = "executorch/two-delegates/ethos-u55-128.pte";
constexpr const char* kBundle = "executorch/bundle/ethos-u55-128.bpte";

testing::AssertionResult refuses(Status status, std::string_view text, const Bytes& file) {
  return fails_with(status, text, [&] { load_program(file); });
}

/// Every occurrence is replaced.
Bytes patched(const std::string& name, const Bytes& from, const Bytes& to) {
  Bytes file = read_file(fixture(name));
  const auto find = [&] { return std::search(file.begin(), file.end(), from.begin(), from.end()); };
  EXPECT_NE(find(), file.end()) << "there is nothing to patch";
  for (auto found = find(); found != file.end(); found = find()) std::ranges::copy(to, found);
  return file;
}

Device device_for(Program program) {
  Platform platform = platform_for({}, program.npu);
  return Device(install(std::move(program), std::move(platform)));
}

Bytes output_of(const Device& device, size_t n) { return {device.output(n).begin(), device.output(n).end()}; }

TEST(Load, SaysWhatAFileIsIfItIsNoModel) {
  EXPECT_TRUE(refuses(Status::bad_input, "empty", {}));
  EXPECT_TRUE(refuses(Status::bad_input, "not a model", bytes_of("hello")));
  EXPECT_TRUE(refuses(Status::bad_input, "git lfs pull", bytes_of("version https://git-lfs.github.com/spec/v1\n")));
  EXPECT_TRUE(refuses(Status::bad_input, "npuemu exec", bytes_of("COP1....")));
  EXPECT_TRUE(refuses(Status::bad_input, "give inputs with -i", bytes_of("\x93NUMPY..")));
  EXPECT_TRUE(refuses(Status::bad_input, "--named-data", read_file(fixture("executorch/named-data/weights.ptd"))));
}

TEST(Load, SaysHowToCompileAModel) {
  const auto advice = [](const Bytes& file) { return load_program(file).findings.at(0).second; };
  const std::string for_tflite = advice(read_file(NPUEMU_SOURCE_DIR "/models/examples/digits/digits.tflite"));
  EXPECT_NE(for_tflite.find("vela MODEL.tflite --accelerator-config"), std::string::npos);
  EXPECT_NE(advice(patched(kPte, bytes_of("EthosUBackend"), bytes_of("X"))).find("EthosUPartitioner"),
            std::string::npos);
}

TEST(Load, NamesThePartThatIsMissing) {
  EXPECT_TRUE(refuses(Status::bad_input, "no memory plan", patched(kTflite, bytes_of("OfflineMem"), bytes_of("x"))));
  EXPECT_TRUE(
      refuses(Status::bad_input, "operator 0 (ethos-u): the NPU payload", patched(kTflite, bytes_of("COP1"), {0})));
  EXPECT_TRUE(refuses(Status::bad_input, "no array 'cmd_data'", patched(kRaw, bytes_of("cmd_data"), bytes_of("x"))));
  EXPECT_TRUE(refuses(Status::bad_input, "CRC", patched(kRaw, bytes_of("COP1"), bytes_of("X"))));
  EXPECT_TRUE(refuses(Status::bad_input, "delegate 0: its data is not", patched(kPte, bytes_of("vela_bin"), {0})));
}

TEST(Load, RefusesAbsurdSizes) {
  const Program program = load_program(read_file(fixture(kTflite)));
  const std::vector<int64_t>& shape = program.tensors[program.inputs[0]].shape;
  const auto with_batch = [&](int32_t batch) {
    std::vector<int32_t> stored{static_cast<int32_t>(shape.size())};
    stored.insert(stored.end(), shape.begin(), shape.end());
    const Bytes original = bytes_of(stored);
    stored[1] = batch;
    return patched(kTflite, original, bytes_of(stored));
  };
  EXPECT_TRUE(refuses(Status::limit_reached, "larger than the limit", with_batch(INT32_MAX)));
  EXPECT_TRUE(refuses(Status::bad_input, "a dimension is -1", with_batch(-1)));
  const auto size = [](const std::vector<int64_t>& sizes) { return [=] { tensor_bytes(ElementType::int8, sizes); }; };
  EXPECT_TRUE(fails_with(Status::limit_reached, "limit", size({0, int64_t{1} << 32, int64_t{1} << 32})));
  EXPECT_TRUE(fails_with(Status::limit_reached, "17 dimensions", size(std::vector<int64_t>(17, 1))));
}

class EachContainer : public testing::TestWithParam<const char*> {};

TEST_P(EachContainer, ATruncatedFileIsRefused) {
  const Bytes file = read_file(fixture(GetParam()));
  // The last few bytes may be padding.
  for (size_t size = 0; size + 16 < file.size(); size += 1 + size / 50) {
    EXPECT_TRUE(refuses(Status::bad_input, "", Bytes(file.begin(), file.begin() + size))) << size << " bytes";
  }
}

TEST_P(EachContainer, ACorruptFileIsRefusedOrKeepsWithinItsBuffers) {
  const Bytes original = read_file(fixture(GetParam()));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    Bytes file = original;
    for (int n = 0; n < 4; ++n) file[random() % file.size()] = random();
    try {
      const Program program = load_program(file);
      for (const Tensor& tensor : program.tensors) {
        ASSERT_TRUE(fits_within(tensor.data.offset, tensor.data.size, program.buffers.at(tensor.data.buffer).size));
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Load, EachContainer, testing::Values(kTflite, kRaw, kPte, kBundle));

class ExecuTorch : public testing::TestWithParam<const char*> {};

TEST_P(ExecuTorch, GivesTheBytesOfTheQuantisedGraph) {
  const fs::path path = fixture("executorch") / GetParam();
  const auto beside = [&](const std::string& name) { return path.parent_path() / name; };
  NamedData data;
  if (exists(beside("weights.ptd"))) add_named_data(read_file(beside("weights.ptd")), data);
  Device device = device_for(load_program(read_file(path), data));
  const Program& program = device.program();
  for (size_t n = 0; n < program.inputs.size(); ++n)
    device.set_input(n, read_file(beside(fmt::format("input-{}.bin", n))));
  device.run();
  for (size_t n = 0; n < program.outputs.size(); ++n) {
    EXPECT_EQ(output_of(device, n), read_file(beside(fmt::format("expected-{}.bin", n)))) << "output " << n;
  }
  EXPECT_FALSE(exists(beside(fmt::format("expected-{}.bin", program.outputs.size()))));
}

INSTANTIATE_TEST_SUITE_P(Load, ExecuTorch,
                         testing::Values("two-delegates/ethos-u55-128.pte", "moves-on-cpu/ethos-u85-256.pte",
                                         "named-data/ethos-u55-128.pte", "cortex-m/ethos-u85-256.pte",
                                         "separate-io/ethos-u85-256.pte", "channels-last/ethos-u55-128.pte",
                                         "transformer-block/ethos-u85-256.pte"));

TEST(Load, AsksForNamedDataThatIsKeptElsewhere) {
  EXPECT_TRUE(refuses(Status::bad_input, ".ptd file", read_file(fixture("executorch/named-data/ethos-u55-128.pte"))));
  Bytes file = read_file(fixture("executorch/named-data/weights.ptd"));
  NamedData data;
  add_named_data(file, data);
  file.end()[-100] ^= 1;
  EXPECT_TRUE(fails_with(Status::bad_input, "given twice", [&] { add_named_data(file, data); }));
  file.resize(file.size() - 100);
  EXPECT_TRUE(fails_with(Status::bad_input, "segment 0 is cut short", [&] { add_named_data(file, data); }));
  EXPECT_TRUE(fails_with(Status::bad_input, "not a .ptd", [&] { add_named_data(read_file(fixture(kPte)), data); }));
}

TEST(Load, ABundleCarriesItsTestCases) {
  Device device = device_for(load_program(read_file(fixture(kBundle))));
  const std::vector<TestCase>& cases = device.program().test_cases;
  ASSERT_EQ(cases.size(), 2);
  EXPECT_NE(cases[0].expected, cases[1].expected);
  for (const TestCase& test_case : cases) {
    device.set_input(0, test_case.inputs.at(0));
    device.run();
    EXPECT_EQ(output_of(device, 0), test_case.expected.at(0));
  }
}

TEST(Load, ResourceVariablesKeepAStreamingModelsHistory) {
  for (const char* name : {"ethos-u55-128.legacy.tflite", "ethos-u85-256.tflite"}) {
    Device device = device_for(load_program(read_file(fixture("streaming") / name)));
    for (int n = 0; n < 4; ++n) {
      device.set_input(0, read_file(fixture(fmt::format("streaming/input-{}.bin", n))));
      device.run();
      EXPECT_EQ(output_of(device, 0), read_file(fixture(fmt::format("streaming/expected-{}.bin", n)))) << name << n;
    }
  }
}

TEST(Load, EveryCompiledFileOfTheCorpusNamesItsNpu) {
  const fs::path corpus = NPUEMU_SOURCE_DIR "/../shared/corpus/ethos-u";
  if (!fs::exists(NPUEMU_SOURCE_DIR "/../shared")) GTEST_SKIP() << corpus << " is missing";
  int files = 0;
  for (const fs::path& path : fs::recursive_directory_iterator(corpus)) {
    const std::string name = path.filename();
    if (!name.starts_with("ethos-u")) continue;
    const Program program = with_place(path.string(), [&] { return load_program(read_file(path)); });
    EXPECT_EQ(program.npu, name.substr(0, name.find('.'))) << path;
    EXPECT_NO_THROW(require_host_operators(program)) << path;
    ++files;
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace npuemu
