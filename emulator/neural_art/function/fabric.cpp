#include "emulator/neural_art/function/fabric.h"

#include <algorithm>

#include "emulator/neural_art/function/units.h"
#include "support/error.h"

namespace npuemu::neural_art {
namespace {

bool is_writing(const RegisterBank& registers, int engine) {
  const UnitRegisters& unit = registers[{&kStreng, engine}];
  return unit.running() && unit.is_set(streng::kDir);
}

double progress(const Writer* writer) {
  return static_cast<double>(writer->frames()) / static_cast<double>(writer->frame_limit());
}

}  // namespace

struct Fabric::State {
  const AddressSpace& memory;
  RegisterBank registers;
  DataCaches* caches = nullptr;
  FramePool frames;
};

Fabric::Fabric(const AddressSpace& memory) : state_(new State{memory, {}}) {}

Fabric::~Fabric() = default;

uint32_t Fabric::read(uint32_t offset) const { return state_->registers.read(offset); }

void Fabric::write(uint32_t offset, uint32_t value) { state_->registers.write(offset, value); }

void Fabric::reset() { state_->registers = {}; }

void Fabric::reach_memory_through(DataCaches* caches) { state_->caches = caches; }

bool Fabric::has_work() const {
  for (int engine = 0; engine < kStreng.count; ++engine) {
    if (is_writing(state_->registers, engine)) return true;
  }
  return false;
}

bool Fabric::is_fully_enabled() const {
  using namespace strswitch;
  const RegisterBank& registers = state_->registers;
  for (int destination = 0; destination < kDestinations; ++destination) {
    const uint32_t route = read(kStrswitch.offset(0, destination_offset(destination)));
    const Unit unit = unit_of_destination(destination);
    if (unit.type == &kStreng && is_writing(registers, unit.number) && route == 0) return false;
    for (const auto& [enable, link] : {std::pair(kEn0, kLink0), {kEn1, kLink1}}) {
      if (enable.get(route) == 0 || link.get(route) >= kSources) continue;
      if (registers[unit].running() != registers[unit_of_source(static_cast<int>(link.get(route)))].running())
        return false;
    }
  }
  return true;
}

std::vector<StreamWork> Fabric::planned_streams() const {
  std::vector<StreamWork> streams;
  for (int engine = 0; engine < kStreng.count; ++engine) {
    const UnitRegisters& unit = state_->registers[{&kStreng, engine}];
    if (const auto stream = unit.running() ? planned_stream(unit) : std::nullopt) streams.push_back(*stream);
  }
  return streams;
}

EpochWork Fabric::run() {
  RegisterBank& registers = state_->registers;
  Graph graph(registers, state_->memory, state_->caches, state_->frames);
  std::vector<Writer*> writers;
  for (int engine = 0; engine < kStreng.count; ++engine) {
    if (is_writing(registers, engine)) writers.push_back(static_cast<Writer*>(graph.add(kStreng.source(engine))));
  }
  if (!writers.empty() && !registers[{&kStrswitch}].is_set(kEn)) {
    fail(FindingKind::deadlock, "the epoch can never finish: {} waits for STRSWITCH, which is not enabled",
         writers[0]->unit().name());
  }
  // The writer that lags goes next, so that few frames wait on links that they share.
  while (!writers.empty()) {
    const Writer* next = std::ranges::min(writers, {}, progress);
    if (next->frames() == next->frame_limit()) break;
    graph.advance(kStreng.source(next->unit().number));
  }
  // Outputs may replace inputs that the hardware reads just in time. So they are stored last,
  // unless a reader follows them.
  for (Writer* writer : writers) writer->flush();
  EpochWork work = graph.work();
  for (const StreamWork& stream : work.streams) registers[{&kStreng, stream.engine}].set(streng::kFrameLimitHit);
  for (int engine = 0; engine < kStreng.count; ++engine) registers[{&kStreng, engine}].stop();
  return work;
}

}  // namespace npuemu::neural_art
