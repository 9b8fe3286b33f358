#include "emulator/chip/chip.h"

#include "emulator/chip/npu_block.h"
#include "emulator/chip/simulation_context.h"
#include "emulator/platform/npu_family.h"
#include "support/integers.h"

namespace npuemu {

struct Chip::Parts {
  ~Parts() {
    const auto scope = enter();
    block.reset();
  }

  /// A host's context is the current one already.
  std::optional<SimulationContext::Scope> enter() const {
    if (!context) return std::nullopt;
    return std::optional<SimulationContext::Scope>(std::in_place, *context);
  }

  Platform platform;
  std::unique_ptr<SimulationContext> context;
  std::unique_ptr<Clock> clock;
  AddressSpace memory;
  std::map<Address, std::vector<Address>> mapped_parts;
  std::unique_ptr<NpuBlock> block;
};

Chip::Chip(Platform platform, ChipObserver& observer, const ChipHost* host) : parts_(new Parts{std::move(platform)}) {
  Parts& parts = *parts_;
  if (host != nullptr) {
    parts.block = parts.platform.family->build(
        {parts.platform, host->domain, parts.memory, observer, host->on_change, host->links});
    return;
  }
  parts.context = std::make_unique<SimulationContext>();
  const auto scope = parts.enter();
  parts.clock = std::make_unique<Clock>(parts.platform.clock_hz);
  parts.block = parts.platform.family->build(
      {parts.platform, {*parts.clock, *parts.context}, parts.memory, observer, [&parts] { parts.context->pause(); }});
  parts.context->elaborate();
}

Chip::~Chip() = default;

const Platform& Chip::platform() const { return parts_->platform; }

AddressSpace& Chip::memory() { return parts_->memory; }

void Chip::reach_memory_through(DataCaches* caches) { parts_->block->reach_memory_through(caches); }

void Chip::map(Address address, MutableByteView bytes, bool is_writable) {
  const NpuDescription& npu = platform().npu;
  if (!fits_within(address, bytes.size(), Address{1} << npu.address_bits)) {
    fail(Status::bad_input, "{} bytes at {:#x} lie beyond the {}-bit addresses of {}", bytes.size(), address,
         npu.address_bits, npu.name);
  }
  std::vector<Address> mapped;
  try {
    for (const auto& [run, may_write] : platform().parts_in_memory({address, std::ssize(bytes)})) {
      for (const Address place : std::set{run.address, platform().alias_of(run.address)}) {
        memory().map(place, bytes.subspan(run.address - address, run.bytes), is_writable && may_write);
        if (run.bytes != 0) mapped.push_back(place);
      }
    }
  } catch (const Error&) {
    for (const Address place : mapped) memory().unmap(place);
    throw;
  }
  if (!mapped.empty()) parts_->mapped_parts[address] = std::move(mapped);
}

void Chip::unmap(Address address) {
  for (const Address place : parts_->mapped_parts[address]) memory().unmap(place);
  parts_->mapped_parts.erase(address);
}

std::optional<uint32_t> Chip::access_register(uint32_t address, std::optional<uint32_t> value) {
  const auto scope = parts_->enter();
  return parts_->block->access(address, value);
}

uint32_t Chip::read_register(uint32_t address) {
  const std::optional<uint32_t> value = access_register(address, std::nullopt);
  if (!value) fail(Status::guest_fault, "{:#x} is not aligned, or is no register", address);
  return *value;
}

void Chip::write_register(uint32_t address, uint32_t value) {
  if (!access_register(address, value)) fail(Status::guest_fault, "{:#x} is not aligned, or is no register", address);
}

uint32_t Chip::interrupts() const { return parts_->block->interrupts(); }

bool Chip::is_running() const {
  const auto scope = parts_->enter();
  return parts_->block->is_running();
}

std::optional<Error> Chip::fault() const { return parts_->block->fault(); }

std::vector<std::string> Chip::npu_status() const {
  const auto scope = parts_->enter();
  return parts_->block->status();
}

void Chip::reset_npu() {
  const auto scope = parts_->enter();
  parts_->block->reset();
}

std::optional<bool> Chip::is_npu_secure() const {
  const auto scope = parts_->enter();
  return parts_->block->is_secure();
}

void Chip::reset_npu_to_nonsecure() {
  const auto scope = parts_->enter();
  parts_->block->reset_to_nonsecure();
}

void Chip::configure_port(Port port, const PortSettings& settings) {
  parts_->block->configure_port(port, parts_->platform.ports[port] = settings);
}

void Chip::set_clocks(uint64_t cpu_hz, uint64_t npu_hz) {
  parts_->platform.cpu.clock_hz = cpu_hz;
  if (std::exchange(parts_->platform.clock_hz, npu_hz) != npu_hz) parts_->block->follow_clock();
}

CacheTags* Chip::cache_tags() { return parts_->block->cache_tags(); }

std::vector<CacheTags*> Chip::all_cache_tags() { return parts_->block->all_cache_tags(); }

Cycle Chip::now() const {
  const auto scope = parts_->enter();
  return parts_->clock->now();
}

void Chip::advance(std::optional<Cycle> cycles) {
  parts_->context->advance(*parts_->clock, cycles, [this] { return interrupts() != 0; });
}

void Chip::pass(Cycle cycles) {
  parts_->context->advance(*parts_->clock, cycles, [] { return false; });
}

void Chip::idle_until(Cycle time) {
  const Cycle start = now();
  if (time <= start) return;
  parts_->block->hold_until(time);
  pass(time - start);
}

void Chip::begin_inference() {
  SharedState* state = parts_->context->shared_state();
  if (state != nullptr && !is_running()) state->begin_inference(now());
}

uint64_t Chip::reused_timings() const {
  const SharedState* state = parts_->context->shared_state();
  return state != nullptr ? state->reuses : 0;
}

bool Chip::run_until(const std::function<bool()>& done) {
  const bool is_done = parts_->context->run_until([&] { return fault() || done(); });
  if (const std::optional<Error> error = fault()) throw Error(*error);
  return is_done;
}

void Chip::cancel_on(std::stop_token cancellation) { parts_->context->cancellation = std::move(cancellation); }

void Chip::fail_if_cancelled() const { parts_->context->fail_if_cancelled(); }

}  // namespace npuemu
