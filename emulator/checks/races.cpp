#include "emulator/checks/races.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace npuemu {

void Races::expect(ByteView bytes) {
  constexpr uintptr_t kWord = 4;
  const auto start = reinterpret_cast<uintptr_t>(bytes.data());
  const uintptr_t first = start & -kWord, end = (start + bytes.size() + kWord - 1) & -kWord;
  auto next = expected_.upper_bound(first);
  const bool extends = next != expected_.begin() && std::prev(next)->second >= first;
  if (extends && std::prev(next)->second >= end) return;
  const auto range = extends ? std::prev(next) : expected_.emplace_hint(next, first, end);
  for (range->second = end; next != expected_.end() && next->first <= end; next = expected_.erase(next)) {
    range->second = std::max(end, next->second);
  }
  on_expecting();
}

ByteView Races::unexpected_around(const uint8_t* byte, ByteView within) const {
  const auto start = reinterpret_cast<uintptr_t>(within.data()), place = reinterpret_cast<uintptr_t>(byte);
  const auto next = expected_.upper_bound(place);
  const uintptr_t first = next == expected_.begin() ? start : std::max(start, std::prev(next)->second);
  const uintptr_t end = std::min(start + within.size(), next == expected_.end() ? UINTPTR_MAX : next->first);
  return first > place ? ByteView() : within.subspan(first - start, end - first);
}

void Races::cpu_accessed(const uint8_t* bytes, unsigned size, uint32_t address, bool writes, uint32_t pc) {
  Lines& lines = writes ? written_ : read_;
  for (unsigned done = 0, part = 0; done < size; done += part) {
    const uintptr_t place = reinterpret_cast<uintptr_t>(bytes) + done;
    const auto within = static_cast<unsigned>(place % kLineBytes);
    part = std::min<unsigned>(size - done, kLineBytes - within);
    Line& line = lines.try_emplace(place - within, Line{0, address + done - within, pc}).first->second;
    line.bytes |= ((uint64_t{1} << part) - 1) << within;
  }
}

void Races::npu_accesses(NpuAccess access) {
  constexpr size_t kMostKept = 1 << 18;  // Only a stream that loops has more.
  if (of_npu_.size() == kMostKept) settle(true);
  of_npu_.push_back(std::move(access));
}

bool Races::report_clash(const NpuAccess& access, const Lines& lines, std::string_view verb) const {
  const uintptr_t to_host = reinterpret_cast<uintptr_t>(access.lowest_byte) - access.bounds.address;
  const auto first_line = [&](Run run) { return lines.lower_bound((run.address + to_host) & -kLineBytes); };
  const auto is_within = [&](Lines::const_iterator line, Run run) {
    return line != lines.end() && line->first < run.address + to_host + run.bytes;
  };
  if (!is_within(first_line(access.bounds), access.bounds)) return false;
  for (int64_t number = 0; number < access.runs; ++number) {
    const Run run = access.run(number);
    for (auto line = first_line(run); is_within(line, run); ++line) {
      for (uint64_t bytes = line->second.bytes; bytes != 0; bytes &= bytes - 1) {
        const int within = std::countr_zero(bytes);
        const Address address = line->first + within - to_host;
        if (address - run.address >= static_cast<uint64_t>(run.bytes)) continue;
        report(access.offset,
               fmt::format("{} while the NPU ran a job whose {} at offset {:#x} uses that byte, at {:#x}",
                           describe(line->second.pc, verb, line->second.address + within), access.kind, access.offset,
                           address));
        return true;
      }
    }
  }
  return false;
}

void Races::settle(bool job_goes_on) {
  // One mistake meets many commands. The last that writes a byte is the one whose result was wanted.
  for (auto access = of_npu_.rbegin(); access != of_npu_.rend(); ++access) {
    if (access->writes && report_clash(*access, read_, "read")) break;
  }
  for (const NpuAccess& access : of_npu_) {
    if (report_clash(access, written_, "wrote")) break;
  }
  of_npu_.clear();
  if (job_goes_on) return;
  read_.clear();
  written_.clear();
  expected_.clear();
}

}  // namespace npuemu
