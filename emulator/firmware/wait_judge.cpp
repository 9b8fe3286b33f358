#include "emulator/firmware/wait_judge.h"

namespace npuemu::firmware {

void WaitJudge::note_wait(std::set<const BoardDevices::Device*> polled) {
  constexpr uint64_t kLeastWork = 1000;
  polled_ = std::move(polled);
  const uint64_t all = processor_.core.instructions() - std::exchange(instructions_, processor_.core.instructions());
  const uint64_t own =
      processor_.thread_instructions() - std::exchange(thread_instructions_, processor_.thread_instructions());
  // After a handler, a loop may go round for as long again before it is recognised.
  if (own > kLeastWork + 2 * (all - own)) ++other_signs_;
  if (std::exchange(signs_, signs_of_life()) != signs_of_life()) {
    quiet_waits_ = 0;
    quiet_since_ = board_.time();
    in_vain_since_.reset();
  }
  ++quiet_waits_;
  const bool has_hope = board_.is_npu_running() || could_event_end_it() || could_input_end_it();
  in_vain_since_ = has_hope ? std::nullopt : std::optional(in_vain_since_.value_or(board_.time()));
}

bool WaitJudge::would_heed(unsigned line) const {
  return line == PeripheralDescription::kNmiLine ? processor_.would_heed(cpu::kNonMaskable)
                                                 : processor_.would_heed(cpu::kFirstInterrupt + line);
}

bool WaitJudge::could_end_it(const BoardDevices::Device& device) const {
  return device.model->acts_beyond_itself() || polled_.contains(&device) ||
         std::ranges::any_of(device.lines, [this](unsigned line) { return would_heed(line); });
}

bool WaitJudge::could_input_end_it() const {
  return std::ranges::any_of(board_.all_devices().listeners(),
                             [this](const auto* device) { return could_end_it(*device); });
}

bool WaitJudge::could_event_end_it() const {
  // A tick that is not heeded stays pending, and then no more are due.
  return processor_.control.next_tick() ||
         std::ranges::any_of(board_.all_devices().listed(), [this](const auto& device) {
           return device.event != BoardDevices::kNever && could_end_it(device);
         });
}

WaitJudge::Silence WaitJudge::silence() const {
  constexpr size_t kMostNamed = 4;
  Silence silence;
  std::vector<std::string> likely, others;
  for (unsigned line = 0; line < PeripheralDescription::kNmiLine; ++line) {
    if (!processor_.control.exceptions.enabled[cpu::kFirstInterrupt + line] || !would_heed(line)) continue;
    const BoardDevices::Device* device = board_.all_devices().source_of(line);
    if (!device) {
      others.push_back(fmt::format("interrupt {} is enabled, but no device of this board drives it", line));
    } else if (!device->is_modelled) {
      silence.has_unmodelled = true;
      likely.push_back(
          fmt::format("interrupt {} is enabled, but its device, {}, is not modelled", line, device->settings.name));
    } else if (device->event == BoardDevices::kNever && !device->model->is_listening()) {
      const bool is_awaited = device == board_.last_set_up() && !device->has_interrupted;
      silence.has_awaited = silence.has_awaited || is_awaited;
      (is_awaited ? likely : others)
          .push_back(fmt::format("interrupt {} is enabled, but {} has nothing under way that would raise it", line,
                                 device->settings.name));
    }
  }
  const std::vector<std::string>& named = likely.empty() ? others : likely;
  for (size_t n = 0; n < std::min(named.size(), kMostNamed); ++n) silence.text += "; " + named[n];
  return silence;
}

bool WaitJudge::has_waited_in_vain_for(std::chrono::seconds span) const {
  return in_vain_since_ && board_.time() - *in_vain_since_ > span;
}

bool WaitJudge::has_only_ticked_for(std::chrono::seconds span) const {
  constexpr uint64_t kLeastWaits = 500;  // A few long sleeps are meant.
  return signs_ == signs_of_life() && quiet_waits_ > kLeastWaits && board_.time() - quiet_since_ > span;
}

bool WaitJudge::has_mostly_waited() const {
  return signs_ == signs_of_life() && quiet_waits_ != 0 && quiet_since_ <= board_.time() / 2;
}

}  // namespace npuemu::firmware
