// The bytes of memory whose latest value some reader would not get, and why.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "support/bytes.h"

namespace npuemu::stm32n6 {

enum class Staleness : uint8_t {
  none,
  cpu_holds_older,  ///< Only the CPU misses the value.
  npu_holds_newer,  ///< Only the NPU's cached reads get it.
  // In the next four it is lost.
  cpu_wrote_over,
  cpu_dropped,
  npu_wrote_over,
  npu_dropped,
  // No byte is marked with these two, since the write that causes them is not seen.
  cpu_holds_newer,
  npu_holds_older,
};

/// Bytes are known by the host's address, so aliases meet. Lines of a cache never cross its pages.
class StaleBytes {
 public:
  static constexpr uintptr_t kPageBytes = 4096;
  static uintptr_t page_of(const uint8_t* byte) { return reinterpret_cast<uintptr_t>(byte) / kPageBytes; }

  /// The marks from this byte to the end of its page. Null if that has none.
  Staleness* find(const uint8_t* byte);
  /// For a caller that is about to mark bytes which had no mark.
  Staleness* make(const uint8_t* byte);
  bool may_have_any(ByteView bytes) const;
  /// The part of `within` around the byte whose words have no marks. Empty if the byte's own has.
  ByteView unmarked_around(const uint8_t* byte, ByteView within) const;
  void forget_unmarked_pages();

  std::function<void()> on_marking;

 private:
  using Page = std::array<Staleness, kPageBytes>;

  std::map<uintptr_t, Page> pages_;
};

}  // namespace npuemu::stm32n6
