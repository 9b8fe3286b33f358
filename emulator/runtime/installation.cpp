#include "emulator/runtime/installation.h"

#include <algorithm>

#include "emulator/monitor/monitor.h"
#include "emulator/platform/homes.h"
#include "emulator/runtime/refusals.h"
#include "emulator/runtime/relocatable/discovery.h"

namespace npuemu {
namespace {

/// Before the buffers are given all their bytes.
std::vector<Slice> blank_ends(const Program& program) {
  std::vector<Slice> blank;
  for (size_t index = 0; index < program.buffers.size(); ++index) {
    const Buffer& buffer = program.buffers[index];
    // What fills weights at a fixed address up to a cache line is read along with them.
    if (buffer.address && buffer.role != Buffer::Role::arena) continue;
    blank.push_back({index, buffer.contents.size(), buffer.size - std::min(buffer.size, buffer.contents.size())});
  }
  return blank;
}

std::vector<Slice> blank_pools(const Program& program, const relocatable::GuestCode& code) {
  std::vector<relocatable::Range> filled = code.filled;
  std::ranges::sort(filled, {}, &relocatable::Range::start);
  std::vector<Slice> blank;
  for (size_t index = 0; index < program.buffers.size(); ++index) {
    const Buffer& buffer = program.buffers[index];
    const Address base = buffer.address.value();
    if (buffer.role != Buffer::Role::arena || code.is_private(base, buffer.size)) continue;
    uint64_t from = 0;
    for (const auto& [start, end] : filled) {
      if (start - base >= buffer.size) continue;
      if (start - base > from) blank.push_back({index, from, start - base - from});
      from = std::max(from, end - base);
    }
    blank.push_back({index, from, buffer.size - from});
  }
  return blank;
}

/// As it does if the platform's places leave the mode nothing to decide.
bool places_alike(const Platform& platform, MemoryMode other) {
  Platform changed = platform;
  changed.memory_mode = other;
  return std::ranges::all_of(std::array{PlacedPart::constants, PlacedPart::arena}, [&](PlacedPart part) {
    return home_of(platform, part).port == home_of(changed, part).port;
  });
}

}  // namespace

Installation install(Program program, Platform platform, const InstallOptions& options) {
  program.runs_in_litert = program.is_tflite && platform.cpu.kernels == "tflite";
  std::vector<Slice> blank = blank_ends(program);
  for (Buffer& buffer : program.buffers) buffer.contents.resize(buffer.size);
  if (program.guest) relocatable::discover(program, platform, options.max_instructions);
  if (program.guest) blank = blank_pools(program, *program.guest);
  LayerPlan plan = plan_layers(program, options.debug_database, options.layer_names);
  ModeChoice mode;
  if (platform.memory_mode) {
    mode =
        choose_memory_mode(platform, program, {plan.uses_fast_scratch, plan.has_weights_in_arena}, options.summaries);
    platform.memory_mode = mode.held;
    std::erase_if(mode.others, [&](MemoryMode other) { return places_alike(platform, other); });
  }
  Placement placement = place_buffers(program, platform, options.addresses);
  if (!placement.refusal.empty()) fail(Status::bad_input, "{}", placement.refusal);
  platform.windows = std::move(placement.windows);

  RunDescription description = describe(platform);
  if (platform.memory_mode) description.memory_mode = name_of(mode.held);
  description.memory_mode_reason = std::move(mode.reason);
  for (const MemoryMode other : mode.others) description.other_memory_modes.push_back(name_of(other));
  description.memory_used_bytes = placement.used_bytes;
  description.layers = plan.layers;
  description.figures = options.figures;
  if (std::ranges::count(plan.layers, Layer::Unit::cpu, &Layer::unit) != 0) {
    description.accuracy += "; operators on the CPU are a rougher estimate, and can take several times as long";
  }
  description.findings = std::move(placement.findings);
  for (const auto& [kind, message] : program.findings) description.findings.emplace_back(kind, message);
  for (const auto& [kind, reason] : runtime_refusals(program, platform))
    description.findings.emplace_back(kind, reason);
  description.memories = std::move(placement.memories);
  // A bare stream has no runtime around it.
  description.is_whole_inference = !program.outputs.empty();
  description.counts_instructions = program.guest.has_value();
  if (description.is_whole_inference) description.cpu_clock_hz = platform.cpu_clock_hz();
  if (program.guest && !program.guest->weights_match) {
    description.findings.push_back(
        {FindingKind::other_weights,
         "the weights do not have the CRC that the binary states, so they are damaged or of another compilation"});
  }
  return {std::move(program),    std::move(platform),    std::move(placement.locations),
          std::move(plan),       std::move(description), options.max_instructions,
          options.checks_memory, std::move(blank),       options.addresses};
}

}  // namespace npuemu
