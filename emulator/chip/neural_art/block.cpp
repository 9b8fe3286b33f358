// A Neural-ART whose two bus interfaces reach on-chip memories directly, and external ones through the cache.

#include "cache/cache_registers.h"
#include "emulator/chip/interconnect.h"
#include "emulator/chip/meters.h"
#include "emulator/chip/neural_art/beside_cpu.h"
#include "emulator/chip/neural_art/family.h"
#include "emulator/chip/neural_art/host_memory.h"
#include "emulator/neural_art/npu.h"
#include "isa/neural_art/blob.h"
#include "isa/neural_art/registers.h"
#include "memory/data_caches.h"

namespace npuemu::neural_art {
namespace {

std::string kind_of(const EpochWork& work) {
  using enum UnitWork::Kind;
  for (const auto& [kind, name] :
       {std::pair(convolution, "conv"), {pooling, "pool"}, {arithmetic, "arith"}, {activation, "activ"}}) {
    if (std::ranges::count(work.units, kind, &UnitWork::kind) != 0) return name;
  }
  return "copy";
}

/// While the cache is off, a bus interface's bursts keep to its own link.
class CacheBypass final : public BlockingTarget {
 public:
  CacheBypass(const sc_core::sc_module_name& name, Cache* cache, BlockingTarget* link)
      : BlockingTarget(name), cache_(*cache) {
    to_cache_.bind(cache->target);
    to_link_.bind(link->target);
  }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
    (cache_.enabled ? to_cache_ : to_link_)->b_transport(payload, delay);
  }

  const Cache& cache_;
  BlockingInitiator to_cache_{"to_cache"};
  BlockingInitiator to_link_{"to_link"};
};

class NeuralArtBlock final : public NpuBlock, private Observer, private Inspector {
 public:
  NeuralArtBlock(const sc_core::sc_module_name& name, const NpuWiring& wiring)
      : NpuBlock(name),
        wiring_(wiring),
        host_memory_(wiring.host_links.empty() ? nullptr : make_host_memory(wiring)),
        npu_("npu", wiring.domain,
             {std::any_cast<const TimingParameters&>(wiring.platform.npu_settings), wiring.platform.timed},
             wiring.memory, this),
        cache_timer_("cache_command", wiring.domain) {
    driver_.bind(npu_.target);
    if (wiring.platform.cache.size_bytes != 0) add_cache(wiring.platform.cache);
    host_memory_ ? connect_to_host() : connect_to_banks();
    if (host_memory_) npu_.add_inspector(*host_memory_);
    npu_.add_inspector(beside_cpu_);
    npu_.add_inspector(*this);
    for (int n = 0; n < EpochTimer::kBusInterfaces; ++n) npu_.bus_interface(n).set_meter(meter_for(wiring));
    npu_.on_done = [this] {
      beside_cpu_.job_has_ended();
      if (std::exchange(is_in_job_, false)) observer().job_ends();
      wiring_.on_change();
    };
  }

 private:
  void add_cache(const CacheSettings& settings) {
    cache_ = std::make_unique<Cache>("cacheaxi", settings, kBeatBytes);
    cache_registers_.emplace(*cache_);
    ShadowMemory* shadow = observer().diagnostics.shadow();
    if (shadow != nullptr) {
      shadow->caches.npu_line_bytes = settings.line_bytes;
      shadow->caches.npu_writes_back = settings.write_back != 0;
    }
    cache_->on_maintenance = [this, shadow](Address first, Address last, bool cleans, bool invalidates) {
      if (first > last) return;
      if (data_caches_) data_caches_->maintain_npu_cache(first, last, cleans, invalidates);
      if (shadow == nullptr) return;
      shadow->maintain(ShadowMemory::Owner::npu, {first, static_cast<int64_t>(last - first + 1)}, cleans, invalidates);
    };
  }

  template <typename Module, typename... Arguments>
  Module& add(const std::string& name, const Arguments&... arguments) {
    return static_cast<Module&>(*modules_.emplace_back(std::make_unique<Module>(name.c_str(), arguments...)));
  }

  void connect_to_banks() {
    auto& bus = add<Router>("bus");
    auto& external = add<Router>("external");
    if (cache_) cache_->initiator.bind(external.target);
    BlockingTarget& way_out = cache_ ? static_cast<BlockingTarget&>(*cache_) : external;
    // SystemC wants every target bound, even if no memory is external.
    bus.attach(0, 0, way_out);
    for (const MemoryDescription& memory : wiring_.platform.memories) {
      BlockingTarget& bank = interconnect_.memory(memory);
      for (const Address base : std::set{memory.base_address, memory.base_address ^ memory.alias_mask}) {
        bus.attach(base, memory.size_bytes, memory.is_external() ? way_out : bank);
        if (memory.is_external()) external.attach(base, memory.size_bytes, bank);
      }
    }
    for (int n = 0; n < EpochTimer::kBusInterfaces; ++n) {
      auto& shared = add<SharedPort>(fmt::format("port{}", n));
      for (const Port port : {Port::sram, Port::ext}) npu_.bus_interface(n).socket(port, 0).bind(shared.target);
      shared.initiator.bind(bus.target);
    }
  }

  /// The cache's own bursts leave by the first link.
  void connect_to_host() {
    for (int n = 0; n < EpochTimer::kBusInterfaces; ++n) {
      BlockingTarget& link = wiring_.host_links[n]->add_port();
      npu_.bus_interface(n).socket(Port::sram, 0).bind(link.target);
      npu_.bus_interface(n)
          .socket(Port::ext, 0)
          .bind(cache_ ? add<CacheBypass>(fmt::format("bypass{}", n), cache_.get(), &link).target : link.target);
      if (cache_ && n == 0) cache_->initiator.bind(link.target);
    }
  }

  std::optional<uint32_t> access(uint32_t address, std::optional<uint32_t> value) override {
    address |= kSecureAlias;
    if (address - kCacheBase < kCacheRegisterBytes) return access_cache(address - kCacheBase, value);
    if (value && !npu_.is_running()) {
      started_at_ = wiring_.domain.clock.now();
      for (int n = 0; observer().wants_bursts && n < EpochTimer::kBusInterfaces; ++n) {
        npu_.bus_interface(n).on_burst = [this](const BurstEvent& burst) { observer().burst_sent(burst); };
      }
    }
    return access_through(driver_, address - kSecureBase, value);
  }

  uint32_t access_cache(uint32_t offset, std::optional<uint32_t> value) {
    if (!cache_registers_) return 0;
    const Cycle now = wiring_.domain.clock.now();
    if (!value) return cache_registers_->read(offset, now);
    cache_registers_->write(offset, *value, now);
    if (data_caches_) data_caches_->enable_npu_cache(cache_->enabled);
    if (cache_registers_->busy_until() > now) cache_timer_.start(tell_at(cache_registers_->busy_until()));
    return *value;
  }

  Task tell_at(Cycle time) {
    co_await cache_timer_.until(time);
    wiring_.on_change();
  }

  uint32_t interrupts() const override {
    uint32_t lines = 0;
    for (int line = 0; line < ControlUnits::kLines; ++line) lines |= (npu_.interrupt(line) ? 1U : 0U) << line;
    return lines;
  }
  bool is_running() override { return npu_.is_running(); }
  std::optional<Error> fault() const override { return npu_.fault(); }
  void hold_until(Cycle time) override { npu_.hold_until(time); }
  void follow_clock() override { interconnect_.follow_clock(started_at_); }
  void reach_memory_through(DataCaches* caches) override { npu_.reach_memory_through(data_caches_ = caches); }
  CacheTags* cache_tags() override { return cache_ ? &cache_->tags() : nullptr; }
  void reset() override {
    npu_.reset();
    beside_cpu_.job_has_ended();
    is_in_job_ = false;
  }

  std::vector<std::string> status() override {
    const auto word = [this](uint32_t offset) { return access_through(driver_, offset, std::nullopt).value_or(0); };
    std::vector<std::string> lines;
    for (const uint32_t offset :
         {kEpochctrl.offset(0, kCtrl), kEpochctrl.offset(0, epochctrl::kAddr), kEpochctrl.offset(0, epochctrl::kLabel),
          kEpochctrl.offset(0, epochctrl::kIrq), kIntctrl.offset(0, intctrl::kStatus)}) {
      lines.push_back(fmt::format("{} {:#010x}", register_name(offset), word(offset)));
    }
    return lines;
  }

  // The rest puts what the NPU does into the observer's terms.

  ChipObserver& observer() const { return wiring_.observer; }

  void blob_begins(Address address) override {
    is_in_job_ = true;
    interconnect_.job_begins(started_at_);
    observer().job_begins(started_at_, [&] {
      try {
        return outline_accesses(decode_blob(wiring_.memory.from(address)));
      } catch (const Error&) {
        return outline_accesses({});  // The NPU is about to report it.
      }
    });
  }

  void epoch_computed(uint32_t place, const EpochWork& work) override {
    // An epoch that a driver sets up has no number, so they are counted.
    if (!std::exchange(is_in_job_, true)) {
      ++epochs_of_driver_;
      interconnect_.job_begins(started_at_);
      observer().job_begins(started_at_, [&] { return Outline{.epochs = {{epochs_of_driver_, 0, kind_of(work)}}}; });
    }
    for (const auto& [kind, message] : work.findings) observer().diagnostics.add(place, kind, message);
    for (const StreamWork& stream : work.streams) {
      if (!stream.cacheable || stream.pattern.base >= kExternalMemory) continue;
      observer().diagnostics.add(
          place, FindingKind::doubtful_rule,
          fmt::format("STRENG{}'s access to {:#x} is cacheable, which is reported to work only for external memory",
                      stream.engine, stream.pattern.base));
    }
    if (observer().wants_accesses) observer().accessed(place, accesses_of(work));
    if (observer().diagnostics.shadow() == nullptr) return;
    // Reads, then writes, then the reads of what those wrote.
    for (int turn = 0; turn < 3; ++turn) {
      for (const StreamWork& stream : work.streams) {
        if (turn == (stream.follows_writer ? 2 : stream.writes ? 1 : 0)) check(place, stream);
      }
    }
  }

  static std::vector<MemoryAccess> accesses_of(const EpochWork& work) {
    std::vector<MemoryAccess> accesses;
    for (const StreamWork& stream : work.streams) {
      Address start = UINT64_MAX, end = 0;
      stream.pattern.for_each_run([&](Run run) {
        start = std::min(start, run.address);
        end = std::max(end, run.address + run.bytes);
      });
      const auto for_each_run = [&stream](const std::function<void(Run)>& visit) {
        stream.pattern.for_each_run(visit);
      };
      if (start < end && !stream.follows_writer)
        accesses.push_back({{start, static_cast<int64_t>(end - start)}, stream.writes, for_each_run});
    }
    return accesses;
  }

  /// Shows the shadow memory what a stream engine has moved, and whether that went through the cache.
  void check(uint32_t place, const StreamWork& stream) {
    using enum ShadowMemory::Agent;
    const bool is_cached = stream.cacheable && stream.pattern.base >= kExternalMemory && cache_ && cache_->enabled;
    const ShadowMemory::Agent agent = !is_cached ? npu : stream.allocates ? npu_allocating : npu_cached;
    ShadowMemory& shadow = *observer().diagnostics.shadow();
    ShadowMemory::Problems problems{};
    const Address to_canonical = wiring_.platform.canonical({stream.pattern.base}).address - stream.pattern.base;
    stream.pattern.for_each_run([&](Run run) {
      run.address += to_canonical;
      stream.writes ? shadow.write(agent, run, problems) : shadow.read(agent, run, problems);
    });
    observer().diagnostics.add(place, fmt::format("STRENG{}'s {}", stream.engine, stream.writes ? "write" : "read"),
                               problems);
  }

  void epoch_done(uint32_t place, uint64_t products, const Cost& cost) override {
    Cost blamed = cost;
    interconnect_.blame_and_count(blamed, std::array{Cause::weight_fetch, Cause::input, Cause::output});
    observer().command_done({.kind = "epoch", .offset = place, .macs = products, .runs_alone = true}, blamed);
  }

  NpuWiring wiring_;
  std::unique_ptr<Inspector> host_memory_;
  bool is_in_job_ = false;
  Cycle started_at_ = 0;
  uint32_t epochs_of_driver_ = 0;
  BlockingInitiator driver_{"driver"};
  std::unique_ptr<Cache> cache_;
  std::optional<CacheRegisters> cache_registers_;
  DataCaches* data_caches_ = nullptr;
  std::vector<std::unique_ptr<sc_core::sc_module>> modules_;
  Interconnect interconnect_{wiring_};
  Npu npu_;
  BesideCpu beside_cpu_{wiring_, npu_};
  Process cache_timer_;
};

}  // namespace

std::unique_ptr<NpuBlock> make_block(const NpuWiring& wiring) {
  return std::make_unique<NeuralArtBlock>("neural_art", wiring);
}

Outline outline_accesses(std::span<const Access> accesses) {
  Outline outline;
  for (EpochOutline& epoch : outline_epochs(accesses))
    outline.epochs.push_back({epoch.label, epoch.place, std::move(epoch.kind)});
  if (outline.epochs.empty()) outline.epochs.push_back({.kind = "control"});
  return outline;
}

}  // namespace npuemu::neural_art
