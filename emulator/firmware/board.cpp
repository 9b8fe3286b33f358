#include "emulator/firmware/board.h"

namespace npuemu::firmware {
namespace {

namespace reg = ethos_u::reg;

constexpr uint32_t kPageBytes = 0x1000, kAdapterBytes = 0x200;
constexpr uint32_t kFpgaIo = 0x2000, kFirstUart = 0x3000;
constexpr uint32_t kHdlcdVersion = 0x1cdc0000;

struct UartLines {
  unsigned receive, send, either;
};
constexpr std::array<UartLines, kUarts> kUartLines{
    {{33, 34, 43}, {35, 36, 44}, {37, 38, 45}, {39, 40, 46}, {41, 42, 47}, {125, 126, 127}}};

/// A timing adapter's register, and how many bits it has.
struct Knob {
  int PortSettings::*setting;
  int bits;
};
constexpr std::array<Knob, 8> kKnobs{{{&PortSettings::max_reads, 6},
                                      {&PortSettings::max_writes, 6},
                                      {nullptr, 6},
                                      {&PortSettings::read_latency_cycles, 12},
                                      {&PortSettings::write_latency_cycles, 12},
                                      {&PortSettings::pulse_on_cycles, 16},
                                      {&PortSettings::pulse_off_cycles, 16},
                                      {&PortSettings::bandwidth_cap, 16}}};

}  // namespace

Board::Board(const BoardLayout& layout, Platform platform, bool checks_memory, JobLog* log)
    : memories(layout),
      processor(*this, layout.processor),
      diagnostics(checks_memory),
      machine(platform.machine, log ? &log->recorder : nullptr),
      layout_(layout),
      platform_(std::move(platform)),
      log_(log),
      checks_(*platform_.machine.npu, diagnostics) {
  memories.show_to_npu(machine.memory());
  machine.add_inspector(checks_);
  diagnostics.locate = [this](uint32_t offset) -> std::optional<Diagnostics::Place> {
    const std::optional<size_t> layer = log_ && is_npu_running_ ? log_->recorder.layer_at(offset) : std::nullopt;
    return layer ? std::optional(Diagnostics::Place{*layer, log_->description.layers[*layer].name}) : std::nullopt;
  };
  if (!checks_memory) return;
  processor.control.on_cache_maintenance = [this](uint32_t address, uint64_t bytes, bool cleans, bool invalidates) {
    diagnostics.shadow()->maintain(ShadowMemory::Owner::cpu, {address, static_cast<int64_t>(bytes)}, cleans,
                                   invalidates);
  };
}

CpuWork Board::work_so_far() const {
  return {0, processor.now(), processor.core.cycles(), processor.core.instructions()};
}

cpu::Window Board::window(uint32_t address) {
  const Memories::Bank bank = memories.bank_at(address);
  const bool is_direct = bank.is_tightly_coupled || !diagnostics.shadow();
  return {bank.base, bank.bytes, is_direct, true, is_direct};
}

uint8_t* Board::watched_bytes(uint32_t address, unsigned size, bool writes) {
  const Memories::Bank bank = memories.bank_at(address);
  if (!fits_within(address - bank.base, size, bank.bytes.size())) return nullptr;
  if (ShadowMemory* shadow = diagnostics.shadow()) {
    const cpu::CachePolicy policy = processor.cache_policy_at(address);
    const auto agent = policy == cpu::CachePolicy::none ? ShadowMemory::Agent::runtime : ShadowMemory::Agent::cpu;
    const Run run{address, size};
    ShadowMemory::Problems problems{};
    writes ? shadow->write(agent, run, problems) : shadow->read(agent, run, problems);
    if (writes && policy == cpu::CachePolicy::write_through)
      shadow->maintain(ShadowMemory::Owner::cpu, run, true, false);
    if (std::ranges::any_of(problems, &ShadowMemory::Tally::bytes)) {
      // One finding for a loop, not one for each byte that it reads.
      const auto page = [](Address at) { return fmt::format("{:#x} or within 64 KiB after", at & ~Address{0xffff}); };
      diagnostics.add(0, fmt::format("the code at pc {:#010x}", processor.core.pc()), problems, page);
    }
  }
  return &bank.bytes[address - bank.base];
}

std::optional<uint32_t> Board::read(uint32_t address, unsigned size) {
  const uint8_t* bytes = watched_bytes(address, size, false);
  if (!bytes) return access_device(address, size, std::nullopt);
  uint32_t value = 0;
  std::memcpy(&value, bytes, size);
  return value;
}

bool Board::write(uint32_t address, unsigned size, uint32_t value) {
  uint8_t* bytes = watched_bytes(address, size, true);
  if (!bytes) return access_device(address, size, value).has_value();
  processor.core.invalidate({bytes, size});
  std::memcpy(bytes, &value, size);
  return true;
}

std::optional<uint32_t> Board::access_device(uint32_t address, unsigned size, std::optional<uint32_t> value) {
  constexpr uint32_t kCounter100Hz = 0x14, kCycleCounter = 0x18;
  if (address >> 29 != 2 || address % size != 0) return std::nullopt;
  ++device_accesses_;
  address &= ~kSecureAlias;
  if (address - layout_.npu < (platform_.machine.npu->is_u85() ? 2 : 1) * kPageBytes) {
    return size == 4 ? std::optional(access_npu(address - layout_.npu, value)) : std::nullopt;
  }
  if (address - layout_.sram_adapter < kAdapterBytes) return access_adapter(Port::sram, address % kAdapterBytes, value);
  if (address - layout_.ext_adapter < kAdapterBytes) return access_adapter(Port::ext, address % kAdapterBytes, value);
  const uint32_t offset = address - layout_.fpga;
  if (offset - kFirstUart < kUarts * kPageBytes) {
    return access_uart((offset - kFirstUart) / kPageBytes, offset % kPageBytes, value);
  }
  if (offset == kFpgaIo + kCycleCounter) return processor.now();
  if (offset == kFpgaIo + kCounter100Hz) return processor.now() * 100 / platform_.clock_hz();
  if (offset < kFirstUart) return access_stored(address, value);
  if (address - layout_.display < kPageBytes) return address == layout_.display ? kHdlcdVersion : 0;
  if (unknown_pages_.insert(address / kPageBytes).second && warn) {
    warn(fmt::format("pc {:#010x} uses a device at {:#010x} that is not modelled; it reads as zero and ignores writes",
                     processor.core.pc(), address));
  }
  return 0;
}

uint32_t Board::access_stored(uint32_t address, std::optional<uint32_t> value) {
  return stored_[address] = value.value_or(stored_[address]);
}

uint32_t Board::access_adapter(Port port, uint32_t offset, std::optional<uint32_t> value) {
  constexpr uint32_t kVersionRegister = 0x38, kVersion = 0x1117;
  if (offset == kVersionRegister) return kVersion;
  const uint32_t address = (port == Port::sram ? layout_.sram_adapter : layout_.ext_adapter) + offset;
  if (offset / 4 >= kKnobs.size()) return access_stored(address, value);
  const auto [setting, bits] = kKnobs[offset / 4];
  const int wanted = static_cast<int>(value.value_or(0) & ((1U << bits) - 1));
  if (!setting) {
    if (wanted != 0) fail(Status::not_modelled, "a timing adapter's MAXRW is set, which is not modelled");
    return 0;
  }
  PortSettings& settings = port == Port::sram ? platform_.machine.sram : platform_.machine.ext;
  if (value) {
    catch_up();
    settings.*setting = wanted;
    machine.configure_port(port, settings);
  }
  return settings.*setting;
}

uint32_t Board::access_uart(size_t number, uint32_t offset, std::optional<uint32_t> value) {
  if (value) uarts[number].write(offset, *value);
  const uint32_t answer = value ? 0 : uarts[number].read(offset);
  look_at_uart(number);
  if (uarts[number].receive_interrupt() || uarts[number].send_interrupt()) processor.core.request_stop();
  return answer;
}

void Board::look_at_uart(size_t number) {
  const bool has_received = uarts[number].receive_interrupt(), has_sent = uarts[number].send_interrupt();
  processor.set_interrupt(kUartLines[number].receive, has_received);
  processor.set_interrupt(kUartLines[number].send, has_sent);
  processor.set_interrupt(kUartLines[number].either, has_received || has_sent);
}

uint32_t Board::access_npu(uint32_t offset, std::optional<uint32_t> value) {
  synchronise();
  if (!value) return machine.read_register(offset);
  machine.write_register(offset, *value);
  look_at_npu();
  processor.core.request_stop();
  return 0;
}

void Board::look_at_npu() {
  const bool was_running = std::exchange(is_npu_running_, machine.read_register(reg::kStatus) & reg::kStatusRunning);
  processor.set_interrupt(layout_.npu_interrupt, machine.interrupt());
  if (was_running == is_npu_running_) return;
  if (const std::optional<Error> fault = was_running ? machine.fault() : std::nullopt) {
    if (fault->status() != Status::guest_fault) throw fault->at("the NPU");
    has_npu_faulted_ = true;
    if (diagnostics.findings().size() < Diagnostics::kMaxFindings) diagnostics.add_fault(fault->at("the NPU"));
  }
  if (!log_) return;
  if (was_running) return log_->job_ended(machine.now());
  const Address base = machine.read_register(reg::kQueueBase) | Address{machine.read_register(reg::kQueueBase + 4)}
                                                                    << 32;
  const ByteView queue = machine.memory().from(base);
  log_->job_starts(queue.first(std::min<size_t>(queue.size(), machine.read_register(reg::kQueueSize))), work_so_far());
}

void Board::synchronise() {
  machine.pass(processor.now() - std::min(processor.now(), machine.now()));
  look_at_npu();
}

void Board::catch_up() {
  if (is_npu_running_) synchronise();
}

void Board::poll_terminals() {
  for (size_t number = 0; number < kUarts; ++number) {
    if (!uarts[number].is_listening()) continue;
    uarts[number].poll();
    look_at_uart(number);
  }
}

void Board::sleep_until(Cycle cycle) {
  if (!is_npu_running_) return processor.sleep_until(cycle);
  const Cycle cycles = cycle - std::min(cycle, machine.now());
  machine.interrupt() ? machine.pass(cycles) : machine.advance(cycles);
  processor.sleep_until(machine.now());
  look_at_npu();
}

}  // namespace npuemu::firmware
