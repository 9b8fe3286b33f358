#include "tests/emulator/ethos_u/bench.h"

#include "isa/ethos_u/assembler.h"
#include "isa/ethos_u/registers.h"

namespace npuemu::ethos_u {
namespace {

constexpr Address kSram = 0x3100'0000;
constexpr Address kExt = 0x7000'0000;
constexpr Address kCommands = 0x7100'0000;

}  // namespace

Platform Bench::settings(std::string_view npu) {
  Platform platform{.family = &family()};
  family().set_up(platform, npu);
  return platform;
}

Bench::Bench(const Platform& settings, bool is_metered)
    : machine(settings, observer(is_metered)), npu_(*settings_of(settings).config) {
  machine.memory().map(kExt, ext);
  machine.memory().map(kSram, sram);
}

void Bench::start(const std::string& commands) {
  machine.memory().unmap(kCommands);
  stream_ = assemble(npu_.family, commands);
  machine.memory().map(kCommands, stream_);

  const uint32_t limits = reg::AxiLimits{64, 32, 16}.encode(npu_.is_u85());
  for (uint32_t n = 0; n < 4; ++n) {
    machine.write_register(reg::kAxiLimit + 4 * n, !npu_.is_u85() ? limits : n < 2 ? 0 : reg::kAttributeExtPort);
  }
  machine.write_register(reg::kAxiSram, limits);
  machine.write_register(reg::kAxiExt, limits);
  machine.write_register(reg::kQueueBase, kCommands);
  machine.write_register(reg::kQueueSize, stream_.size());
  machine.write_register(reg::kQueueConfig, 2);
  machine.write_register(reg::kBasePointer, kExt);
  machine.write_register(reg::kBasePointer + 8, kSram);
  machine.write_register(reg::kRegionConfig, 3);
  machine.write_register(reg::kCmd, reg::kCmdStart | reg::kCmdClearIrq);
}

uint32_t Bench::run(const std::string& commands) {
  start(commands);
  machine.advance(std::nullopt);
  return machine.read_register(reg::kStatus);
}

}  // namespace npuemu::ethos_u
