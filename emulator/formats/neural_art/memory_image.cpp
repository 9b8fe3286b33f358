#include "emulator/formats/neural_art/memory_image.h"

#include <algorithm>

#include "emulator/formats/program_builder.h"
#include "support/integers.h"

namespace npuemu::network_c {
namespace {

constexpr uint64_t kAxiSram = 0x34000000, kAxiSramEnd = 0x343c0000;
constexpr uint64_t kNonSecureDistance = 0x10000000;
constexpr uint64_t kPsram = 0x90000000, kPsramEnd = 0xa0000000;
constexpr uint64_t kLineBytes = 64;
/// Stream engines may read a little past a tensor.
constexpr uint64_t kSlackBytes = 2 * kLineBytes;

bool is_on_chip(uint64_t address) { return ((address | kNonSecureDistance) >> 24) == kAxiSram >> 24; }

struct Span {
  std::string name;
  uint64_t start;
  uint64_t end;
  bool is_read_only;
};

std::vector<Span> spans_of(std::span<const Pool> pools, std::span<const Segment> weights) {
  std::vector<Span> spans;
  for (const Pool& pool : pools) {
    uint64_t used = pool.most_used;
    for (const Segment& segment : weights) {
      if (pool.holds(segment.address)) used = std::max(used, segment.end() - pool.address);
    }
    if (is_on_chip(pool.address)) {
      spans.push_back({"AXISRAM", pool.address, pool.address + std::max(pool.size, used), false});
    } else if (used > 0) {
      const uint64_t size = std::max(std::min(used + kSlackBytes, pool.size), used);
      spans.push_back({pool.postfix, pool.address, pool.address + size, pool.is_read_only});
    }
  }
  std::ranges::sort(spans, {}, &Span::start);
  std::vector<Span> merged;
  for (Span& span : spans) {
    span.end = std::min(round_up(span.end, kLineBytes), uint64_t{1} << 32);
    const bool joins = !merged.empty() && (span.start < merged.back().end ||
                                           (is_on_chip(span.start) && span.start >> 24 == merged.back().start >> 24));
    if (!joins) merged.push_back(span);
    merged.back().end = std::max(merged.back().end, span.end);
    merged.back().is_read_only = merged.back().is_read_only && span.is_read_only;
  }
  return merged;
}

}  // namespace

MemoryImage::MemoryImage(Program& program, std::span<const Pool> pools, std::span<const Segment> weights)
    : program_(program), next_on_chip_(kAxiSram), on_chip_end_(kAxiSramEnd), next_external_(kPsram) {
  for (const auto& [name, start, end, is_read_only] : spans_of(pools, weights)) {
    add({name, is_read_only ? Buffer::Role::constants : Buffer::Role::arena, end - start, {}, start});
    if (is_on_chip(start)) on_chip_end_ = std::min(on_chip_end_, start | kNonSecureDistance);
    if (start < kAxiSram && end > kAxiSram) on_chip_end_ = kAxiSram;
    if (start < kPsramEnd) next_external_ = std::max(next_external_, end);
  }
  for (const Segment& segment : weights) {
    const Slice place = slice(segment.address, segment.bytes.size(), pools.front().place);
    Bytes& contents = program_.buffers[place.buffer].contents;
    contents.resize(std::max<size_t>(contents.size(), place.offset + place.size));
    std::copy(segment.bytes.begin(), segment.bytes.end(), contents.data() + place.offset);
  }
}

Slice MemoryImage::add(Buffer buffer) {
  total_bytes_ += buffer.size;
  if (total_bytes_ > kMaxImageBytes) {
    fail(Status::limit_reached, "with {}, the network's memory passes the limit of {} bytes", buffer.name,
         kMaxImageBytes);
  }
  const Slice whole{program_.buffers.size(), 0, buffer.size};
  if (buffer.address) by_address_[*buffer.address] = whole.buffer;
  program_.buffers.push_back(std::move(buffer));
  return whole;
}

Slice MemoryImage::allocate(std::string name, Buffer::Role role, uint64_t size) {
  const uint64_t padded = round_up(size + kSlackBytes, kLineBytes);
  uint64_t& next = next_on_chip_ + padded <= on_chip_end_ ? next_on_chip_ : next_external_;
  if (next + padded > kPsramEnd) fail(Status::limit_reached, "no memory has room for {} ({} bytes)", name, size);
  const Slice whole = add({std::move(name), role, padded, {}, next});
  next += padded;
  return {whole.buffer, 0, size};
}

Slice MemoryImage::add_temporary(std::string name, uint64_t size) {
  return add({std::move(name), Buffer::Role::host, size, {}, std::nullopt});
}

uint32_t MemoryImage::address_of(const Slice& slice) const {
  return static_cast<uint32_t>(program_.buffers[slice.buffer].address.value_or(0) + slice.offset);
}

std::optional<Slice> MemoryImage::find(uint64_t address, uint64_t size) const {
  const auto above = by_address_.upper_bound(address);
  if (above == by_address_.begin()) return std::nullopt;
  const auto [start, buffer] = *std::prev(above);
  if (!fits_within(address - start, size, program_.buffers[buffer].size)) return std::nullopt;
  return Slice{buffer, address - start, size};
}

Slice MemoryImage::slice(uint64_t address, uint64_t size, Place place) const {
  const std::optional<Slice> found = find(address, size);
  if (!found) fail_at(place, Status::bad_input, "{} bytes at {:#x} lie outside the memory pools", size, address);
  return *found;
}

ByteView MemoryImage::constants(uint64_t address, uint64_t size, Place place) const {
  const Slice found = slice(address, size, place);
  const Bytes& contents = program_.buffers[found.buffer].contents;
  if (!fits_within(found.offset, size, contents.size())) {
    fail_at(place, Status::bad_input, "{} bytes at {:#x} lie outside the weights", size, address);
  }
  return ByteView(contents).subspan(found.offset, size);
}

}  // namespace npuemu::network_c
