#include "simulation/shared_state.h"

#include <utility>

namespace npuemu {

StateVisitor SharedState::visit(StateVisitor::Mode mode, Cycle now, StateSnapshot& snapshot) {
  StateVisitor visitor(mode, now, snapshot);
  for (StatefulPart* part : parts_) part->visit_state(visitor);
  return visitor;
}

std::optional<StateSnapshot> SharedState::save(Cycle now) {
  StateSnapshot snapshot;
  if (!visit(StateVisitor::Mode::save, now, snapshot).is_whole()) return std::nullopt;
  return snapshot;
}

void SharedState::restore(StateSnapshot& snapshot, Cycle now) { visit(StateVisitor::Mode::restore, now, snapshot); }

void SharedState::begin_inference(Cycle now) {
  // The phase moves an inference by up to about a third of a period, which is 0.2% of so many.
  constexpr Cycle kPeriods = 160;
  // A DRAM's open rows count for some cycles even where nothing is periodic.
  constexpr Cycle kShortestPeriod = 400;
  const Cycle length = now - std::exchange(inference_began_, now);
  if (length < kPeriods * kShortestPeriod) return;
  StateSnapshot unused;
  const StateVisitor parts = visit(StateVisitor::Mode::save, now, unused);
  if (parts.is_whole() && length / kPeriods >= parts.longest_period()) visit(StateVisitor::Mode::restart, now, unused);
}

}  // namespace npuemu
