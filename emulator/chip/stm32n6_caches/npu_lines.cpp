#include "emulator/chip/stm32n6_caches/npu_lines.h"

#include <algorithm>

namespace npuemu::stm32n6 {

NpuLines::NpuLines(const CacheSettings& settings, CpuLines& memory, StaleBytes& stale)
    : line_bytes_(settings.line_bytes),
      writes_back_(settings.write_back != 0),
      tags_(settings),
      contents_(tags_.lines().size()),
      scratch_(line_bytes_),
      memory_(memory),
      stale_(stale) {}

CacheTags::Line* NpuLines::look_up(uint32_t address, const uint8_t* byte, bool allocates) {
  const uint32_t within = address % line_bytes_;
  CacheTags::Line* tag = tags_.find(address - within);
  if (tag || !allocates) return tag;
  tag = &tags_.victim(address - within);
  if (tag->valid && tag->dirty) write_back(*tag);
  *tag = {.address = address - within, .valid = true};
  Contents& line = contents_of(*tag);
  line.home = const_cast<uint8_t*>(byte) - within;  // Only a line that the NPU has written is written back.
  line.bytes.resize(line_bytes_);
  memory_.read_beneath(tag->address, {line.home, line_bytes_}, line.bytes.data());
  line.in_memory = line.bytes;
  line.is_written.assign(line_bytes_, 0);
  return tag;
}

std::optional<NpuLines::Read> NpuLines::read(uint32_t address, ByteView place, uint8_t* to, bool allocates) {
  const CacheTags::Line* tag = look_up(address, place.data(), allocates);
  if (!tag) return std::nullopt;
  const Contents& line = contents_of(*tag);
  const size_t within = address % line_bytes_;
  Read read{.is_own = tag->dirty && std::memchr(&line.is_written[within], 1, place.size()) != nullptr};
  std::copy_n(&line.bytes[within], place.size(), to);
  memory_.read_beneath(address, place, scratch_.data());
  if (std::memcmp(scratch_.data(), &line.in_memory[within], place.size()) == 0) return read;
  for (size_t n = 0; n < place.size() && !read.first_older; ++n) {
    if (scratch_[n] != line.in_memory[within + n] && scratch_[n] != to[n]) read.first_older = &place[n];
  }
  return read;
}

bool NpuLines::write(uint32_t address, MutableByteView place, const uint8_t* from, bool allocates) {
  CacheTags::Line* tag = look_up(address, place.data(), allocates && writes_back_);
  if (!tag) return false;
  Contents& line = contents_of(*tag);
  const size_t within = address % line_bytes_;
  std::copy_n(from, place.size(), &line.bytes[within]);
  if (!writes_back_) memory_.write_beneath(address, place, from);
  uint8_t* in_memory = &line.in_memory[within];
  memory_.read_beneath(address, place, in_memory);
  if (!writes_back_) return true;
  tag->dirty = true;
  std::fill_n(&line.is_written[within], place.size(), 1);
  Staleness* marks = stale_.make(place.data());
  for (size_t n = 0; n < place.size(); ++n) {
    marks[n] = from[n] != in_memory[n] ? Staleness::npu_holds_newer
               : from[n] != place[n]   ? Staleness::cpu_holds_older
                                       : Staleness::none;
  }
  return true;
}

void NpuLines::write_back(CacheTags::Line& tag) {
  Contents& line = contents_of(tag);
  memory_.read_beneath(tag.address, {line.home, line_bytes_}, scratch_.data());
  const auto store = [&](size_t first, size_t end) {
    memory_.write_beneath(tag.address + first, {line.home + first, end - first}, &line.bytes[first]);
  };
  const auto next = [&](size_t from, uint8_t is_written) -> size_t {
    return std::find(line.is_written.begin() + from, line.is_written.end(), is_written) - line.is_written.begin();
  };
  for (size_t first = next(0, 1), end = 0; first != line_bytes_; first = next(end, 1))
    store(first, end = next(first, 0));
  if (scratch_ != line.in_memory) {
    // The whole line goes to memory, over whatever was written there meanwhile.
    for (size_t n = 0; n < line_bytes_; ++n) {
      if (scratch_[n] == line.in_memory[n] || scratch_[n] == line.bytes[n]) continue;
      store(n, n + 1);
      *stale_.make(line.home + n) = Staleness::npu_wrote_over;
    }
  }
  line.in_memory = line.bytes;
  std::ranges::fill(line.is_written, 0);
  tag.dirty = false;
}

void NpuLines::maintain(Address first, Address last, bool cleans, bool invalidates) {
  for (CacheTags::Line& tag : tags_.lines()) {
    if (!tag.valid || tag.address > last || tag.address + line_bytes_ <= first) continue;
    if (tag.dirty && cleans) write_back(tag);
    if (!invalidates) continue;
    if (Staleness* marks = tag.dirty ? stale_.find(contents_of(tag).home) : nullptr) {
      std::replace(marks, marks + line_bytes_, Staleness::npu_holds_newer, Staleness::npu_dropped);
    }
    tag = {};
  }
}

}  // namespace npuemu::stm32n6
