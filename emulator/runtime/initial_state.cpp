#include "emulator/runtime/initial_state.h"

#include <algorithm>
#include <cstring>

namespace npuemu {
namespace {

/// Without the whole pages of zeros at their end. Those are most of an arena.
ByteView without_blank_end(ByteView bytes) {
  static constexpr std::array<uint8_t, 4096> kZeros{};
  while (!bytes.empty()) {
    const ByteView last = bytes.last(std::min(bytes.size(), kZeros.size()));
    if (std::memcmp(last.data(), kZeros.data(), last.size()) != 0) break;
    bytes = bytes.first(bytes.size() - last.size());
  }
  return bytes;
}

}  // namespace

InitialState::InitialState(const Program& program) {
  const auto keep = [&](size_t index) {
    const ByteView kept = without_blank_end(program.buffers[index].contents);
    first_bytes_[index].assign(kept.begin(), kept.end());
  };
  for (size_t index = 0; index < program.buffers.size(); ++index) {
    const Buffer& buffer = program.buffers[index];
    const auto role = buffer.role == Buffer::Role::host ? buffer.lies_with : buffer.role;
    if (role != Buffer::Role::constants && role != Buffer::Role::commands) keep(index);
  }
  for (const size_t variable : program.variables) {
    if (const size_t index = program.tensors[variable].data.buffer; !first_bytes_.contains(index)) keep(index);
  }
}

void InitialState::restore(Program& program) const {
  for (const auto& [index, bytes] : first_bytes_) {
    Bytes& contents = program.buffers[index].contents;
    std::fill(std::copy(bytes.begin(), bytes.end(), contents.begin()), contents.end(), uint8_t{0});
  }
}

}  // namespace npuemu
