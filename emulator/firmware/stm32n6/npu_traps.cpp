#include "emulator/firmware/stm32n6/npu_traps.h"

#include "support/text.h"

namespace npuemu::firmware::stm32n6 {

NpuTraps::NpuTraps(Board& board, AddressSpace& of_npu, Monitor& monitor, const Images& images)
    : board_(board), of_npu_(of_npu) {
  monitor.listeners.push_back(this);
  monitor.wants_accesses = true;
  for (const Image& image : images.files) {
    for (const Segment& segment : image.segments) flashed_.push_back({segment.address, std::ssize(segment.bytes)});
  }
  of_npu.on_miss = [this](Address address) { stand_in_at(address); };
}

void NpuTraps::job_starts() {
  board_.memories.limit_npu(kNpu, [this](BusAccess access) {
    access.writes = false;
    const BusGuard::Passage reads = board_.passage(access);
    access.writes = board_.memories.npu_view_at(access.address).is_writable;
    const BusGuard::Passage writes = board_.passage(access);
    return BusGuard::Passage{reads.is_open && writes.is_open, std::max(reads.first, writes.first),
                             std::min(reads.last, writes.last)};
  });
}

void NpuTraps::stand_in_at(Address address) {
  constexpr uint32_t kPageBytes = 0x10000;
  const BoardMemories::View view = board_.memories.npu_view_at(address);
  if (view.bytes.empty() || !board_.is_npu_running()) return;
  const BusAccess access = view.access_to(address, kNpu, false);
  const BusGuard::Passage reads = board_.passage(access), writes = board_.passage(view.access_to(address, kNpu, true));
  const uint32_t page = access.offset / kPageBytes * kPageBytes;
  const uint64_t first = view.base + std::max({page, reads.first, writes.first});
  const uint64_t end =
      view.base + std::min<uint64_t>({page + kPageBytes - 1, reads.last, writes.last, view.bytes.size() - 1}) + 1;
  if (reads.is_open || writes.is_open) board_.settle_caches();
  Bytes& bytes = stand_ins_[first] = Bytes(end - first);
  if (reads.is_open) std::copy_n(&view.bytes[first - view.base], bytes.size(), bytes.begin());
  of_npu_.map(first, bytes, view.is_writable);
}

void NpuTraps::drop_stand_ins() {
  for (const auto& [address, bytes] : stand_ins_) of_npu_.unmap(address);
  stand_ins_.clear();
  refused_.clear();
}

// One that is left was for a blob, or for an epoch that went wrong.
void NpuTraps::job_has_ended() {
  for (const auto& [address, bytes] : stand_ins_) {
    board_.refusal_of(board_.memories.npu_view_at(address).access_to(address, kNpu, false));
  }
  drop_stand_ins();
}

void NpuTraps::accessed(uint32_t /*offset*/, std::span<const MemoryAccess> accesses) {
  for (const MemoryAccess& access : accesses) {
    if (!stand_ins_.empty()) access.for_each_run([&](Run run) { follow_barred(run, access.writes); });
    if (!access.writes && !has_missed_weights_) look_for_weights(access.run);
  }
  drop_stand_ins();
}

void NpuTraps::follow_barred(Run run, bool writes) {
  auto page = stand_ins_.upper_bound(run.address);
  if (page != stand_ins_.begin()) --page;
  for (; page != stand_ins_.end() && page->first < run.address + run.bytes; ++page) {
    const auto& [start, bytes] = *page;
    const Address first = std::max(start, run.address), end = std::min(start + bytes.size(), run.address + run.bytes);
    if (first >= end || refused_.contains({start, writes})) continue;
    const BoardMemories::View view = board_.memories.npu_view_at(first);
    const std::optional<BusGuard::Refusal> refusal = board_.refusal_of(view.access_to(first, kNpu, writes));
    if (!refusal) {
      if (writes) std::copy_n(&bytes[first - start], end - first, &view.bytes[first - view.base]);
    } else if (refusal->is_bus_error) {
      fail(FindingKind::not_enabled, "its access to {:#010x} ends in a bus error: {}", first, refusal->cause);
    } else {
      refused_.emplace(start, writes);
      board_.host().warn_once("the NPU's results are wrong: " + refusal->cause);
    }
  }
}

// Weights that are missing, cut short or in the wrong place leave one end of some stream erased.
void NpuTraps::look_for_weights(Run run) {
  constexpr int64_t kTellingBytes = 64;
  const int64_t most = std::min(run.bytes, kTellingBytes);
  const Address end = run.address + run.bytes;
  // What images fill of each end is left out, so that one missing byte is seen.
  Run head{run.address, most}, tail{end - most, most};
  for (const Run image : flashed_) {
    const Address image_end = image.address + image.bytes;
    if (image_end > run.address && image.address < run.address + head.bytes) {
      head.bytes = static_cast<int64_t>(std::max(image.address, run.address) - run.address);
    }
    if (image.address < end && image_end > tail.address) {
      tail = {std::min(image_end, end), static_cast<int64_t>(end - std::min(image_end, end))};
    }
  }
  for (const auto& [start, count] : {head, tail}) {
    const BoardMemories::View view = board_.memories.npu_view_at(start);
    if (count == 0 || view.is_writable || !fits_within(start - view.base, count, view.bytes.size())) continue;
    if (std::ranges::count(view.bytes.subspan(start - view.base, count), 0xff) != count) continue;
    const std::string text = fmt::format(
        "the NPU reads erased flash at {:#010x}, where nothing was flashed; give the weights with --data FILE.hex or "
        "--data FILE@ADDRESS",
        start);
    board_.host().warn_once(text);
    board_.host().add_finding(FindingKind::uninitialised_read, text);
    has_missed_weights_ = true;
    return;
  }
}

}  // namespace npuemu::firmware::stm32n6
