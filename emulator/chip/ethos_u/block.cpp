// An Ethos-U with a timing adapter behind each of its AXI sockets. All lead to the same memories, and the external ones
// perhaps through one cache.

#include "cache/cache.h"
#include "emulator/chip/ethos_u/checks.h"
#include "emulator/chip/ethos_u/family.h"
#include "emulator/chip/ethos_u/host_memory.h"
#include "emulator/chip/ethos_u/reach.h"
#include "emulator/chip/interconnect.h"
#include "emulator/chip/meters.h"
#include "emulator/ethos_u/npu.h"
#include "memory/targets.h"

namespace npuemu::ethos_u {
namespace {

/// What a slower memory makes longer. The last operation's results must be written before a block may read them.
constexpr std::array kWaitsForMemory{Cause::weight_fetch,     Cause::input,        Cause::output, Cause::dma_wait,
                                     Cause::block_dependency, Cause::command_fetch};

class EthosUBlock final : public NpuBlock, private Observer, private Inspector {
 public:
  EthosUBlock(const sc_core::sc_module_name& name, const NpuWiring& wiring)
      : NpuBlock(name),
        wiring_(wiring),
        config_(*settings_of(wiring.platform).config),
        host_memory_(wiring.host_links.empty() ? nullptr : make_host_memory(wiring)),
        checks_(config_, settings_of(wiring.platform).timing, wiring.memory, wiring.observer.diagnostics),
        npu_("npu", wiring.domain, {config_, settings_of(wiring.platform).timing, wiring.platform.timed}, wiring.memory,
             this) {
    driver_.bind(npu_.target);
    for (int n = 0; n < config_.sram_ports; ++n) attach(Port::sram, n);
    for (int n = 0; n < config_.ext_ports; ++n) attach(Port::ext, n);
    // In this order: the outline needs the commands in memory, and a finding needs the outline's layers.
    if (host_memory_) npu_.add_inspector(*host_memory_);
    npu_.add_inspector(*this);
    npu_.add_inspector(checks_);
    npu_.on_interrupt = wiring.on_change;
    npu_.axi().set_meter(meter_for(wiring));
  }

 private:
  std::unique_ptr<BlockingTarget> link_to_memories(const std::string& name, Port port) {
    const Platform& platform = wiring_.platform;
    const auto takes_time = [&](const MemoryDescription& memory) { return interconnect_.takes_time(memory); };
    if (std::ranges::none_of(platform.memories, takes_time)) return std::make_unique<Memory>(name.c_str());
    auto link = std::make_unique<BankLink>(name.c_str());
    const auto attach = [&](Address base, uint64_t size, const MemoryDescription& memory) {
      link->attach(base, size, takes_time(memory) ? &interconnect_.memory(memory) : nullptr);
    };
    for (const auto& [base, size, memory] : platform.windows) attach(base, size, *platform.find_memory(memory));
    for (const MemoryDescription& memory : platform.memories) {
      const Address base = memory.npu_address != 0 ? memory.npu_address : memory.base_address;
      for (const Address start : std::set{base, base ^ memory.alias_mask}) attach(start, memory.size_bytes, memory);
    }
    attach(0, 0, platform.memory_behind(port));
    return link;
  }

  void attach(Port port, int number) {
    const Platform& platform = wiring_.platform;
    const std::string name = fmt::format("{}{}", name_of(port), number);
    TimingAdapter& adapter = *adapters_[port].emplace_back(
        std::make_unique<TimingAdapter>((name + "_adapter").c_str(), platform.ports[port]));
    BlockingTarget& memory = host_memory_ ? wiring_.host_links[static_cast<size_t>(port)]->add_port()
                                          : *memories_.emplace_back(link_to_memories(name, port));
    adapter.initiator.bind(memory.target);
    BlockingTarget* first = &adapter;
    if (port == Port::ext && platform.cache.size_bytes != 0) {
      const Cache* first_port = caches_.empty() ? nullptr : caches_.front().get();
      caches_.push_back(
          std::make_unique<Cache>((name + "_cache").c_str(), platform.cache, config_.beat_bytes(), first_port));
      caches_.back()->initiator.bind(std::exchange(first, caches_.back().get())->target);
    }
    npu_.axi().socket(port, number).bind(first->target);
  }

  std::optional<uint32_t> access(uint32_t address, std::optional<uint32_t> value) override {
    if (value && address == reg::kCmd) {
      started_at_ = wiring_.domain.clock.now();
      if (observer().wants_bursts)
        npu_.axi().on_burst = [this](const BurstEvent& burst) { observer().burst_sent(burst); };
    }
    return access_through(driver_, address, value);
  }

  uint32_t interrupts() const override { return npu_.interrupt() ? 1 : 0; }
  bool is_running() override { return (access(reg::kStatus, std::nullopt).value_or(0) & reg::kStatusRunning) != 0; }
  std::optional<Error> fault() const override {
    const std::optional<Error>& fault = npu_.fault();
    if (!fault || fault->kind() != FindingKind::null_region) return fault;
    return explain_missing_memory(*fault, npu_.faulty_base(), wiring_.platform);
  }
  void reset() override { access(reg::kReset, 0); }

  /// The bit of RESET and of PROT.
  static constexpr uint32_t kNonSecure = 2;
  std::optional<bool> is_secure() override { return !(access(reg::kProt, std::nullopt).value_or(0) & kNonSecure); }
  void reset_to_nonsecure() override { access(reg::kReset, access(reg::kProt, std::nullopt).value_or(0) | kNonSecure); }

  std::vector<std::string> status() override {
    constexpr std::array<std::pair<uint32_t, std::string_view>, 8> kFlags{{{reg::kStatusRunning, "running"},
                                                                           {reg::kStatusIrq, "interrupt raised"},
                                                                           {reg::kStatusBusError, "bus error"},
                                                                           {reg::kStatusParseError, "parse error"},
                                                                           {reg::kStatusEndReached, "end reached"},
                                                                           {reg::kStatusPmuIrq, "PMU interrupt"},
                                                                           {reg::kStatusWeightFault, "weight fault"},
                                                                           {reg::kStatusBranchFault, "branch fault"}}};
    const auto word = [this](uint32_t offset) { return access(offset, std::nullopt).value_or(0); };
    const auto address = [&](uint32_t offset) { return Address{word(offset + 4)} << 32 | word(offset); };
    std::vector<std::string> lines{fmt::format("STATUS {:#010x}", word(reg::kStatus)),
                                   fmt::format("QBASE {:#010x}, QSIZE {:#x}, QREAD {:#x}", address(reg::kQueueBase),
                                               word(reg::kQueueSize), word(reg::kQueueRead))};
    for (const auto& [bit, name] : kFlags) {
      if (word(reg::kStatus) & bit) lines[0].append(", ").append(name);
    }
    for (int n = 0; n < reg::kRegions; ++n) {
      if (const Address base = address(reg::kBasePointer + 8 * n))
        lines.push_back(fmt::format("BASEP{} {:#010x}", n, base));
    }
    return lines;
  }

  void configure_port(Port port, const PortSettings& settings) override {
    for (const std::unique_ptr<TimingAdapter>& adapter : adapters_[port]) adapter->configure(settings);
  }

  std::vector<CacheTags*> all_cache_tags() override {
    std::vector<CacheTags*> tags;
    for (const std::unique_ptr<Cache>& cache : caches_) tags.push_back(&cache->tags());
    return tags;
  }

  // The rest puts what the NPU does into the observer's terms.

  ChipObserver& observer() const { return wiring_.observer; }

  void job_begins(const JobSetup& job) override {
    job_ = job;
    regions_written_ = 0;
    interconnect_.job_begins(started_at_);
    observer().job_begins(started_at_, [&] {
      const ByteView queue = wiring_.memory.from(job.queue.address);
      return outline_stream(config_, queue.first(std::min<size_t>(queue.size(), job.queue_size)));
    });
  }

  void executed(const Executed& command) override {
    const auto* done = std::get_if<ExecutedOperation>(&command.what);
    if (done != nullptr && (regions_written_ >> done->operation.ofm.region & 1) != 0 && !observer().wants_accesses)
      return;
    const Footprint footprint = command.footprint(config_);
    std::vector<MemoryAccess> accesses;
    for (const Touch& touch : footprint) {
      if (touch.region == kLocalRam) continue;
      const Address base = job_.regions[touch.region].address;
      if (touch.kind->writes() && (regions_written_ >> touch.region & 1) == 0) {
        regions_written_ |= 1U << touch.region;
        require_writable(touch, job_.regions[touch.region], wiring_.platform, wiring_.memory);
      }
      if (!observer().wants_accesses) continue;
      const Range bounds = touch.bounds();
      const auto for_each_run = [&touch, base](const std::function<void(Run)>& visit) {
        touch.for_each_run([&](Range run) { visit({base + run.offset, run.length}); });
      };
      accesses.push_back({{base + bounds.offset, bounds.length}, touch.kind->writes(), for_each_run});
    }
    // A command that does work is one word long.
    if (observer().wants_accesses && !footprint.empty()) observer().accessed(command.end_offset - 4, accesses);
  }

  bool wants_outputs() const override { return observer().wants_outputs; }
  void output_made(const Operation& operation, ByteView values) override {
    observer().output_made(operation.command_offset, operation.ofm.size, operation.ofm.type, values);
  }

  Cost blamed(Cost cost) {
    interconnect_.blame(cost, kWaitsForMemory);
    return cost;
  }
  void operation_done(const Operation& operation, const Cost& cost) override {
    observer().command_done({operation.kind_name(), operation.command_offset, operation.macs()}, blamed(cost));
  }
  void transfer_done(const Transfer& transfer, const Cost& cost) override {
    observer().command_done({.kind = "dma", .offset = transfer.command_offset, .is_transfer = true}, blamed(cost));
  }
  void job_done(const Cost& rest) override {
    if (Races* races = observer().diagnostics.races) races->settle(false);
    Cost last = rest;
    interconnect_.blame_and_count(last, kWaitsForMemory);
    observer().rest_of_job(last);
    observer().job_ends();
  }

  NpuWiring wiring_;
  const NpuConfig& config_;
  std::unique_ptr<Inspector> host_memory_;
  Checks checks_;
  JobSetup job_;
  uint32_t regions_written_ = 0;
  Cycle started_at_ = 0;
  BlockingInitiator driver_{"driver"};
  std::vector<std::unique_ptr<Cache>> caches_;
  EnumArray<Port, std::vector<std::unique_ptr<TimingAdapter>>, kPortNames.size()> adapters_;
  Interconnect interconnect_{wiring_};
  std::vector<std::unique_ptr<BlockingTarget>> memories_;
  Npu npu_;
};

}  // namespace

std::unique_ptr<NpuBlock> make_block(const NpuWiring& wiring) {
  return std::make_unique<EthosUBlock>("ethos_u", wiring);
}

}  // namespace npuemu::ethos_u
