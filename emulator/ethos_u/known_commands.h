// Each inference repeats a network's commands, so what was found of them once need not be worked out again.
#pragma once

#include <bit>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace npuemu::ethos_u {

/// A hash of all that has led up to a command.
class History {
 public:
  void add(uint64_t value) { hash_ = std::rotl((hash_ ^ value) * kOddMultiplier, 31) * kOddMultiplier; }
  uint64_t hash() const { return hash_; }

 private:
  static constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;

  uint64_t hash_ = kOddMultiplier;
};

/// Commands that have passed some check, by their histories.
class KnownCommands {
 public:
  bool contains(History history) {
    // They come again in the order in which they were added, and following that misses no cache.
    if (next_ >= hashes_.size() || hashes_[next_] != history.hash()) {
      const auto found = places_.find(history.hash());
      if (found == places_.end()) return false;
      next_ = found->second;
    }
    ++next_;
    return true;
  }
  void add(History history) {
    if (hashes_.size() == kMost) *this = {};
    if (places_.emplace(history.hash(), hashes_.size()).second) hashes_.push_back(history.hash());
  }

 private:
  static constexpr size_t kMost = 1 << 17;

  std::vector<uint64_t> hashes_;
  std::unordered_map<uint64_t, size_t> places_;
  size_t next_ = 0;
};

}  // namespace npuemu::ethos_u
