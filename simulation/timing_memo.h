// Time once, use it again. How long some work takes depends only on that work and on the state of the memories.
#pragma once

#include <array>
#include <string>
#include <type_traits>
#include <unordered_map>

#include "simulation/process.h"
#include "simulation/shared_state.h"

namespace npuemu {

/// All that the timing of some work depends on, as bytes.
class WorkKey {
 public:
  template <typename... Values>
  void add(const Values&... values) {
    static_assert((std::has_unique_object_representations_v<Values> && ...), "padding would differ");
    std::array<char, (sizeof(Values) + ...)> packed;
    char* next = packed.data();
    ((next = std::copy_n(reinterpret_cast<const char*>(&values), sizeof values, next)), ...);
    bytes_.append(packed.data(), packed.size());
  }
  template <typename Value>
  void add_all(const std::vector<Value>& values) {
    static_assert(std::is_integral_v<Value>);
    add(values.size());
    bytes_.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value));
  }

  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

/// Remembers the outcome of work that nothing disturbed. An Outcome counts its times from the start of the work, and
/// says how many `bytes()` it holds on the heap.
template <typename Outcome>
class TimingMemo {
 public:
  /// When it would hold more, it forgets everything.
  static constexpr size_t kMostBytes = size_t{64} << 20;

  /// Call it as the work starts. With an outcome, let its duration pass and call reuse(). With null, time the work and
  /// call remember().
  const Outcome* find(const Process& process, WorkKey key) {
    found_ = nullptr;
    state_ = process.undisturbed_state();
    std::optional<StateSnapshot> before = state_ != nullptr ? state_->save(process.now()) : std::nullopt;
    if (!before) {
      abandon();
      return nullptr;
    }
    key.add_all(before->words);
    for (auto [entry, end] = entries_.equal_range(key.bytes()); entry != end; ++entry) {
      if (!std::ranges::equal(entry->second.tables_before, before->tables, have_same_contents)) continue;
      found_ = &entry->second;
      return &found_->outcome;
    }
    key_ = key.bytes();
    before_ = *std::move(before);
    disturbances_ = state_->disturbances;
    return nullptr;
  }

  /// Leaves the memories as the work would have.
  void reuse(const Process& process) {
    state_->restore(found_->after, process.now());
    ++state_->reuses;
  }

  /// Whether remember() may keep the work that is being timed.
  bool is_listening() const { return state_ != nullptr && found_ == nullptr; }
  /// For work that find() is not asked about.
  void abandon() { state_ = nullptr; }

  void remember(const Process& process, Outcome outcome) {
    if (!is_listening() || process.undisturbed_state() != state_ || state_->disturbances != disturbances_) return;
    std::optional<StateSnapshot> after = std::exchange(state_, nullptr)->save(process.now());
    if (!after) return;
    for (size_t n = 0; n < after->counts.size(); ++n) after->counts[n] -= before_.counts[n];
    Entry entry{std::move(before_.tables), *std::move(after), std::move(outcome)};
    const size_t bytes = key_.capacity() + bytes_of(entry);
    if (bytes > kMostBytes) return;
    if (bytes_ + bytes > kMostBytes) {
      entries_.clear();
      bytes_ = 0;
    }
    bytes_ += bytes;
    latest_tables_ = entry.after.tables;
    entries_.emplace(std::move(key_), std::move(entry));
  }

 private:
  using Tables = std::vector<StateSnapshot::Table>;

  struct Entry {
    Tables tables_before;
    StateSnapshot after;
    Outcome outcome;
  };

  static bool have_same_contents(const StateSnapshot::Table& a, const StateSnapshot::Table& b) {
    return a == b || *a == *b;
  }

  /// A table that the entry before holds too is not counted again.
  size_t bytes_of(const Entry& entry) const {
    size_t words = entry.after.words.capacity() + entry.after.counts.capacity();
    for (size_t n = 0; n < entry.tables_before.size(); ++n) {
      const StateSnapshot::Table &before = entry.tables_before[n], &after = entry.after.tables[n];
      if (n >= latest_tables_.size() || before != latest_tables_[n]) words += before->size();
      if (after != before) words += after->size();
    }
    return sizeof entry + entry.outcome.bytes() + words * sizeof(uint64_t);
  }

  std::unordered_multimap<std::string, Entry> entries_;
  size_t bytes_ = 0;
  Tables latest_tables_;

  // Of the work under way.
  SharedState* state_ = nullptr;
  Entry* found_ = nullptr;
  std::string key_;
  StateSnapshot before_;
  uint64_t disturbances_ = 0;
};

}  // namespace npuemu
