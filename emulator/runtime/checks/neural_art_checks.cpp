#include "emulator/runtime/checks/neural_art_checks.h"

#include "isa/neural_art/registers.h"

namespace npuemu {

NeuralArtChecks::NeuralArtChecks(Stm32n6& chip, Diagnostics& diagnostics) : chip_(chip), diagnostics_(diagnostics) {
  ShadowMemory* shadow = diagnostics.shadow();
  if (shadow == nullptr) return;
  shadow->caches.npu_line_bytes = chip.settings().cache.line_bytes;
  shadow->caches.npu_writes_back = chip.settings().cache.write_back != 0;
  chip.add_inspector(*this);
  chip.watch_cache([shadow](Address first, Address last, bool cleans, bool invalidates) {
    if (first > last) return;
    shadow->maintain(ShadowMemory::Owner::npu, {first, static_cast<int64_t>(last - first + 1)}, cleans, invalidates);
  });
}

Run NeuralArtChecks::shadowed(Run run) {
  if (run.address < neural_art::kExternalMemory) run.address |= Stm32n6::kSecureOffset;
  return run;
}

void NeuralArtChecks::epoch_computed(uint32_t place, const neural_art::EpochWork& work) {
  const auto turn_of = [](const neural_art::StreamWork& stream) {
    return stream.follows_writer ? 2 : stream.writes ? 1 : 0;
  };
  for (int turn = 0; turn < 3; ++turn) {
    for (const neural_art::StreamWork& stream : work.streams) {
      if (turn_of(stream) == turn) check(place, stream);
    }
  }
}

void NeuralArtChecks::check(uint32_t place, const neural_art::StreamWork& stream) {
  using enum ShadowMemory::Agent;
  const bool is_cached =
      stream.cacheable && stream.pattern.base >= neural_art::kExternalMemory && chip_.is_cache_enabled();
  const ShadowMemory::Agent agent = !is_cached ? npu : stream.allocates ? npu_allocating : npu_cached;
  ShadowMemory& shadow = *diagnostics_.shadow();
  ShadowMemory::Problems problems{};
  stream.pattern.for_each_run([&](Run run) {
    stream.writes ? shadow.write(agent, shadowed(run), problems) : shadow.read(agent, shadowed(run), problems);
  });
  diagnostics_.add(place, fmt::format("STRENG{}'s {}", stream.engine, stream.writes ? "write" : "read"), problems);
}

}  // namespace npuemu
