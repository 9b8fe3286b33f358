#pragma once

#include <array>
#include <functional>
#include <map>

#include "emulator/cpu/bus.h"
#include "emulator/cpu/waits.h"
#include "emulator/cpu/watchers.h"

namespace npuemu::cpu {

/// The core's way to the bus. It remembers windows, so that RAM costs no call, and sees stores to code.
class GuestMemory {
 public:
  /// `code_changed` is called when bytes that were fetched may have changed. They are then no longer watched.
  GuestMemory(Bus& bus, std::function<void()> code_changed, Waits::Instruction instruction)
      : waits(std::move(instruction)), bus_(bus), code_changed_(std::move(code_changed)) {}

  /// For 1, 2 or 4 bytes, of any alignment. They raise a fault if the bus refuses.
  template <typename T>
  T read(uint32_t address) {
    static_assert(sizeof(T) <= 4);
    if (const uint8_t* bytes = find(reads_, address, sizeof(T))) [[likely]] {
      return load<T>(bytes);
    }
    return static_cast<T>(read_slowly(address, sizeof(T)));
  }

  template <typename T>
  void write(uint32_t address, T value) {
    static_assert(sizeof(T) <= 4);
    if (uint8_t* bytes = find(writes_, address, sizeof(T))) [[likely]] {
      return store(bytes, value);
    }
    write_slowly(address, sizeof(T), static_cast<std::make_unsigned_t<T>>(value));
  }

  /// The host's bytes for a whole range, if they are at hand. If null, use `read` or `write` on each element.
  /// If not, the access has been timed.
  const uint8_t* readable(uint32_t address, uint32_t size) {
    const uint8_t* bytes = find(reads_, address, size);
    return bytes ? bytes : readable_after_wait(address, size);
  }
  uint8_t* writable(uint32_t address, uint32_t size) {
    uint8_t* bytes = find(writes_, address, size);
    return bytes ? bytes : writable_after_wait(address, size);
  }

  /// The same only for a range that costs no wait and holds no watchpoint, so the guest can see no effect of these.
  /// They look only where an instruction's `hint` says, and if that fails, mend it for the next time.
  const uint8_t* readable_at_once(uint32_t address, uint32_t size, uint8_t& hint) const {
    return find_hinted(reads_, address, size, hint);
  }
  uint8_t* writable_at_once(uint32_t address, uint32_t size, uint8_t& hint) const {
    return find_hinted(writes_, address, size, hint);
  }

  /// Reads a halfword of code, and watches it from now on.
  std::optional<uint16_t> fetch(uint32_t address);
  /// Whether the code that was last fetched is in a memory that waits.
  bool code_waits() const { return code_window_.timing.waits(); }
  void wait_for_code(uint32_t address, uint32_t size);

  void note_change(uint32_t address, uint64_t size);
  void note_change(ByteView host_bytes);
  void forget_code() { code_.clear(); }
  void forget_windows();
  /// Enough if only the ways in which windows can be read and written have changed.
  void forget_data_windows();
  void forget_code_window() { code_window_ = {}; }

  /// `on_watched` is called before each access that one of them sees.
  void set_watchpoints(std::vector<Watchpoint> watchpoints);

  Waits waits;
  std::function<void(const Watchpoint&)> on_watched;

 private:
  struct Span {
    uint32_t base = 0;
    uint32_t size = 0;
    uint8_t* bytes = nullptr;
  };
  using Spans = std::array<Span, 256>;
  /// Memories that wait are remembered apart, so that the others pay nothing for them.
  struct TimedSpans {
    Spans spans;
    std::array<MemoryTiming, 256> timings;
  };

  static size_t slot(uint32_t address) { return (address >> 12 ^ address >> 24) & 255; }

  static uint8_t* find(const Spans& spans, uint32_t address, uint32_t size) {
    return find_in(spans[slot(address)], address, size);
  }

  static uint8_t* find_hinted(const Spans& spans, uint32_t address, uint32_t size, uint8_t& hint) {
    uint8_t* const bytes = find_in(spans[hint], address, size);
    if (!bytes) hint = slot(address);
    return bytes;
  }

  static uint8_t* find_in(const Span& span, uint32_t address, uint32_t size) {
    const uint64_t offset = address - span.base;
    if (offset + size > span.size) return nullptr;
    if (!span.bytes) __builtin_unreachable();  // spares the caller a second test
    return span.bytes + offset;
  }

  Window window_at(uint32_t address);
  const uint8_t* readable_after_wait(uint32_t address, uint32_t size);
  uint8_t* writable_after_wait(uint32_t address, uint32_t size);
  void remember(Spans& plain, TimedSpans& timed, uint32_t address, Span span, const MemoryTiming& timing) const;
  void tell_watchpoints(uint32_t address, unsigned size, bool is_write) const;
  void forget_write_spans();
  uint32_t read_slowly(uint32_t address, unsigned size);
  void write_slowly(uint32_t address, unsigned size, uint32_t value);
  Span span_without_code(const Window& window, uint32_t address) const;
  void watch(uintptr_t begin, uintptr_t end);

  Spans reads_;
  Spans writes_;  ///< None holds watched code.
  TimedSpans timed_reads_;
  TimedSpans timed_writes_;
  bool has_write_spans_ = false;
  Window code_window_;
  std::map<uintptr_t, uintptr_t> code_;  ///< From start to end; host addresses, so that aliases are seen.
  std::vector<Watchpoint> watchpoints_;  ///< No span holds their bytes.
  Bus& bus_;
  std::function<void()> code_changed_;
};

}  // namespace npuemu::cpu
