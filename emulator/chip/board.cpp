#include "emulator/chip/board.h"

#include <bit>

#include "emulator/chip/stm32n6_caches/caches.h"

namespace npuemu {
namespace {

uint32_t checked_cache_size(std::string_view key, uint32_t bytes) {
  constexpr uint32_t kSmallest = 4096;
  if (bytes == 0 || (std::has_single_bit(bytes) && bytes >= kSmallest)) return bytes;
  fail(Status::bad_input, "{} is {}, but must be 0 or a power of two from {}", key, bytes, kSmallest);
}

cpu::Configuration configuration_of(const CpuDescription& cpu) {
  return {cpu.model == "cortex-m85",
          static_cast<unsigned>(cpu.mpu_regions),
          checked_cache_size("cpu.instruction_cache_bytes", cpu.instruction_cache_bytes),
          checked_cache_size("cpu.data_cache_bytes", cpu.data_cache_bytes),
          static_cast<unsigned>(cpu.nonsecure_mpu_regions),
          static_cast<unsigned>(cpu.sau_regions),
          static_cast<uint32_t>(cpu.nonsecure_vector_table),
          cpu.pacbti != 0};
}

}  // namespace

Board::Board(Chip& chip, Diagnostics& diagnostics)
    : memories(chip.platform(), chip.memory()),
      processor(*this, configuration_of(chip.platform().cpu)),
      chip_(chip),
      diagnostics_(diagnostics),
      devices_(chip.platform(), memories, *this, make_npu),
      boot_vector_table_(chip.platform().cpu.vector_table) {
  devices_.drive_line = [this](unsigned line, bool level) {
    processor.set_line(
        line == PeripheralDescription::kNmiLine ? unsigned{cpu::kNonMaskable} : cpu::kFirstInterrupt + line, level);
  };
  with_place(chip.platform().name, [&] { devices_.make_all(); });
  processor.idau = [this](uint32_t address) {
    for (const BusGuard* guard : devices_.guards()) {
      if (const std::optional<cpu::Attribution> found = guard->attribution_at(address)) return *found;
    }
    return cpu::Attribution{};
  };
  processor.control.on_reset_request = [this] { request_reset(ResetCause::cpu); };
  races.report = [this](uint32_t offset, const std::string& message) {
    diagnostics_.add(offset, FindingKind::cpu_race, message);
  };
  diagnostics.races = &races;
  chip.memory().pending_writes = &pending_writes_;
  chip.memory().on_miss = [this](Address address) {
    if (!barred_to_npu_ && address != 0 && !memories.npu_view_at(address).bytes.empty()) barred_to_npu_ = address;
  };
  races.on_expecting = [this] { processor.core.memory.forget_data_windows(); };
  processor.control.on_cache_maintenance = [this](const cpu::CacheMaintenance& operation) {
    maintain_cache(operation);
  };
  if (chip.platform().npu.routes_by_address) caches_ = std::make_unique<stm32n6::Caches>(*this, chip.platform());
  chip.reach_memory_through(caches_.get());
}

Board::~Board() {
  chip_.reach_memory_through(nullptr);
  diagnostics_.races = nullptr;
  chip_.memory().pending_writes = nullptr;
  chip_.memory().on_miss = nullptr;
}

void Board::maintain_cache(const cpu::CacheMaintenance& operation) {
  if (caches_) caches_->maintain_cpu_cache(operation);
  ShadowMemory* shadow = diagnostics_.shadow();
  if (shadow == nullptr || (operation.is_by_set && !operation.is_of_whole_cache())) return;
  shadow->maintain(ShadowMemory::Owner::cpu, {operation.operand, operation.is_by_set ? int64_t{1} << 32 : 1},
                   operation.cleans, operation.invalidates);
}

void Board::settle_caches() {
  if (caches_) caches_->settle();
}

void Board::start(uint32_t entry) {
  entry_ = entry;
  if (on_start) on_start();
  processor.start(boot_vector_table_, entry);
  if (const auto pc = std::exchange(first_pc, std::nullopt)) processor.core.set_pc(*pc | 1);
}

void Board::request_reset(ResetCause cause) {
  wanted_reset_ = wanted_reset_.value_or(cause);
  processor.core.request_stop();
}

void Board::reset(ResetCause cause) {
  // Firmware that only ever reboots would otherwise look healthy.
  if (const auto& fault = processor.open_fault()) warn_once("the system is reset after a fault: " + fault->text);
  if (cause >= ResetCause::watchdog) warn_once("a watchdog resets the system");
  reset_npu();
  last_reset_ = cause;
  processor.clear();
  devices_.make_all();
  last_set_up_ = nullptr;
  settle_caches();
  guards_changed();
  start(entry_);
}

bool Board::catch_up() {
  if (is_npu_running_) synchronise();
  devices_.attend(processor.now());
  if (std::exchange(have_devices_changed_, false)) devices_.update_all();
  const std::optional<ResetCause> cause = std::exchange(wanted_reset_, std::nullopt);
  if (cause) reset(*cause);
  return cause.has_value();
}

std::optional<uint64_t> Board::next_event() const {
  const uint64_t first = std::min(processor.control.next_tick().value_or(BoardDevices::kNever), devices_.next_event());
  return first == BoardDevices::kNever ? std::nullopt : std::optional(first);
}

std::string Board::source_of(unsigned line) const {
  const BoardDevices::Device* source = devices_.source_of(line);
  return source ? source->settings.name : "no device";
}

const Board::Watch& Board::watch() {
  if (watch_) return *watch_;
  processor.core.memory.forget_data_windows();
  return watch_.emplace(Watch{});
}

uint64_t Board::Watch::changes() const {
  return device_accesses +
         std::ranges::count_if(overwritten, [](const auto& byte) { return *byte.first != byte.second; });
}

Terminal& Board::terminal(const std::string& name) {
  Terminal*& known = terminal_names_[name];
  if (!known) known = &terminals.emplace_back();
  return *known;
}

void Board::warn_once(const std::string& text) {
  constexpr size_t kMaxWarnings = 100;
  if (!warn || is_debuggers_access || warnings_.size() == kMaxWarnings || !warnings_.insert(text).second) return;
  warn(fmt::format("pc {:#010x}: {}", processor.core.pc(), text));
}

}  // namespace npuemu
