#include "emulator/chip/board_memories.h"

#include <sys/mman.h>

#include <set>
#include <utility>

#include "support/error.h"
#include "support/integers.h"
#include "support/text.h"

namespace npuemu {
namespace {

/// `ext` says where `run` places buffers. On a Corstone that is only a window of the DDR.
bool is_only_a_window(const MemoryDescription& memory, const Platform& platform) {
  return memory.name == name_of(Port::ext) &&
         std::ranges::any_of(platform.memories, [&](const MemoryDescription& other) {
           return &other != &memory && other.holds(memory.base_address);
         });
}

BoardMemories::View view_among(std::span<const BoardMemories::View> views, Address address) {
  const auto found =
      std::ranges::find_if(views, [&](const auto& view) { return address - view.base < view.bytes.size(); });
  return found == views.end() ? BoardMemories::View{} : *found;
}

[[noreturn]] void fail_for_want_of(uint64_t address, uint64_t size) {
  fail(Status::bad_input, "no memory of this board holds {} bytes at {:#x}; --platform chooses the board",
       with_commas(size), address);
}

}  // namespace

BoardMemories::BoardMemories(const Platform& platform, AddressSpace& of_npu) : of_npu_(of_npu) {
  for (const MemoryDescription& memory : platform.memories) {
    const size_t size = memory.size_bytes;
    if (size == 0 || is_only_a_window(memory, platform)) continue;
    with_place(fmt::format("{}: the memory {}", platform.name, memory.name), [&] {
      if (!fits_within(memory.base_address | memory.alias_mask, size, Address{1} << 32)) {
        fail(Status::bad_input, "it lies beyond the CPU's 32-bit addresses");
      }
      void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (pages == MAP_FAILED) fail(Status::limit_reached, "the host gives no {} bytes for it", with_commas(size));
      pages_.emplace_back(pages, [size](void* start) { munmap(start, size); });
      const MutableByteView bytes(static_cast<uint8_t*>(pages), size);
      by_name_[memory.name] = bytes;

      for (const Address flip : std::set<Address>{0, memory.alias_mask}) {
        View view{static_cast<uint32_t>(memory.base_address ^ flip),
                  bytes,
                  memory.kind == "tcm",
                  memory.is_writable(),
                  memory.rights.ends_with('x'),
                  &memory.timing,
                  memory.name};
        of_loader_.map(view.base, bytes);
        if (memory.reached_by != "npu") views_.push_back(view);
        if (memory.reached_by == "cpu") continue;
        if (memory.npu_address != 0) view.base = memory.npu_address ^ flip;
        of_npu.map(view.base, bytes, view.is_writable);
        npu_views_.push_back(view);
        mapped_for_npu_.push_back(view.base);
      }
    });
  }
}

BoardMemories::View BoardMemories::view_at(uint32_t address) const { return view_among(views_, address); }

BoardMemories::View BoardMemories::npu_view_at(Address address) const { return view_among(npu_views_, address); }

MutableByteView BoardMemories::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? MutableByteView{} : found->second;
}

bool BoardMemories::limit_npu(Requester npu, const std::function<BusGuard::Passage(const BusAccess&)>& passage) {
  for (const Address address : std::exchange(mapped_for_npu_, {})) of_npu_.unmap(address);
  bool has_all = true;
  for (const View& view : npu_views_) {
    const auto rights_at = [&](uint64_t offset) {
      return std::pair(passage(view.access_to(view.base + offset, npu, false)),
                       passage(view.access_to(view.base + offset, npu, true)));
    };
    // An access cannot cross from one mapping into the next, so like parts are joined.
    for (uint64_t start = 0, end = 0; start < view.bytes.size(); start = end) {
      const auto [reads, writes] = rights_at(start);
      while (end < view.bytes.size()) {
        const auto [next_reads, next_writes] = rights_at(end);
        if (next_reads.is_open != reads.is_open || next_writes.is_open != writes.is_open) break;
        end = std::min<uint64_t>(uint64_t{std::min(next_reads.last, next_writes.last)} + 1, view.bytes.size());
      }
      has_all = has_all && reads.is_open && writes.is_open;
      if (!reads.is_open) continue;
      of_npu_.map(view.base + start, view.bytes.subspan(start, end - start), view.is_writable && writes.is_open);
      mapped_for_npu_.push_back(view.base + start);
    }
  }
  return has_all;
}

void BoardMemories::load(uint64_t address, ByteView bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const MutableByteView rest = of_loader_.from(address + done);
    if (rest.empty()) fail_for_want_of(address, bytes.size());
    const ByteView part = bytes.subspan(done, std::min(rest.size(), bytes.size() - done));
    std::ranges::copy(part, rest.begin());
    done += part.size();
  }
}

MutableByteView BoardMemories::bytes_at(uint64_t address, uint64_t size) const {
  const MutableByteView rest = of_loader_.from(address);
  if (rest.size() < size) fail_for_want_of(address, size);
  return rest.first(size);
}

}  // namespace npuemu
