// The way of an access from the CPU or a DMA, past the guards, to a memory or a device.

#include <bit>

#include "emulator/chip/board.h"
#include "emulator/chip/stm32n6_caches/caches.h"
#include "emulator/peripherals/scaling.h"

namespace npuemu {
namespace {

cpu::MemoryTiming timing_for_cpu(const BankSettings& memory, uint64_t clock_hz) {
  const auto cycles = [&](uint64_t count, uint64_t per_second) -> uint32_t {
    return count == 0 || per_second == 0 ? 0 : std::min<uint64_t>(scale_up(count, clock_hz, per_second), UINT32_MAX);
  };
  const int first_byte_ns = memory.latency_ns + memory.command_ns + memory.seek_ns + memory.row_ns;
  return {cycles(first_byte_ns, 1'000'000'000), cycles(cpu::kCacheLineBytes, memory.bytes_per_second)};
}

bool holds(const BoardMemories::View& view, uint32_t address, size_t size) {
  return !view.bytes.empty() && fits_within(address - view.base, size, view.bytes.size());
}

/// For an access that runs on into the next memory, how much of it lies in this one. Else 0.
size_t part_within(const BoardMemories::View& view, uint32_t address, size_t size) {
  return view.bytes.empty() || holds(view, address, size) ? 0 : view.bytes.size() - (address - view.base);
}

/// Runs an access. If it ends in a bus error, that is returned.
template <typename Access>
std::optional<BusError> error_of(Access access) {
  try {
    access();
  } catch (BusError& error) {
    return std::move(error);
  }
  return std::nullopt;
}

}  // namespace

Requester Board::cpu_requester(uint32_t address) const {
  return {Master::cpu, processor.is_access_secure(address), processor.is_access_privileged()};
}

void Board::guards_changed() {
  // A controller may have changed its memory, or be about to.
  if (caches_) caches_->settle_cpu_cache();
  open_spans_ = {};
  npu_limited_as_.reset();
  processor.core.forget_windows();
}

BusGuard::Passage Board::passage(const BusAccess& access) const {
  BusGuard::Passage all;
  if (!obeys_guards) return all;
  for (const BusGuard* guard : devices_.guards()) {
    const BusGuard::Passage one = guard->passage(access);
    all = {all.is_open && one.is_open, std::max(all.first, one.first), std::min(all.last, one.last)};
  }
  return all;
}

std::optional<BusGuard::Refusal> Board::refusal_of(const BusAccess& access) {
  if (!obeys_guards) return std::nullopt;
  for (BusGuard* guard : devices_.guards()) {
    if (guard->passage(access).is_open) continue;
    // The guard may interrupt.
    have_devices_changed_ = true;
    processor.core.request_stop();
    return guard->refuse(access);
  }
  return std::nullopt;
}

bool Board::passes_guards(const BusAccess& access) {
  const std::optional<BusGuard::Refusal> refusal = refusal_of(access);
  if (!refusal) return true;
  if (refusal->is_bus_error) throw BusError{refusal->cause};
  warn_once(fmt::format("{}: {}", access.writes ? "a write is ignored" : "a read gives zero", refusal->cause));
  return false;
}

bool Board::passes_guards(const BoardMemories::View& view, uint32_t address, size_t size, Requester who, bool writes) {
  const uint32_t last = address + size - 1;
  const auto covers = [&](const OpenSpan& span) {
    return address >= span.first && last <= span.last && span.who == who;
  };
  if (std::ranges::any_of(open_spans_, covers)) return true;
  for (uint64_t at = address; at <= last;) {
    if (!passes_guards(view.access_to(at, who, writes))) return false;
    const BusGuard::Passage own = passage(view.access_to(at, who, writes)),
                            other = passage(view.access_to(at, who, !writes));
    const uint32_t end = view.base + std::min<uint64_t>({own.last, other.last, view.bytes.size() - 1});
    if (other.is_open) {
      std::shift_right(open_spans_.begin(), open_spans_.end(), 1);
      open_spans_.front() = {who, view.base + std::max(own.first, other.first), end};
    }
    at = uint64_t{end} + 1;
  }
  return true;
}

cpu::Window Board::window(uint32_t address) {
  const BoardMemories::View view = memories.view_at(address);
  if (view.bytes.empty()) return {};
  const Requester who = cpu_requester(address);
  const BusGuard::Passage reads = passage(view.access_to(address, who, false));
  const BusGuard::Passage writes = passage(view.access_to(address, who, true));
  if (!reads.is_open) return {};
  const uint32_t first = std::max(reads.first, writes.first);
  const uint64_t last = std::min<uint64_t>({reads.last, writes.last, view.bytes.size() - 1});
  const uint8_t* byte = &view.bytes[address - view.base];
  const ByteView guarded = view.bytes.subspan(first, last - first + 1);
  ByteView direct = races.unexpected_around(byte, guarded);
  if (caches_ && !direct.empty()) direct = caches_->untold_around(byte, direct);
  const bool is_direct = !direct.empty() && !may_race_anywhere() && (view.is_tightly_coupled || !diagnostics_.shadow());
  const ByteView bytes = is_direct ? direct : guarded;
  const uint32_t offset = bytes.data() - view.bytes.data();
  cpu::Window window{view.base + offset, view.bytes.subspan(offset, bytes.size()),
                     is_direct && view.is_writable && writes.is_open && !watch_, view.is_executable, is_direct};
  if (view.timing && !view.is_tightly_coupled) window.timing = timing_for_cpu(*view.timing, cpu_clock_hz());
  return window;
}

void Board::note_cpu_access(const BoardMemories::View& view, uint32_t address, unsigned size, bool writes) {
  const uint8_t* bytes = &view.bytes[address - view.base];
  if (caches_) caches_->cpu_accesses(address, {bytes, size}, writes);
  for (unsigned n = 0; watch_ && writes && n < size; ++n) watch_->overwritten.emplace(bytes + n, bytes[n]);
  if (is_npu_running_) races.cpu_accessed(bytes, size, address, writes, processor.core.pc());
  ShadowMemory* shadow = diagnostics_.shadow();
  if (shadow == nullptr || view.is_tightly_coupled) return;
  const cpu::CachePolicy policy = processor.caching_at(address).policy;
  // Past its own cache, the CPU still misses what that of a Neural-ART holds, as the NPU's uncached accesses do.
  const auto uncached =
      chip_.platform().npu.routes_by_address ? ShadowMemory::Agent::npu : ShadowMemory::Agent::runtime;
  const auto agent = policy == cpu::CachePolicy::none ? uncached : ShadowMemory::Agent::cpu;
  const Run run{address, size};
  ShadowMemory::Problems problems{};
  writes ? shadow->write(agent, run, problems) : shadow->read(agent, run, problems);
  if (writes && policy == cpu::CachePolicy::write_through) shadow->maintain(ShadowMemory::Owner::cpu, run, true, false);
  if (std::ranges::none_of(problems, &ShadowMemory::Tally::bytes)) return;
  // One finding for a loop, not one for each byte that it reads.
  const auto page = [](Address at) { return fmt::format("{:#x} or within 64 KiB after", at & ~Address{0xffff}); };
  diagnostics_.add(0, fmt::format("the code at pc {:#010x}", processor.core.pc()), problems, page);
}

void Board::read_bytes(uint32_t address, MutableByteView bytes, Requester who) {
  const BoardMemories::View view = memories.view_at(address);
  if (const size_t part = part_within(view, address, bytes.size())) {
    read_bytes(address, bytes.first(part), who);
    read_bytes(address + part, bytes.subspan(part), who);
  } else if (view.bytes.empty()) {
    const uint32_t value = access_device(address, bytes.size(), std::nullopt, who);
    std::memcpy(bytes.data(), &value, bytes.size());
  } else if (passes_guards(view, address, bytes.size(), who, false)) {
    const ByteView place = view.bytes.subspan(address - view.base, bytes.size());
    who.master == Master::cpu
        ? note_cpu_access(view, address, bytes.size(), false)
        : diagnostics_.read(ShadowMemory::Agent::runtime, {address, std::ssize(bytes)}, "a DMA's read");
    if (caches_ && who.master != Master::cpu) {
      caches_->dma_reads(address, place, bytes.data(), who);
    } else {
      std::ranges::copy(place, bytes.begin());
    }
    pending_writes_.look(place, bytes.data());
  } else {
    std::ranges::fill(bytes, 0);
  }
}

void Board::write_bytes(uint32_t address, ByteView bytes, Requester who) {
  const BoardMemories::View view = memories.view_at(address);
  if (const size_t part = part_within(view, address, bytes.size())) {
    write_bytes(address, bytes.first(part), who);
    write_bytes(address + part, bytes.subspan(part), who);
  } else if (view.bytes.empty()) {
    uint32_t value = 0;
    std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
    access_device(address, bytes.size(), value, who);
  } else if (!view.is_writable) {
    throw BusError{fmt::format("{} is read-only", view.name)};
  } else if (passes_guards(view, address, bytes.size(), who, true)) {
    const MutableByteView place = view.bytes.subspan(address - view.base, bytes.size());
    who.master == Master::cpu
        ? note_cpu_access(view, address, bytes.size(), true)
        : diagnostics_.write(ShadowMemory::Agent::runtime, {address, std::ssize(bytes)}, "a DMA's write");
    processor.core.invalidate(place);
    if (caches_ && who.master != Master::cpu) {
      caches_->dma_writes(address, place, bytes.data());
    } else {
      std::ranges::copy(bytes, place.begin());
    }
    pending_writes_.written(place);
  }
}

std::optional<uint32_t> Board::read(uint32_t address, unsigned size) {
  std::array<uint8_t, 4> bytes{};
  auto error = error_of([&] { read_bytes(address, std::span(bytes).first(size), cpu_requester(address)); });
  if (!error) return load<uint32_t>(bytes.data());
  processor.bus_error_cause = std::move(error->cause);
  return std::nullopt;
}

bool Board::write(uint32_t address, unsigned size, uint32_t value) {
  const auto bytes = std::bit_cast<std::array<uint8_t, 4>>(value);
  auto error = error_of([&] { write_bytes(address, std::span(bytes).first(size), cpu_requester(address)); });
  if (error) processor.bus_error_cause = std::move(error->cause);
  return !error;
}

bool Board::read_bus(uint32_t address, MutableByteView bytes, Requester who) {
  return bytes.empty() || !error_of([&] { read_bytes(address, bytes, who); });
}

bool Board::write_bus(uint32_t address, ByteView bytes, Requester who) {
  return bytes.empty() || !error_of([&] { write_bytes(address, bytes, who); });
}

void Board::note_write(BoardDevices::Device& device) {
  device.is_written = true;
  if (device.drives(processor.core.exception_number - cpu::kFirstInterrupt)) return;
  ++deeds_;
  if (!device.lines.empty()) last_set_up_ = &device;
}

uint32_t Board::access_device(uint32_t address, size_t size, std::optional<uint32_t> value, Requester who) {
  const bool fits_a_register = (size == 1 || size == 2 || size == 4) && address % size == 0;
  BoardDevices::Device* device = fits_a_register ? devices_.at(address) : nullptr;
  if (!device) throw BusError{};
  const uint32_t offset = devices_.offset_in(*device, address);
  Peripheral& model = *device->model;
  if (watch_) {
    const ChangedBy changer = value ? ChangedBy::anything : model.changed_by(offset & ~3U);
    watch_->device_accesses += changer == ChangedBy::anything ? 1 : 0;
    watch_->awaits_input = watch_->awaits_input || changer == ChangedBy::input;
    watch_->polled.insert(device);
  }
  if (value && who.master == Master::cpu) note_write(*device);
  if (!passes_guards({who, address, value.has_value(), offset, {}, &device->settings})) return 0;
  const bool is_nonsecure_to_npu = device == &devices_.npu() && !who.is_secure && obeys_guards;
  if (is_nonsecure_to_npu && chip_.is_npu_secure().value_or(false)) {
    warn_once("the NPU ignores Non-secure accesses until Secure code resets it to that state");
    return 0;
  }

  uint32_t answer = 0;
  try {
    model.catch_up();
    if (value) size == 4 ? model.write(offset, *value) : model.write_part(offset, size, *value);
    if (!value) answer = size == 4 ? model.read(offset) : model.read_part(offset, size) & ((1U << 8 * size) - 1);
  } catch (const BusError& error) {
    throw BusError{fmt::format("{}: {}", device->name_register(offset), error.cause)};
  } catch (const Error& error) {
    throw error.status() == Status::not_modelled ? error.at(device->name_register(offset)) : error;
  }
  if (is_nonsecure_to_npu && chip_.is_npu_secure().value_or(false)) chip_.reset_npu_to_nonsecure();
  // The core looks for exceptions and events only when it stops.
  if (devices_.update(*device) || have_devices_changed_) processor.core.request_stop();
  return answer;
}

}  // namespace npuemu
