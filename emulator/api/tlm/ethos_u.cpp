#include "emulator/api/tlm/inside.h"
#include "emulator/ethos_u/decode/region_usage.h"
#include "emulator/ethos_u/npu.h"
#include "emulator/platform/presets.h"
#include "emulator/runtime/checks/ethos_u_checks.h"
#include "memory/targets.h"

namespace npuemu::host_tlm {
namespace {

/// Copies in what a job's commands reach, and copies back just the bytes that each of them writes.
class EthosUStage final : public ethos_u::Inspector {
 public:
  EthosUStage(const ethos_u::NpuConfig& npu, HostLink& sram, HostLink& ext) : npu_(npu), links_{{&sram, &ext}} {}

  AddressSpace memory;

  void job_begins(const ethos_u::JobSetup& job) override {
    job_ = job;
    memory = {};
    copies_.clear();
    Copy commands{job.queue, Bytes(std::min<uint64_t>(job.queue_size, kMaxCopyBytes))};
    commands.bytes.resize(fetch(commands));
    const RegionUsage usage = region_usage(npu_, commands.bytes);

    std::multimap<Address, std::pair<uint64_t, Port>> spans{
        {job.queue.address, {commands.bytes.size(), job.queue.port}}};
    for (size_t n = 0; n < usage.size(); ++n) {
      if (usage[n] != 0)
        spans.insert({job.regions[n].address, {std::min(usage[n], kMaxCopyBytes), job.regions[n].port}});
    }
    // Regions that overlap share one copy.
    for (const auto& [address, span] : spans) {
      if (copies_.empty() || copies_.back().end() <= address) copies_.push_back({{address, span.second}});
      Copy& copy = copies_.back();
      if (copy.base.port != span.second) {
        fail(Status::not_modelled,
             "{:#x} is reached through both ports, whose memories must have addresses of their own", address);
      }
      copy.bytes.resize(std::max(copy.end(), address + span.first) - copy.base.address);
    }
    for (Copy& copy : copies_) {
      copy.bytes.resize(fetch(copy));
      memory.map(copy.base.address, copy.bytes);
    }
  }

  void job_resumes() override {
    for (Copy& copy : copies_) fetch(copy);
  }

  void executed(const ethos_u::Executed& /*command*/, const ethos_u::Footprint& footprint) override {
    for (const ethos_u::Touch& touch : footprint) {
      if (!touch.kind->writes() || touch.region == ethos_u::kLocalRam) continue;
      const auto& [base, port] = job_.regions[touch.region];
      touch.for_each_run([&, base = base, port = port](ethos_u::Range run) {
        const MutableByteView bytes = memory.from(base + run.offset).first(run.length);
        const size_t done = links_[port]->transfer(tlm::TLM_WRITE_COMMAND, base + run.offset, bytes);
        if (done == bytes.size()) return;
        throw ethos_u::BusFault(
            fmt::format("the bus refuses the {} at {:#x}", touch.kind->name, base + run.offset + done), *touch.kind,
            touch.region);
      });
    }
  }

 private:
  static constexpr uint64_t kMaxCopyBytes = uint64_t{1} << 30;

  struct Copy {
    ethos_u::JobSetup::Base base;
    Bytes bytes;

    Address end() const { return base.address + bytes.size(); }
  };

  size_t fetch(Copy& copy) {
    return links_[copy.base.port]->transfer(tlm::TLM_READ_COMMAND, copy.base.address, copy.bytes);
  }

  const ethos_u::NpuConfig& npu_;
  EnumArray<Port, HostLink*, kPortNames.size()> links_;
  ethos_u::JobSetup job_;
  std::vector<Copy> copies_;
};

class EthosUInside final : public npuemu_tlm::Npu::Inside {
 public:
  EthosUInside(const sc_core::sc_module_name& name, npuemu_tlm::EthosU& outside, const MachineSettings& settings,
               const npuemu_tlm::Options& options)
      : Inside(name, outside, settings.npu_clock_hz),
        interrupt_(outside.interrupt),
        sram_("sram", outside.sram, domain.clock, options.sends_bursts),
        ext_("ext", outside.ext, domain.clock, options.sends_bursts),
        stage_(*settings.npu, sram_, ext_),
        checks_(*settings.npu, diagnostics),
        npu_("npu", domain, {*settings.npu, settings.timing, !options.untimed}, stage_.memory, nullptr) {
    if (settings.cache.size_bytes != 0) fail(Status::bad_input, "a TLM module has no cache; that is the platform's");
    to_npu.bind(npu_.target);
    attach(Port::sram, settings.npu->sram_ports, settings.sram, sram_);
    attach(Port::ext, settings.npu->ext_ports, settings.ext, ext_);
    npu_.add_inspector(stage_);
    npu_.add_inspector(checks_);
    npu_.on_interrupt = [this] { note_change(); };
  }

 private:
  void attach(Port port, int sockets, const PortSettings& settings, HostLink& link) {
    for (int n = 0; n < sockets; ++n) {
      const std::string name = fmt::format("{}{}", kPortNames[static_cast<size_t>(port)], n);
      adapters_.push_back(std::make_unique<TimingAdapter>((name + "_adapter").c_str(), settings));
      ports_.push_back(std::make_unique<HostPort>(name.c_str(), link));
      npu_.axi().socket(port, n).bind(adapters_.back()->target);
      adapters_.back()->initiator.bind(ports_.back()->target);
    }
  }

  void reset_npu() override {
    write_register(ethos_u::reg::kReset, 0);
    sram_.drop_bursts();
    ext_.drop_bursts();
  }
  void drive_interrupts() override { interrupt_.write(npu_.interrupt()); }
  const std::optional<Error>& fault() const override { return npu_.fault(); }

  sc_core::sc_out<bool>& interrupt_;
  HostLink sram_;
  HostLink ext_;
  EthosUStage stage_;
  EthosUChecks checks_;
  std::vector<std::unique_ptr<TimingAdapter>> adapters_;
  std::vector<std::unique_ptr<HostPort>> ports_;
  ethos_u::Npu npu_;
};

}  // namespace
}  // namespace npuemu::host_tlm

npuemu_tlm::EthosU::EthosU(const sc_core::sc_module_name& name, const std::string& npu, const Options& options)
    : Npu(name) {
  const npuemu::Platform platform = npuemu::resolve_platform(
      {.name_or_file = options.platform, .overrides = options.settings}, npuemu::ethos_u::npu_by_name(npu));
  inside_ = std::make_unique<npuemu::host_tlm::EthosUInside>("inside", *this, platform.machine, options);
}
