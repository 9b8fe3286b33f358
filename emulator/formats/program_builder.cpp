#include "emulator/formats/program_builder.h"

#include <algorithm>

#include "emulator/formats/byte_reader.h"
#include "emulator/formats/ethos_u_payload.h"
#include "support/error.h"

namespace npuemu {

uint64_t tensor_bytes(ElementType type, std::span<const int64_t> shape) {
  if (shape.size() > kMaxRank)
    fail(Status::limit_reached, "{} dimensions pass the limit of {}", shape.size(), kMaxRank);
  // Zeros are left out of the product, so that no part of an empty tensor's shape is absurd either.
  uint64_t bytes = traits(type).bytes;
  for (const int64_t size : shape) {
    if (size < 0) fail(Status::bad_input, "a dimension is {}; sizes must be fixed and not negative", size);
    if (static_cast<uint64_t>(size) > kMaxImageBytes / bytes) {
      fail(Status::limit_reached, "the tensor is larger than the limit of {} bytes", kMaxImageBytes);
    }
    bytes *= std::max<int64_t>(size, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

Slice part_of(const Slice& whole, int64_t offset, uint64_t size, std::string_view what) {
  if (!fits_within(offset, size, whole.size)) {
    fail(Status::bad_input, "{} takes {} bytes at offset {} of a memory of {} bytes", what, size, offset, whole.size);
  }
  return {whole.buffer, whole.offset + offset, size};
}

ProgramBuilder::ProgramBuilder(std::string format, ByteView file) : file_(file) { program_.format = std::move(format); }

void ProgramBuilder::spend(uint64_t bytes) {
  if (bytes > kMaxImageBytes - spent_) {
    fail(Status::limit_reached, "another {} bytes would take the program past the limit of {} bytes of memory", bytes,
         kMaxImageBytes);
  }
  spent_ += bytes;
}

Slice ProgramBuilder::add_buffer(std::string name, Buffer::Role role, uint64_t size) {
  spend(size);
  spend(sizeof(Buffer) + name.size());
  program_.buffers.push_back({std::move(name), role, size});
  return {program_.buffers.size() - 1, 0, size};
}

Slice ProgramBuilder::add_contents(std::string name, Buffer::Role role, ByteView contents) {
  // The longest burst, and the least alignment that the driver accepts.
  constexpr uintptr_t kLargestAlignment = 256;
  constexpr uintptr_t kLeastAlignment = 16;
  const auto [entry, is_new] = contents_.try_emplace({contents.data(), contents.size(), role});
  if (!is_new) return entry->second;
  const uintptr_t in_file = reinterpret_cast<uintptr_t>(contents.data()) - reinterpret_cast<uintptr_t>(file_.data());
  const bool aligned = role != Buffer::Role::host && in_file < file_.size();
  const uint64_t lead = aligned ? in_file % kLargestAlignment / kLeastAlignment * kLeastAlignment : 0;
  entry->second = {add_buffer(std::move(name), role, lead + contents.size()).buffer, lead, contents.size()};
  program_.buffers.back().lies_with = Buffer::Role::constants;
  if (aligned && !contents.empty()) program_.buffers.back().bytes_off_alignment = in_file % kLeastAlignment;
  // Weights are megabytes, and GCC 12's std::ranges::copy would take them a byte at a time.
  Bytes& bytes = program_.buffers.back().contents;
  bytes.resize(lead);
  bytes.insert(bytes.end(), contents.begin(), contents.end());
  return entry->second;
}

Slice ProgramBuilder::place_in(const std::string& name, Buffer::Role role, uint64_t offset, uint64_t size) {
  const auto [entry, is_new] = shared_buffers_.try_emplace(name);
  if (is_new) entry->second = add_buffer(name, role, 0).buffer;
  Buffer& buffer = program_.buffers[entry->second];
  if (!fits_within(offset, size, buffer.size)) {
    // Capped so that the sum cannot wrap.
    constexpr uint64_t kCap = uint64_t{1} << 62;
    const uint64_t end = std::min(offset, kCap) + std::min(size, kCap);
    with_place(name, [&] { spend(end - buffer.size); });
    buffer.size = end;
  }
  return {entry->second, offset, size};
}

Slice ProgramBuilder::place_in_arena(uint64_t offset, uint64_t size) {
  return place_in("arena", Buffer::Role::arena, offset, size);
}

Slice ProgramBuilder::place_in_fast_scratch(uint64_t size) {
  return place_in("fast scratch", Buffer::Role::fast_scratch, 0, size);
}

MutableByteView ProgramBuilder::initial_bytes(const Slice& slice) {
  Bytes& contents = program_.buffers[slice.buffer].contents;
  contents.resize(std::max<size_t>(contents.size(), slice.offset + slice.size));
  return MutableByteView(contents).subspan(slice.offset, slice.size);
}

size_t ProgramBuilder::add_tensor(Tensor tensor) {
  const Quantization& quantization = tensor.quantization;
  spend(sizeof tensor + tensor.name.size() + 8 * (quantization.scales.size() + quantization.zero_points.size()));
  program_.tensors.push_back(std::move(tensor));
  return program_.tensors.size() - 1;
}

void ProgramBuilder::add_operation(HostOperation operation) {
  spend(sizeof operation + operation.kind.size() + operation.name.size() +
        16 * (operation.inputs.size() + operation.outputs.size()));
  for (const auto& [name, value] : operation.attributes) {
    const auto bytes_beside = [](const auto& held) -> size_t {
      if constexpr (requires { held.size(); }) return held.size() * sizeof held[0];
      return 0;
    };
    spend(sizeof value + name.size() + std::visit(bytes_beside, value));
  }
  spend(operation.computed.size() * sizeof(ComputedAttribute));
  program_.steps.emplace_back(std::move(operation));
}

void ProgramBuilder::add_copy(const Slice& from, const Slice& to) {
  spend(sizeof(Step));
  program_.steps.emplace_back(Copy{from, to});
}

size_t ProgramBuilder::add_jump(Jump jump) {
  spend(sizeof(Step) + jump.kind.size() + jump.name.size());
  program_.steps.emplace_back(std::move(jump));
  return program_.steps.size() - 1;
}

void ProgramBuilder::aim_here(size_t jump) { std::get<Jump>(program_.steps[jump]).target = program_.steps.size(); }

PendingJob ProgramBuilder::begin_job(std::string name, ByteView payload_bytes) {
  spend(sizeof(Step) + name.size());
  const EthosUPayload payload = parse_ethos_u_payload(payload_bytes);
  const ethos_u::NpuConfig& npu = ethos_u::npu_by_config_word(payload.config_word);
  if (!program_.npu.empty() && program_.npu != npu.name) {
    fail(Status::not_modelled, "it is compiled for {}, but an earlier part is for {}", npu.name, program_.npu);
  }
  program_.npu = npu.name;
  const Slice whole = add_contents("commands", Buffer::Role::commands, payload_bytes);
  const auto [usage, is_new] = usage_of_commands_.try_emplace(whole.buffer);
  if (is_new) usage->second = region_usage(npu, payload.commands);
  return {{.name = std::move(name),
           .commands = part_of(whole, payload.commands.data() - payload_bytes.data(), payload.commands.size(),
                               "the command stream"),
           .config_word = payload.config_word,
           .id_word = payload.id_word,
           .is_cop2 = has_magic(payload_bytes, 0, "COP2")},
          usage->second,
          payload.separate_io};
}

}  // namespace npuemu
