// How a memory, an adapter or a cache shows what it remembers of earlier bursts, so that timing can be reused.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "traces/cost.h"

namespace npuemu {

/// The state of some parts, apart from when it was taken.
struct StateSnapshot {
  /// Large and seldom changed, so snapshots share it.
  using Table = std::shared_ptr<const std::vector<uint64_t>>;

  std::vector<uint64_t> words;
  std::vector<uint64_t> counts;
  std::vector<Table> tables;
};

/// A part hands it every member that can change how a later burst is timed, and it saves or replaces each. No later
/// burst is offered before now().
class StateVisitor {
 public:
  enum class Mode : uint8_t {
    save,
    restore,
    restart,  ///< As if the part had been built now. Tables and counts stay.
  };

  StateVisitor(Mode mode, Cycle now, StateSnapshot& snapshot) : mode_(mode), now_(now), snapshot_(snapshot) {}

  Cycle now() const { return now_; }
  bool saves() const { return mode_ == Mode::save; }

  /// All times in the past are alike.
  void time(Cycle& time) { time = now_ + word(std::max(time, now_) - now_); }
  void times(std::span<Cycle> times) {
    for (Cycle& one : times) time(one);
  }
  /// For a part that does something this often, whatever the bursts do.
  void repeats_every(Cycle period) { longest_period_ = std::max(longest_period_, period); }
  /// What a restart makes `initial`.
  void value(uint64_t& value, uint64_t initial = 0) { value = word(value - initial) + initial; }
  /// What bursts depend on but never change.
  void setting(uint64_t value) { word(value); }
  /// What bursts add to but never depend on.
  void count(uint64_t& count) {
    if (mode_ == Mode::save) snapshot_.counts.push_back(count);
    if (mode_ == Mode::restore) count += snapshot_.counts[counts_taken_++];
  }
  void table(StateSnapshot::Table& table) {
    if (mode_ == Mode::save) snapshot_.tables.push_back(table);
    if (mode_ == Mode::restore) table = snapshot_.tables[tables_taken_++];
  }

  /// For a part that cannot show all that it remembers.
  void refuse() { is_whole_ = false; }

  bool is_whole() const { return is_whole_; }
  Cycle longest_period() const { return longest_period_; }

 private:
  uint64_t word(uint64_t present) {
    if (mode_ == Mode::save) return snapshot_.words.emplace_back(present);
    return mode_ == Mode::restore ? snapshot_.words[words_taken_++] : 0;
  }

  Mode mode_;
  Cycle now_;
  StateSnapshot& snapshot_;
  size_t words_taken_ = 0;
  size_t counts_taken_ = 0;
  size_t tables_taken_ = 0;
  Cycle longest_period_ = 0;
  bool is_whole_ = true;
};

/// What bursts pass through.
class StatefulPart {
 public:
  virtual ~StatefulPart() = default;

  /// Without it no timing is reused. A member that it leaves out makes reused timing wrong.
  virtual void visit_state(StateVisitor& state) { state.refuse(); }
};

}  // namespace npuemu
