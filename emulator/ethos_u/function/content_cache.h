#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "support/bytes.h"

namespace npuemu::ethos_u {

/// Keeps what was made from some streams of bytes and a `Format` that says how to read them. The bytes themselves are
/// the key, since a DMA puts different ones at the same address. A `Value` tells its size through `bytes()`.
template <typename Format, typename Value>
class ContentCache {
 public:
  explicit ContentCache(int64_t budget_bytes) : budget_bytes_(budget_bytes) {}
  ContentCache(const ContentCache&) = delete;
  ContentCache& operator=(const ContentCache&) = delete;

  /// Calls `make()` if the value is not kept. The reference holds until the next call.
  template <typename Make>
  const Value& find(const Format& format, std::span<const ByteView> streams, Make&& make) {
    const auto matches = [&](const Entry& entry) {
      return entry.format == format && std::ranges::equal(entry.streams, streams, same_bytes);
    };
    // Each inference asks in the same order, which saves hashing and the table's cache misses.
    if (last_ != nullptr && last_->next != nullptr && last_->evictions == evictions_ && matches(*last_->next)) {
      last_ = last_->next;
      return last_->value;
    }
    const size_t hash = hash_of(streams);
    for (auto [at, end] = entries_.equal_range(hash); at != end; ++at) {
      if (matches(at->second)) return follow_with(at->second);
    }
    Entry entry{format, {}, make(), sizeof(Entry)};
    entry.bytes += entry.value.bytes();
    for (const ByteView stream : streams) {
      entry.streams.emplace_back(stream.begin(), stream.end());
      entry.bytes += std::ssize(stream);
    }
    // Any entry may go. Dropping the least recently used would keep nothing of a network that is run in a loop.
    while (!entries_.empty() && bytes_ + entry.bytes > budget_bytes_) {
      bytes_ -= entries_.begin()->second.bytes;
      entries_.erase(entries_.begin());
      last_ = nullptr;
      ++evictions_;
    }
    bytes_ += entry.bytes;
    return follow_with(entries_.emplace(hash, std::move(entry))->second);
  }

  int64_t bytes() const { return bytes_; }

 private:
  struct Entry {
    Format format;
    std::vector<Bytes> streams;
    Value value;
    int64_t bytes;
    Entry* next = nullptr;   ///< What was asked for after this one.
    uint64_t evictions = 0;  ///< When `next` was set; a later one may have taken it away.
  };

  const Value& follow_with(Entry& entry) {
    if (last_ != nullptr) {
      last_->next = &entry;
      last_->evictions = evictions_;
    }
    last_ = &entry;
    return entry.value;
  }

  static std::string_view as_text(ByteView bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  static bool same_bytes(ByteView a, ByteView b) { return as_text(a) == as_text(b); }

  /// Of each stream's length and ends, because a match is compared in full anyway.
  static size_t hash_of(std::span<const ByteView> streams) {
    size_t hash = 0;
    for (const ByteView stream : streams) {
      const size_t sample = std::min<size_t>(stream.size(), 128);
      for (const ByteView end : {stream.first(sample), stream.last(sample)}) {
        hash = hash * 31 + std::hash<std::string_view>()(as_text(end)) + stream.size();
      }
    }
    return hash;
  }

  std::unordered_multimap<size_t, Entry> entries_;
  int64_t budget_bytes_;
  int64_t bytes_ = 0;
  Entry* last_ = nullptr;
  uint64_t evictions_ = 0;
};

}  // namespace npuemu::ethos_u
