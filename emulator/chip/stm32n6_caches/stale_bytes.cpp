#include "emulator/chip/stm32n6_caches/stale_bytes.h"

#include <algorithm>

namespace npuemu::stm32n6 {

Staleness* StaleBytes::find(const uint8_t* byte) {
  const auto page = pages_.find(page_of(byte));
  return page == pages_.end() ? nullptr : &page->second[reinterpret_cast<uintptr_t>(byte) % kPageBytes];
}

Staleness* StaleBytes::make(const uint8_t* byte) {
  on_marking();
  return &pages_[page_of(byte)][reinterpret_cast<uintptr_t>(byte) % kPageBytes];
}

bool StaleBytes::may_have_any(ByteView bytes) const {
  const auto page = pages_.lower_bound(page_of(bytes.data()));
  return page != pages_.end() && page->first <= page_of(&bytes.back());
}

ByteView StaleBytes::unmarked_around(const uint8_t* byte, ByteView within) const {
  constexpr uintptr_t kWord = 4;
  const auto start = reinterpret_cast<uintptr_t>(within.data());
  const uintptr_t own = page_of(byte);
  uintptr_t first = start, end = start + within.size();
  const auto page = pages_.lower_bound(own);
  if (page != pages_.end() && page->first == own) {
    const auto is_clear = [&](uintptr_t at) {
      return load<uint32_t>(reinterpret_cast<const uint8_t*>(&page->second[at])) == 0;
    };
    uintptr_t low = reinterpret_cast<uintptr_t>(byte) % kPageBytes / kWord * kWord, high = low;
    if (!is_clear(low)) return {};
    while (low != 0 && is_clear(low - kWord)) low -= kWord;
    while (high != kPageBytes && is_clear(high)) high += kWord;
    first = std::max(first, own * kPageBytes + low);
    end = std::min(end, own * kPageBytes + high);
  } else {
    if (page != pages_.end()) end = std::min(end, page->first * kPageBytes);
    if (page != pages_.begin()) first = std::max(first, (std::prev(page)->first + 1) * kPageBytes);
  }
  return within.subspan(first - start, end - first);
}

void StaleBytes::forget_unmarked_pages() {
  static constexpr Page kUnmarked{};
  std::erase_if(pages_, [](const auto& page) { return std::memcmp(&page.second, &kUnmarked, kPageBytes) == 0; });
}

}  // namespace npuemu::stm32n6
