#include "tests/emulator/neural_art/function/bench.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "isa/neural_art/blob.h"
#include "isa/neural_art/registers.h"
#include "tests/expect_error.h"

namespace npuemu::neural_art {

void play(Fabric& fabric, ByteView blob, const std::function<void(uint32_t label, const EpochWork&)>& after_epoch) {
  uint32_t label = 0;
  for (const Access& access : decode_blob(blob)) {
    const auto holds = [&] { return (fabric.read(access.offset) & access.mask) == access.value; };
    if (access.kind == Access::Kind::label) label = access.value;
    if (access.kind == Access::Kind::write)
      fabric.write(access.offset, (fabric.read(access.offset) & ~access.mask) | access.value);
    if (access.kind != Access::Kind::poll || holds()) continue;
    after_epoch(label, fabric.run());
    if (!holds()) fail(Status::expectation_failed, "the poll at {:#x} never ends", access.place);
  }
}

Bench::Bench() {
  memory_.map(kBase, ram_);
  set("STRSWITCH.CTRL EN=1");
}

void Bench::put(uint32_t address, const Values& values, int bytes) {
  for (size_t i = 0; i < values.size(); ++i) std::memcpy(&ram_.at(address - kBase + i * bytes), &values[i], bytes);
}

Values Bench::get(uint32_t address, int count, int bytes) const {
  Values values(count);
  for (int i = 0; i < count; ++i)
    values[i] = static_cast<int>(sign_extend(load<uint32_t>(&ram_.at(address - kBase + i * bytes)), 8 * bytes));
  return values;
}

void Bench::set(const std::string& write) { text_ += "write " + write + "\n"; }

void Bench::link(const std::string& destination, const std::string& source) {
  set(fmt::format("STRSWITCH.{} EN0=1 LINK0={}", destination, source));
}

void Bench::start(int engine, int count, int bytes, int frames, const std::string& control) {
  set(fmt::format("STRENG{}.ADDR {}", engine, buffer(engine)));
  set(fmt::format("STRENG{}.FSIZE {}", engine, count / frames));
  set(fmt::format("STRENG{}.FOFFSET {}", engine, count / frames * bytes));
  set(fmt::format("STRENG{}.LIMITEN FRAMELIMIT=1", engine));
  set(fmt::format("STRENG{}.LIMIT {}", engine, frames));
  set(fmt::format("STRENG{}.CTRL EN=1 RAW=1 SIZE0=8 SIZE1={} SIZE2={} {}", engine, bytes > 1 ? 8 : 0, bytes > 2 ? 8 : 0,
                  control));
}

void Bench::feed(int engine, const Values& values, int bytes, int frames, const std::string& control) {
  put(buffer(engine), values, bytes);
  start(engine, static_cast<int>(values.size()), bytes, frames, control);
}

void Bench::collect(int engine, const std::string& source, int count, int bytes, int frames) {
  link(fmt::format("STRENG{}", engine), source);
  start(engine, count, bytes, frames, "DIR=1");
}

EpochWork Bench::run() {
  for (int engine = 0; engine < kStreng.count; ++engine) text_ += fmt::format("poll STRENG{}.CTRL.RUNNING 0\n", engine);
  play(fabric_, assemble(std::exchange(text_, "")), [&](uint32_t, const EpochWork& work) { work_ = work; });
  return work_;
}

Values Bench::output(const std::string& source, int count, int bytes, int frames) {
  collect(9, source, count, bytes, frames);
  run();
  return get(buffer(9), count, bytes);
}

testing::AssertionResult Bench::refuses(const std::string& source, Status status, std::string_view message) {
  return fails_with(status, message, [&] { output(source, 1); });
}

Values counting(int first, int count) {
  Values values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

}  // namespace npuemu::neural_art
