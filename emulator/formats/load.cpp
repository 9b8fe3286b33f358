#include "emulator/formats/load.h"

#include <memory>

#include "emulator/formats/byte_reader.h"
#include "emulator/formats/ethos_u_payload.h"
#include "emulator/formats/loaders.h"
#include "emulator/formats/npy.h"
#include "emulator/formats/relocatable/loader.h"
#include "emulator/formats/shipped/model.h"

namespace npuemu {
namespace {

constexpr size_t kFlatBufferIdentifier = 4;

std::string how_to_use_the_npu(const Program& program) {
  if (!program.is_tflite) {
    return fmt::format(
        "the method '{}' has no Ethos-U delegate. Lower it with the Arm backend's EthosUPartitioner{}", program.method,
        program.other_methods.empty() ? "" : ", or choose another with --method: " + other_methods_text(program));
  }
  if (program.producer.starts_with("Vela")) return "Vela left every operator there, and its log says why";
  return "it is not compiled. For Neural-ART, run what ST Edge AI generates from it. For an Ethos-U, use Vela (pip "
         "install ethos-u-vela): vela MODEL.tflite --accelerator-config NPU, then run output/MODEL_vela.tflite. npuemu "
         "platforms names each chip's NPU";
}

Program noting_no_npu(Program program) {
  if (program.npu.empty()) {
    program.findings.emplace_back(
        FindingKind::no_npu_part,
        "the model has no NPU part, so all of it runs on the CPU: " + how_to_use_the_npu(program));
  }
  return program;
}

/// The file is kept for as long as another of its methods may be asked for.
Program keeping_methods(Program program, ByteView file, const NamedData& external) {
  if (!program.other_methods.empty()) {
    const auto kept = std::make_shared<const std::pair<Bytes, NamedData>>(Bytes(file.begin(), file.end()), external);
    program.load_method = [kept](std::string_view name) { return load_program(kept->first, kept->second, name); };
  }
  return noting_no_npu(std::move(program));
}

}  // namespace

std::string other_methods_text(const Program& program) {
  std::string text;
  for (const std::string& name : program.other_methods) text.append(text.empty() ? "" : ", ").append(name);
  return text;
}

bool is_model(ByteView file) { return shipped::has_model_signature(file) || has_magic(file, 0, "PK\3\4"); }

Program load_program(ByteView file, const NamedData& external, std::string_view method) {
  if (file.empty()) fail(Status::bad_input, "the file is empty");
  if (has_magic(file, kFlatBufferIdentifier, "TFL3")) return noting_no_npu(load_tflite(file));
  if (has_magic(file, kFlatBufferIdentifier, "ET12")) {
    return keeping_methods(load_executorch(file, external, method), file, external);
  }
  if (has_magic(file, kFlatBufferIdentifier, "BP08")) {
    return keeping_methods(load_executorch_bundle(file, external, method), file, external);
  }
  if (has_magic(file, 0, "PK")) return load_vela_raw(file);
  if (relocatable::is_relocatable(file)) return relocatable::load_relocatable(file);
  if (is_ethos_u_payload(file)) {
    fail(Status::bad_input, "this is an NPU payload with no weights or tensors around it; run it with npuemu exec");
  }
  if (has_magic(file, kFlatBufferIdentifier, "FT01")) {
    fail(Status::bad_input,
         "this is the named data of an ExecuTorch program; give it with --named-data beside the .pte");
  }
  if (is_npy(file)) fail(Status::bad_input, "this is a .npy array, not a model; give inputs with -i");
  if (has_magic(file, 0, "\177ELF"))
    fail(Status::bad_input, "this is an ELF file, not a model; npuemu firmware boots one");
  if (has_magic(file, 0, "version https://git-lfs")) {
    fail(Status::bad_input, "this is a Git LFS pointer, not the model; fetch that with git lfs pull");
  }
  fail(Status::bad_input,
       "this is not a model that npuemu reads: a .tflite or .npz from Vela, a .pte or .bpte, what ST Edge AI, EON or "
       "MERA writes, or a C file, package or image that holds a model");
}

}  // namespace npuemu
