// The public TLM modules, which differ only in their sockets.

#include "emulator/api/tlm/inside.h"
#include "emulator/chip/ethos_u/family.h"
#include "emulator/chip/neural_art/family.h"
#include "emulator/platform/key_effects.h"
#include "emulator/platform/presets.h"

namespace npuemu_tlm {
namespace {

npuemu::Platform platform_of(const Options& options, const npuemu::NpuFamily& family, std::string_view npu) {
  npuemu::Platform platform =
      npuemu::resolve_platform({.name_or_file = options.platform, .overrides = options.settings}, family, npu);
  npuemu::refuse_keys_without_effect(platform, npuemu::PlatformUse::tlm_module);
  platform.timed = !options.untimed;
  return platform;
}

}  // namespace

EthosU::EthosU(const sc_core::sc_module_name& name, const std::string& npu, const Options& options) : Npu(name) {
  const npuemu::Platform platform = platform_of(options, npuemu::ethos_u::family(), npu);
  inside_ =
      std::make_unique<Inside>("inside", *this, platform, options, std::vector{&sram, &ext}, std::vector{&interrupt});
}

NeuralArt::NeuralArt(const sc_core::sc_module_name& name, const Options& options) : Npu(name) {
  namespace art = npuemu::neural_art;
  std::vector<sc_core::sc_out<bool>*> lines;
  for (sc_core::sc_out<bool>& line : interrupts) lines.push_back(&line);
  const npuemu::Platform platform = platform_of(options, art::family(), art::kNpuName);
  inside_ = std::make_unique<Inside>("inside", *this, platform, options, std::vector{&bus0, &bus1}, lines);
  cache_registers.bind(inside_->add_registers(art::kCacheBase, art::kCacheRegisterBytes));
}

Npu::~Npu() = default;

void Npu::tell(MemoryEvent event, uint64_t address, size_t bytes) {
  inside_->tell(static_cast<npuemu::MemoryEvent>(event), {address, static_cast<int64_t>(bytes)});
}

void Npu::save_profile(const std::string& path) const {
  inside_->monitor.recording()->save(npuemu::FileKind::profile, path);
}

void Npu::save_trace(const std::string& path) const {
  inside_->monitor.recording()->save(npuemu::FileKind::trace, path);
}

void Npu::save_report(const std::string& path) const {
  inside_->monitor.recording()->save(npuemu::FileKind::report, path);
}

}  // namespace npuemu_tlm
