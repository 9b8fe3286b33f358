#include "emulator/chip/stm32n6_caches/cpu_lines.h"

#include <algorithm>

namespace npuemu::stm32n6 {

CpuLines::CpuLines(cpu::Processor& processor, const BoardMemories& memories, uint32_t cache_bytes, StaleBytes& stale)
    : processor_(processor),
      memories_(memories),
      stale_(stale),
      sets_(std::max(cache_bytes / kLineBytes / kWays, 1U)),
      lines_(sets_ * kWays) {}

bool CpuLines::Line::is_dirty() const {
  return written_at != kNotWritten || rewritten != 0 || std::memcmp(bytes, clean.data(), kLineBytes) != 0;
}

uint8_t* CpuLines::bytes_of_line(uint32_t address) {
  if (address - last_view_.base >= last_view_.bytes.size()) last_view_ = memories_.view_at(address);
  const uint32_t offset = address / kLineBytes * kLineBytes - last_view_.base;
  const bool is_whole = offset % kLineBytes == 0 && fits_within(offset, kLineBytes, last_view_.bytes.size());
  return is_whole && last_view_.is_writable ? &last_view_.bytes[offset] : nullptr;
}

CpuLines::Line* CpuLines::find(uint32_t address, const uint8_t* byte) {
  for (Line& line : set_of(address)) {
    if (line.bytes == byte - address % kLineBytes) return &line;
  }
  return nullptr;
}

template <typename Visit>
void CpuLines::for_each_line(uint32_t address, ByteView place, Visit visit) {
  for (size_t done = 0, count = 0; done < place.size(); done += count) {
    const uint32_t within = (address + done) % kLineBytes;
    count = std::min<size_t>(kLineBytes - within, place.size() - done);
    if (Line* line = find(address + done, &place[done])) visit(*line, within, done, count);
  }
}

void CpuLines::fill(uint32_t number, uint32_t evicted, cpu::Waits::FilledBy filler) {
  const uint32_t address = number * kLineBytes;
  uint8_t* bytes = bytes_of_line(address);
  Line* free = nullptr;
  for (Line& line : set_of(address)) {
    if (line.bytes && line.address / kLineBytes == evicted) line.is_outdated ? apply(line, true, true) : release(line);
    if (line.bytes && line.bytes == bytes) settle(line);  // It came in at another alias.
    if (!line.bytes) free = &line;
  }
  // A debugger's accesses, and so semihosting's, bring nothing in.
  if (!bytes || !free || filler == cpu::Waits::FilledBy::host) return;
  const bool is_write = filler == cpu::Waits::FilledBy::write;
  *free = {bytes, address, is_write, false, 0, is_write ? processor_.now() : kNotWritten};
  std::memcpy(free->clean.data(), bytes, kLineBytes);
  free->memory = free->clean;
  ++count_near(bytes);
}

void CpuLines::maintain(const cpu::CacheMaintenance& operation) {
  if (!operation.is_by_set) {
    const uint8_t* bytes = bytes_of_line(operation.operand);
    Line* line = bytes ? find(operation.operand, bytes + operation.operand % kLineBytes) : nullptr;
    if (line) apply(*line, operation.cleans, operation.invalidates);
    return;
  }
  // Which way a line is in cannot be known, so way 0 stands for its set.
  if (operation.operand >> 30 != 0) return;
  for (Line& line : set_of(operation.operand)) {
    if (line.bytes) apply(line, operation.cleans, operation.invalidates);
  }
  // The core's tags are all dropped here.
  if (operation.invalidates && operation.is_of_whole_cache()) settle_all();
}

void CpuLines::settle_all() {
  for (Line& line : lines_) {
    if (line.bytes) settle(line);
  }
}

bool CpuLines::follow_policy(Line& line) {
  const cpu::Caching caching = processor_.caching_at(line.address);
  const bool allocates = line.is_filled_by_write ? caching.allocates_on_write : caching.allocates_on_read;
  if (caching.policy == cpu::CachePolicy::none || !allocates) {
    settle(line);
    return false;
  }
  if (caching.policy == cpu::CachePolicy::write_back) return true;
  for (size_t n = 0; n < kLineBytes; ++n) {
    if (line.has_changed(n)) line.memory[n] = line.clean[n] = line.bytes[n];
  }
  line.rewritten = 0;
  line.written_at = kNotWritten;
  return true;
}

void CpuLines::apply(Line& line, bool cleans, bool invalidates) {
  const bool may_lose_bytes = line.is_outdated || (!cleans && line.is_dirty());
  if (may_lose_bytes && !follow_policy(line)) return;
  if (cleans && line.is_dirty()) write_back(line);
  if (invalidates) drop(line);
}

void CpuLines::write_back(Line& line) {
  if (Staleness* marks = line.is_outdated ? stale_.find(line.bytes) : nullptr) {
    std::replace(marks, marks + kLineBytes, Staleness::cpu_holds_older, Staleness::cpu_wrote_over);
  }
  std::memcpy(line.clean.data(), line.bytes, kLineBytes);
  line.memory = line.clean;
  line.is_outdated = false;
  line.rewritten = 0;
  line.written_at = kNotWritten;
}

void CpuLines::drop(Line& line) {
  if (std::memcmp(line.bytes, line.memory.data(), kLineBytes) != 0) {
    Staleness* marks = line.is_dirty() ? stale_.make(line.bytes) : stale_.find(line.bytes);
    for (size_t n = 0; marks && n < kLineBytes; ++n) {
      if (marks[n] == Staleness::cpu_holds_older) {
        marks[n] = Staleness::none;
      } else if (marks[n] == Staleness::none && line.has_changed(n) && line.bytes[n] != line.memory[n]) {
        marks[n] = Staleness::cpu_dropped;
      }
    }
    processor_.core.invalidate(ByteView(line.bytes, kLineBytes));
    std::ranges::copy(line.memory, line.bytes);
  }
  release(line);
}

void CpuLines::settle(Line& line) {
  if (!line.is_outdated) return release(line);
  const Staleness* marks = stale_.find(line.bytes);
  for (size_t n = 0; n < kLineBytes; ++n) {
    if (line.has_changed(n) && !(marks && marks[n] == Staleness::cpu_holds_older)) line.memory[n] = line.bytes[n];
  }
  drop(line);
}

void CpuLines::release(Line& line) { --count_near(std::exchange(line.bytes, nullptr)); }

void CpuLines::check_policy(uint32_t address, ByteView place) {
  for_each_line(address, place, [this](Line& line, size_t, size_t, size_t) { follow_policy(line); });
}

void CpuLines::cpu_writes(uint32_t address, ByteView place) {
  for_each_line(address, place, [](Line& line, size_t within, size_t, size_t count) {
    line.rewritten |= ((uint64_t{1} << count) - 1) << within;
  });
}

bool CpuLines::may_hold_any(ByteView place) const {
  for (uintptr_t page = StaleBytes::page_of(place.data()); page <= StaleBytes::page_of(&place.back()); ++page) {
    if (lines_in_page_[page % lines_in_page_.size()] != 0) return true;
  }
  return false;
}

const uint8_t* CpuLines::read_beneath(uint32_t address, ByteView place, uint8_t* to,
                                      std::optional<uint64_t> written_before) {
  std::ranges::copy(place, to);
  const uint8_t* first_newer = nullptr;
  if (count_near(place.data()) == 0) return first_newer;
  for_each_line(address, place, [&](Line& line, size_t within, size_t done, size_t count) {
    if (std::memcmp(&place[done], &line.memory[within], count) == 0) return;
    if (!follow_policy(line)) {
      std::copy_n(&place[done], count, to + done);
      return;
    }
    const Staleness* marks = stale_.find(line.bytes);
    for (size_t n = within; n < within + count; ++n) {
      const bool is_newer =
          line.bytes[n] != line.memory[n] && line.has_changed(n) && !(marks && marks[n] == Staleness::cpu_holds_older);
      if (is_newer && written_before && line.written_at >= *written_before) continue;
      if (is_newer && !first_newer) first_newer = &line.bytes[n];
      to[done + n - within] = line.memory[n];
    }
  });
  return first_newer;
}

void CpuLines::write_beneath(uint32_t address, MutableByteView place, const uint8_t* from) {
  size_t stored = 0;
  const auto store_up_to = [&](size_t end) {
    if (end == stored) return;
    std::copy(from + stored, from + end, &place[stored]);
    if (Staleness* marks = stale_.find(&place[stored])) std::fill_n(marks, end - stored, Staleness::none);
  };
  if (count_near(place.data()) == 0) return store_up_to(place.size());
  for_each_line(address, place, [&](Line& line, size_t within, size_t done, size_t count) {
    if ((!line.is_outdated || line.is_dirty()) && !follow_policy(line)) return;
    store_up_to(done);
    stored = done + count;
    line.is_outdated = true;
    std::copy_n(from + done, count, &line.memory[within]);
    Staleness* marks = stale_.make(&place[done]);
    for (size_t n = 0; n < count; ++n) {
      marks[n] = place[done + n] == from[done + n] ? Staleness::none : Staleness::cpu_holds_older;
    }
  });
  store_up_to(place.size());
}

}  // namespace npuemu::stm32n6
