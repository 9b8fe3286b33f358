#include "emulator/chip/neural_art/beside_cpu.h"

#include "isa/neural_art/blob.h"

namespace npuemu::neural_art {
namespace {

/// An address is linear in each index, so the extremes lie at the corners. With no frames, it is the first's.
Run bounds_of(const StreamPattern& pattern) {
  const int64_t last = std::max<int64_t>(pattern.frames, 1) - 1,
                round = pattern.repeat != 0 ? pattern.repeat : last + 1;
  const int64_t last_round = last / round * round;
  Address start = UINT64_MAX, end = 0;
  for (const int64_t frame :
       {int64_t{0}, std::min(round - 1, last), std::max<int64_t>(last_round - 1, 0), last_round, last}) {
    for (const int64_t line : {int64_t{0}, pattern.lines - 1}) {
      for (const int64_t number : {int64_t{0}, pattern.runs - 1}) {
        const Run run = pattern.run(frame, line, number);
        start = std::min(start, run.address);
        end = std::max(end, run.address + run.bytes);
      }
    }
  }
  return {start, static_cast<int64_t>(end - start)};
}

}  // namespace

template <typename Visit>
void BesideCpu::for_each_memory(const StreamPattern& pattern, Visit visit) const {
  for (Run rest = bounds_of(pattern); rest.bytes > 0;) {
    const ByteView bytes = memory_.writable_from(rest.address);
    if (bytes.empty()) return;
    const Run part{rest.address, std::min(rest.bytes, std::ssize(bytes))};
    visit(part, bytes.first(part.bytes));
    rest = {part.address + part.bytes, rest.bytes - part.bytes};
  }
}

void BesideCpu::expect(const StreamWork& stream) const {
  for_each_memory(stream.pattern, [this](Run, ByteView bytes) { diagnostics_.races->expect(bytes); });
}

void BesideCpu::blob_begins(Address address) {
  if (!diagnostics_.races) return;
  is_in_blob_ = true;
  try {
    for (const StreamWork& stream : planned_streams(decode_blob(memory_.from(address)))) expect(stream);
  } catch (const Error&) {
    return;  // The NPU is about to report it.
  }
}

void BesideCpu::epoch_begins() {
  if (!diagnostics_.races) return;
  // What the CPU did while it was still setting the epoch up is no race.
  if (!is_in_blob_) diagnostics_.races->settle(false);
  memory_.pending_writes->end_all();
  for (const StreamWork& stream : npu_.planned_streams()) {
    if (!stream.writes) continue;
    for_each_memory(stream.pattern, [this](Run, ByteView bytes) { memory_.pending_writes->begin(bytes); });
  }
}

void BesideCpu::epoch_computed(uint32_t place, const EpochWork& work) {
  if (!diagnostics_.races) return;
  for (const StreamWork& stream : work.streams) {
    const StreamPattern& pattern = stream.pattern;
    const int64_t in_frame = pattern.lines * pattern.runs;
    for_each_memory(pattern, [&](Run part, ByteView bytes) {
      const auto run_within_part = [=](int64_t number) {
        const Run run = pattern.run(number / in_frame, number % in_frame / pattern.runs, number % pattern.runs);
        const Address start = std::clamp(run.address, part.address, part.address + part.bytes);
        const Address end = std::clamp(run.address + run.bytes, start, part.address + part.bytes);
        return Run{start, static_cast<int64_t>(end - start)};
      };
      diagnostics_.races->expect(bytes);
      diagnostics_.races->npu_accesses(
          {place, "epoch", stream.writes, part, bytes.data(), pattern.frames * in_frame, run_within_part});
    });
  }
}

}  // namespace npuemu::neural_art
