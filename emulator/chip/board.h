// The CPU's side of a chip: the processor, and the bus that joins it to the memories, the peripherals and the NPU.
#pragma once

#include <chrono>
#include <set>

#include "emulator/chip/board_devices.h"
#include "emulator/chip/chip.h"
#include "emulator/cpu/system/processor.h"

namespace npuemu {

namespace stm32n6 {
class Caches;
}

/// The processor runs ahead, and the NPU and the devices catch up with it. Cycles are the CPU's unless they are a
/// Cycle.
class Board final : private cpu::Bus, private PeripheralHost {
 public:
  /// What the CPU does to the world during a few steps, which shows whether it only waits.
  struct Watch {
    std::map<const uint8_t*, uint8_t> overwritten;  ///< With what they held at first.
    uint64_t device_accesses = 0;                   ///< But for reads of what only an event or input changes.
    bool awaits_input = false;
    std::set<const BoardDevices::Device*> polled;

    uint64_t changes() const;
  };

  /// Both must outlive it, and the chip's platform must have a CPU.
  Board(Chip& chip, Diagnostics& diagnostics);
  ~Board() override;

  /// Starts the processor from `boot_vector_table`, or at `entry` if that is empty.
  void start(uint32_t entry);
  /// Brings the NPU and the devices up to the processor's time, and passes their interrupts on. Resets the system if
  /// that has been asked for, and returns whether it has.
  bool catch_up();
  /// When SysTick or a device next does something that could be waited for.
  std::optional<uint64_t> next_event() const;
  /// Lets time pass for a sleeping processor, until that cycle of its own or the NPU's interrupt.
  void sleep_until(uint64_t cycle);

  /// From the first call until `end_watch`, the CPU's stores are slow.
  const Watch& watch();
  void end_watch() { watch_.reset(); }

  bool is_npu_running() const { return is_npu_running_; }
  /// Whether all the CPU's accesses are held against those of a running job. A Neural-ART says which need be.
  bool may_race_anywhere() const { return is_npu_running_ && !chip_.platform().npu.routes_by_address; }
  bool has_npu_faulted() const { return has_npu_faulted_; }
  /// The line on which the NPU has an interrupt, if the CPU has not used its registers since it stopped.
  std::optional<unsigned> unseen_npu_interrupt() const;
  /// The name of a device that drives the line.
  std::string source_of(unsigned line) const;
  const BoardDevices& all_devices() const { return devices_; }
  /// The NPU's jobs, and the CPU's writes to devices but for a handler's to the one that it serves.
  uint64_t deeds() const { return deeds_; }
  /// Of the devices that can interrupt, the last that such a write went to. It may be null.
  const BoardDevices::Device* last_set_up() const { return last_set_up_; }
  /// Since power-on, whatever the clocks have been.
  std::chrono::nanoseconds time() const;
  uint64_t cpu_clock_hz() const override { return chip_.platform().cpu_clock_hz(); }
  uint32_t& boot_vector_table() override { return boot_vector_table_; }
  /// What the CPU has done since this was last asked. Its span starts where the NPU's last job ended.
  CpuWork take_cpu_work();

  /// For whoever is about to use memory past the caches: it then has the latest value of each byte that is not lost.
  void settle_caches();

  /// For what stands in for a boot ROM, or lies outside the chip.
  PeripheralHost& host() { return *this; }
  BusGuard::Passage passage(const BusAccess& access) const;
  /// Nothing if every guard lets it pass.
  std::optional<BusGuard::Refusal> refusal_of(const BusAccess& access);

  std::function<void(const std::string&)> warn;
  std::function<void()> on_start;  ///< Before the CPU's, at power-on and after each reset.
  std::function<void()> on_job_start;
  std::function<void()> on_job_end;
  std::function<void(const Error&)> on_npu_fault;
  std::deque<Terminal> terminals;    ///< One for each serial port, in the order of their names.
  bool is_debuggers_access = false;  ///< Then a refusal is no mistake of the firmware's.
  // These two are set before the start.
  bool obeys_guards = true;
  std::optional<uint32_t> first_pc;  ///< In place of the reset handler, at power-on only.
  Races races;
  BoardMemories memories;
  cpu::Processor processor;

 private:
  class NpuRegisters;
  /// Addresses of memory that every guard lets a requester read and write.
  struct OpenSpan {
    Requester who;
    uint32_t first = 1, last = 0;
  };

  void reset(ResetCause cause);
  void maintain_cache(const cpu::CacheMaintenance& operation);

  uint64_t cpu_cycles() const override { return processor.now(); }
  Terminal& terminal(const std::string& name) override;
  MutableByteView memory_named(std::string_view name) override { return memories.named(name); }
  std::span<Peripheral* const> devices() const override { return devices_.models(); }
  void devices_changed() override { have_devices_changed_ = true; }
  void request_reset(ResetCause cause) override;
  ResetCause last_reset() const override { return last_reset_; }
  uint32_t& retained(const std::string& name) override { return retained_[name]; }
  void warn_once(const std::string& text) override;
  void add_finding(FindingKind kind, const std::string& text) override {
    if (!is_debuggers_access) diagnostics_.add(0, kind, text);
  }

  // In board_bus.cpp.
  cpu::Window window(uint32_t address) override;
  std::optional<uint32_t> read(uint32_t address, unsigned size) override;
  bool write(uint32_t address, unsigned size, uint32_t value) override;
  bool read_bus(uint32_t address, MutableByteView bytes, Requester who) override;
  bool write_bus(uint32_t address, ByteView bytes, Requester who) override;
  void guards_changed() override;
  Requester cpu_requester(uint32_t address) const;
  /// Whether the access arrives. It throws a BusError if a guard gives one.
  bool passes_guards(const BusAccess& access);
  bool passes_guards(const BoardMemories::View& view, uint32_t address, size_t size, Requester who, bool writes);
  /// The CPU's accesses come this way in checked runs, during a job or a watch, or if the bytes are stale or barred.
  void note_cpu_access(const BoardMemories::View& view, uint32_t address, unsigned size, bool writes);
  /// Of memory or of a register. They throw a BusError.
  void read_bytes(uint32_t address, MutableByteView bytes, Requester who);
  void write_bytes(uint32_t address, ByteView bytes, Requester who);
  void note_write(BoardDevices::Device& device);
  /// A write if there is a value.
  uint32_t access_device(uint32_t address, size_t size, std::optional<uint32_t> value, Requester who);

  // In board_npu.cpp.
  static std::unique_ptr<Peripheral> make_npu(PeripheralHost& host, const PeripheralSettings& settings);
  PortSettings npu_port(Port port) const override { return chip_.platform().ports[port]; }
  void configure_npu_port(Port port, const PortSettings& settings) override;
  void set_clocks(uint64_t cpu_hz, uint64_t npu_hz) override;
  void reset_npu() override;
  Cycle in_npu_cycles(uint64_t cycles) const;
  void synchronise();
  void look_at_npu();
  void limit_npu();
  /// Adds what the guards have to do with it.
  Error explain_npu_fault(const Error& fault);

  Chip& chip_;
  Diagnostics& diagnostics_;
  BoardDevices devices_;
  std::unique_ptr<stm32n6::Caches> caches_;  ///< Null on other chips, whose caches hold no bytes.
  bool have_devices_changed_ = false;
  uint64_t deeds_ = 0;
  const BoardDevices::Device* last_set_up_ = nullptr;
  std::map<std::string, Terminal*> terminal_names_;
  std::optional<Watch> watch_;
  std::array<OpenSpan, 4> open_spans_;  ///< The latest first.
  std::set<std::string> warnings_;

  uint32_t entry_ = 0;
  uint32_t boot_vector_table_;
  std::optional<ResetCause> wanted_reset_;
  ResetCause last_reset_ = ResetCause::power_on;
  std::map<std::string, uint32_t> retained_;

  /// When the clocks last changed.
  uint64_t cpu_cycles_then_ = 0;
  Cycle npu_cycles_then_ = 0;
  std::chrono::nanoseconds time_then_{};

  bool is_npu_running_ = false;
  bool is_npus_end_unseen_ = false;
  bool has_npu_faulted_ = false;
  std::optional<Requester> npu_limited_as_;  ///< Empty if the guards have changed since.
  bool npu_has_all_memory_ = true;
  std::optional<Address> barred_to_npu_;  ///< The first such address that the job has looked for.
  CpuWork work_taken_;
  PendingWrites pending_writes_;
};

}  // namespace npuemu
