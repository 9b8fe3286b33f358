#include "emulator/platform/stm32n6.h"

#include <string>
#include <vector>

#include "cache/cache_registers.h"
#include "emulator/neural_art/npu.h"
#include "emulator/platform/context.h"
#include "isa/neural_art/registers.h"
#include "memory/banks.h"

namespace npuemu {
namespace {

constexpr uint32_t kCacheRegisterBytes = 0x400;

/// Each bus interface reaches the on-chip banks directly, and the external ones through the cache.
class Chip : public sc_core::sc_module {
 public:
  Chip(const sc_core::sc_module_name& name, const Domain& domain, const Stm32n6Settings& settings,
       const AddressSpace& memory, neural_art::Observer* observer)
      : sc_module(name),
        npu("npu", domain, {settings.timing, settings.timed}, memory, observer),
        clock_(domain.clock),
        cache_timer_("cache_command", domain),
        cpu_timer_("cpu", domain) {
    driver_.bind(npu.target);
    if (settings.cache.size_bytes != 0) {
      cache_.emplace("cacheaxi", settings.cache, neural_art::kBeatBytes).initiator.bind(external_.target);
      cache_registers_.emplace(*cache_);
    }
    BlockingTarget& way_out = cache_ ? static_cast<BlockingTarget&>(*cache_) : external_;
    for (size_t n = 0; n < settings.banks.size(); ++n) {
      const BankSettings& bank = settings.banks[n];
      banks_.push_back(std::make_unique<Bank>(std::string(Stm32n6Settings::kBankNames[n]).c_str(), bank));
      if (n >= Stm32n6Settings::kFirstExternal) {
        bus_.attach(bank.base_address, bank.size_bytes, way_out);
        external_.attach(bank.base_address, bank.size_bytes, *banks_.back());
      } else {
        bus_.attach(bank.base_address, bank.size_bytes, *banks_.back());
        bus_.attach(bank.base_address - Stm32n6::kSecureOffset, bank.size_bytes, *banks_.back());
      }
    }
    for (int n = 0; n < neural_art::EpochTimer::kBusInterfaces; ++n) {
      for (const Port port : {Port::sram, Port::ext}) npu.bus_interface(n).socket(port, 0).bind(ports_[n].target);
      ports_[n].initiator.bind(bus_.target);
    }
  }

  uint32_t access_register(tlm::tlm_command command, uint32_t address, uint32_t value) {
    const uint32_t secure = address | Stm32n6::kSecureOffset;
    if (secure - Stm32n6::kCacheBase < kCacheRegisterBytes) {
      return access_cache(command, secure - Stm32n6::kCacheBase, value);
    }
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(secure - neural_art::kSecureBase);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    sc_core::sc_time delay;
    driver_->b_transport(payload, delay);
    if (payload.is_response_error()) fail(Status::guest_fault, "there is no register at {:#x}", address);
    return value;
  }

  Cycle now() const { return clock_.cycles(sc_core::sc_time_stamp()); }

  void hold_until(Cycle time) {
    npu.hold_until(time);
    cpu_timer_.start(pause_at(cpu_timer_, time));
  }

  const Clock& clock() const { return clock_; }
  std::optional<Cache>& cache() { return cache_; }

  neural_art::Npu npu;

 private:
  uint32_t access_cache(tlm::tlm_command command, uint32_t offset, uint32_t value) {
    if (!cache_registers_) return 0;
    if (command == tlm::TLM_READ_COMMAND) return cache_registers_->read(offset, now());
    cache_registers_->write(offset, value, now());
    if (cache_registers_->busy_until() > now())
      cache_timer_.start(pause_at(cache_timer_, cache_registers_->busy_until()));
    return value;
  }

  static Task pause_at(Process& timer, Cycle time) {
    co_await timer.until(time);
    SimulationContext::pause();
  }

  Clock clock_;
  BlockingInitiator driver_{"driver"};
  std::array<SharedPort, 2> ports_{SharedPort("port0"), SharedPort("port1")};
  Router bus_{"bus"};
  Router external_{"external"};
  std::optional<Cache> cache_;
  std::optional<CacheRegisters> cache_registers_;
  std::vector<std::unique_ptr<Bank>> banks_;
  Process cache_timer_;
  Process cpu_timer_;
};

}  // namespace

struct Stm32n6::Parts {
  ~Parts() {
    const SimulationContext::Scope scope(context);
    chip.reset();
  }

  Stm32n6Settings settings;
  SimulationContext context;
  AddressSpace memory;
  std::unique_ptr<Chip> chip;
};

Stm32n6::Stm32n6(const Stm32n6Settings& settings, neural_art::Observer* observer) : parts_(std::make_unique<Parts>()) {
  const SimulationContext::Scope scope(parts_->context);
  parts_->settings = settings;
  const Domain domain{Clock(settings.npu_clock_hz), parts_->context};
  parts_->chip = std::make_unique<Chip>("stm32n6", domain, settings, parts_->memory, observer);
  parts_->chip->npu.on_done = SimulationContext::pause;
  parts_->context.elaborate();
}

Stm32n6::~Stm32n6() = default;

const Stm32n6Settings& Stm32n6::settings() const { return parts_->settings; }

AddressSpace& Stm32n6::memory() { return parts_->memory; }

void Stm32n6::map(Address address, MutableByteView bytes, bool is_writable) {
  memory().map(address, bytes, is_writable);
  try {
    if (address < neural_art::kExternalMemory) memory().map(address ^ kSecureOffset, bytes, is_writable);
  } catch (const Error&) {
    memory().unmap(address);
    throw;
  }
}

void Stm32n6::unmap(Address address) {
  memory().unmap(address);
  if (address < neural_art::kExternalMemory) memory().unmap(address ^ kSecureOffset);
}

void Stm32n6::add_inspector(neural_art::Inspector& inspector) { parts_->chip->npu.add_inspector(inspector); }

void Stm32n6::watch_bursts(const std::function<void(const BurstEvent&)>& watcher) {
  for (int n = 0; n < neural_art::EpochTimer::kBusInterfaces; ++n)
    parts_->chip->npu.bus_interface(n).on_burst = watcher;
}

void Stm32n6::watch_cache(CacheWatcher watcher) {
  if (std::optional<Cache>& cache = parts_->chip->cache()) cache->on_maintenance = std::move(watcher);
}

bool Stm32n6::is_cache_enabled() const {
  const std::optional<Cache>& cache = parts_->chip->cache();
  return cache && cache->enabled;
}

void Stm32n6::cancel_on(std::stop_token cancellation) { parts_->context.cancellation = std::move(cancellation); }

void Stm32n6::fail_if_cancelled() const { parts_->context.fail_if_cancelled(); }

bool Stm32n6::has_register(uint32_t address) {
  const uint32_t secure = address | kSecureOffset;
  return secure - kCacheBase < kCacheRegisterBytes ||
         secure - neural_art::kSecureBase < neural_art::kPages * neural_art::kPageBytes;
}

uint32_t Stm32n6::read_register(uint32_t address) {
  const SimulationContext::Scope scope(parts_->context);
  return parts_->chip->access_register(tlm::TLM_READ_COMMAND, address, 0);
}

void Stm32n6::write_register(uint32_t address, uint32_t value) {
  const SimulationContext::Scope scope(parts_->context);
  parts_->chip->access_register(tlm::TLM_WRITE_COMMAND, address, value);
}

bool Stm32n6::interrupt(int line) const { return parts_->chip->npu.interrupt(line); }

uint32_t Stm32n6::interrupts() const {
  uint32_t lines = 0;
  for (int line = 0; line < neural_art::ControlUnits::kLines; ++line) lines |= (interrupt(line) ? 1U : 0U) << line;
  return lines;
}

std::optional<Error> Stm32n6::fault() const { return parts_->chip->npu.fault(); }

void Stm32n6::advance(std::optional<Cycle> cycles) {
  parts_->context.advance(parts_->chip->clock(), cycles, [this] { return interrupts() != 0; });
}

void Stm32n6::run_until(uint32_t address, uint32_t mask, uint32_t value) {
  const std::optional<Error>& fault = parts_->chip->npu.fault();
  const bool reached =
      parts_->context.run_until([&] { return fault || ((read_register(address) ^ value) & mask) == 0; });
  if (fault) throw Error(*fault);
  if (reached) return;
  fail(FindingKind::deadlock, "it waits for bits {:#x} at {:#x} to be {:#x}, but they stay {:#x}", mask, address,
       value & mask, read_register(address) & mask);
}

void Stm32n6::run_until_idle() {
  const std::optional<Error>& fault = parts_->chip->npu.fault();
  parts_->context.run_until([&] { return fault.has_value(); });
  if (fault) throw Error(*fault);
}

void Stm32n6::idle_until(Cycle time) {
  if (time <= now()) return;
  {
    const SimulationContext::Scope scope(parts_->context);
    parts_->chip->hold_until(time);
  }
  parts_->context.run_until([&] { return now() >= time; });
}

void Stm32n6::reset_npu() {
  const SimulationContext::Scope scope(parts_->context);
  parts_->chip->npu.reset();
}

Cycle Stm32n6::now() const {
  const SimulationContext::Scope scope(parts_->context);
  return parts_->chip->now();
}

}  // namespace npuemu
