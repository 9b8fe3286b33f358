#include "emulator/chip/stm32n6_caches/caches.h"

#include <algorithm>

#include "emulator/neural_art/parameters.h"
#include "emulator/peripherals/stm32n6/device.h"

namespace npuemu::stm32n6 {
namespace {

constexpr Requester kNpuReader{Master::npu};

struct Explanation {
  Staleness cause;
  FindingKind kind;
  std::string_view why;
  std::string_view remedy;
};

constexpr std::string_view kCleanAndInvalidateNpus =
    "before that write, put the range in CACHEAXI_CMDRSADDRR and CACHEAXI_CMDREADDRR, and set CACHECMD to 3 and "
    "STARTCMD in CACHEAXI_CR2";
constexpr std::string_view kCleanNpus =
    "first put the range in CACHEAXI_CMDRSADDRR and CACHEAXI_CMDREADDRR, and set CACHECMD to 1 and STARTCMD in "
    "CACHEAXI_CR2";

constexpr auto kExplanations = std::to_array<Explanation>({
    {Staleness::cpu_holds_newer, FindingKind::stale_cpu_cache, "what the CPU wrote there is still in its data cache",
     "clean it first, by DCCMVAC (SCB_CleanDCache_by_Addr)"},
    {Staleness::cpu_holds_older, FindingKind::stale_cpu_cache,
     "the NPU or a DMA wrote there while the CPU's data cache held the line",
     "invalidate it after that write, by DCIMVAC (SCB_InvalidateDCache_by_Addr)"},
    {Staleness::cpu_wrote_over, FindingKind::stale_cpu_cache,
     "a dirty line of the CPU's data cache was written back over what the NPU or a DMA wrote there",
     "give the buffer whole lines of 32 bytes, and clean and invalidate it before that write, by DCCIMVAC "
     "(SCB_CleanInvalidateDCache_by_Addr)"},
    {Staleness::cpu_dropped, FindingKind::stale_cpu_cache,
     "what the CPU wrote there was lost when its dirty line was invalidated",
     "give buffers whole lines of 32 bytes, or clean too, by DCCIMVAC (SCB_CleanInvalidateDCache_by_Addr)"},
    {Staleness::npu_holds_newer, FindingKind::stale_npu_cache, "what the NPU wrote there is still in CACHEAXI",
     kCleanNpus},
    {Staleness::npu_holds_older, FindingKind::stale_npu_cache, "memory was written while CACHEAXI held the line",
     kCleanAndInvalidateNpus},
    {Staleness::npu_wrote_over, FindingKind::stale_npu_cache,
     "a dirty line of CACHEAXI was written back over a later write", kCleanAndInvalidateNpus},
    {Staleness::npu_dropped, FindingKind::stale_npu_cache,
     "what the NPU wrote there was lost when CACHEAXI was invalidated or disabled", kCleanNpus},
});

bool is_display(Requester who) { return who.number == kFirstLayerMaster || who.number == kFirstLayerMaster + 1; }

std::string_view name_of_reader(Requester who) {
  if (who.master == Master::npu) return "the NPU";
  return is_display(who) ? "the display" : who.number == kDma2dMaster ? "DMA2D" : "a DMA";
}

/// Calls `visit(offset, part)` for each part that lies between multiples of `grain` in the host's addresses.
template <typename View, typename Visit>
void for_each_part(View place, size_t grain, Visit visit) {
  for (size_t done = 0, count = 0; done < place.size(); done += count) {
    count = std::min(grain - (reinterpret_cast<uintptr_t>(&place[done]) & (grain - 1)), place.size() - done);
    visit(done, place.subspan(done, count));
  }
}

}  // namespace

Caches::Caches(Board& board, const Platform& platform)
    : board_(board), cpu_lines_(board.processor, board.memories, platform.cpu.data_cache_bytes, stale_) {
  if (platform.cache.size_bytes != 0) npu_lines_.emplace(platform.cache, cpu_lines_, stale_);
  cpu::GuestMemory& memory = board.processor.core.memory;
  memory.waits.on_data_fill = [this](uint32_t line, uint32_t evicted, cpu::Waits::FilledBy filler) {
    cpu_lines_.fill(line, evicted, filler);
  };
  stale_.on_marking = [this, &memory] {
    if (std::exchange(has_lent_bytes_, false)) memory.forget_data_windows();
  };
}

ByteView Caches::untold_around(const uint8_t* byte, ByteView within) {
  has_lent_bytes_ = true;
  return stale_.unmarked_around(byte, within);
}

void Caches::cpu_accesses(uint32_t address, ByteView place, bool writes) {
  if (!stale_.may_have_any(place)) return;
  cpu_lines_.check_policy(address, place);
  if (writes) cpu_lines_.cpu_writes(address, place);
  for (size_t n = 0; n < place.size(); ++n) {
    Staleness* mark = stale_.find(&place[n]);
    if (!mark || *mark == Staleness::none) continue;
    if (!writes) return report(*mark, address + n, {});
    *mark = Staleness::none;
  }
}

void Caches::read_memory(uint32_t address, ByteView place, uint8_t* to, Requester who) {
  // The display reads again and again, so what is cleaned within a frame's time is shown.
  constexpr uint64_t kFramesPerSecond = 60;
  std::optional<uint64_t> written_before;
  if (is_display(who)) {
    const uint64_t now = board_.processor.now();
    written_before = now - std::min(now, board_.cpu_clock_hz() / kFramesPerSecond);
  }
  if (const uint8_t* newer = cpu_lines_.read_beneath(address, place, to, written_before)) {
    report(Staleness::cpu_holds_newer, address + (newer - place.data()), who);
  }
  const Staleness* marks = stale_.find(place.data());
  if (!marks) return;
  const Staleness* end = marks + place.size();
  const Staleness* mark = std::find_if(marks, end, [](Staleness one) { return one > Staleness::cpu_holds_older; });
  if (mark != end) report(*mark, address + (mark - marks), who);
}

void Caches::dma_reads(uint32_t address, ByteView place, uint8_t* to, Requester who) {
  for_each_part(place, StaleBytes::kPageBytes,
                [&](size_t done, ByteView part) { read_memory(address + done, part, to + done, who); });
}

void Caches::dma_writes(uint32_t address, MutableByteView place, const uint8_t* from) {
  for_each_part(place, StaleBytes::kPageBytes, [&](size_t done, MutableByteView part) {
    cpu_lines_.write_beneath(address + done, part, from + done);
  });
}

bool Caches::goes_through_npu_cache(Address address, CacheUse use) const {
  return use != CacheUse::none && is_npu_cache_enabled_ && address >= neural_art::kExternalMemory;
}

bool Caches::concern(Address address, ByteView place, CacheUse use) const {
  return goes_through_npu_cache(address, use) || cpu_lines_.may_hold_any(place) || stale_.may_have_any(place);
}

NpuLines* Caches::npu_cache_for(Address address, ByteView place, CacheUse use) {
  if (!npu_lines_ || !goes_through_npu_cache(address, use)) return nullptr;
  BoardMemories::View& view = last_npu_view_;
  if (address - view.base >= view.bytes.size()) view = board_.memories.npu_view_at(address);
  const bool has_whole_lines = !view.bytes.empty() && (view.base | view.bytes.size()) % npu_lines_->line_bytes() == 0;
  return has_whole_lines && place.data() == &view.bytes[address - view.base] ? &*npu_lines_ : nullptr;
}

void Caches::npu_reads(Address address, ByteView place, uint8_t* to, CacheUse use) {
  NpuLines* cache = npu_cache_for(address, place, use);
  if (!cache) return dma_reads(address, place, to, kNpuReader);
  for_each_part(place, cache->line_bytes(), [&](size_t done, ByteView part) {
    const uint32_t at = address + done;
    const std::optional<NpuLines::Read> hit = cache->read(at, part, to + done, use == CacheUse::allocates);
    if (!hit) return read_memory(at, part, to + done, kNpuReader);
    if (hit->first_older) report(Staleness::npu_holds_older, at + (hit->first_older - part.data()), kNpuReader);
    if (hit->is_own || !concern(at, part, CacheUse::none)) return;
    // Memory, from which the line came, may be stale itself.
    std::array<uint8_t, StaleBytes::kPageBytes> unused;
    read_memory(at, part, unused.data(), kNpuReader);
  });
}

void Caches::npu_writes(Address address, MutableByteView place, const uint8_t* from, CacheUse use) {
  NpuLines* cache = npu_cache_for(address, place, use);
  if (!cache) return dma_writes(address, place, from);
  for_each_part(place, cache->line_bytes(), [&](size_t done, MutableByteView part) {
    if (cache->write(address + done, part, from + done, use == CacheUse::allocates)) return;
    cpu_lines_.write_beneath(address + done, part, from + done);
  });
}

void Caches::maintain_npu_cache(Address first, Address last, bool cleans, bool invalidates) {
  if (npu_lines_) npu_lines_->maintain(first, last, cleans, invalidates);
}

void Caches::settle() {
  maintain_npu_cache(0, UINT32_MAX, true, true);
  settle_cpu_cache();
}

void Caches::report(Staleness cause, uint32_t address, Requester who) {
  if (board_.is_debuggers_access || !reported_.emplace(cause, who.master, who.number).second) return;
  const Explanation& explanation = *std::ranges::find(kExplanations, cause, &Explanation::cause);
  const std::string access = who.master == Master::cpu
                                 ? board_.races.describe(board_.processor.core.pc(), "read", address)
                                 : fmt::format("{} read {:#010x}", name_of_reader(who), address);
  board_.host().warn_once(fmt::format("a read of {:#010x} gives stale bytes: {}", address, explanation.why));
  board_.host().add_finding(
      explanation.kind, fmt::format("{} and got stale bytes, as {}; {}", access, explanation.why, explanation.remedy));
}

}  // namespace npuemu::stm32n6
