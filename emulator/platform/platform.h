// The description of a whole chip, as presets and users' files give it. It is plain data: chip/ builds from it.
#pragma once

#include <any>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cache/cache_settings.h"
#include "dma/burst.h"
#include "memory/bank_settings.h"
#include "memory/master_settings.h"
#include "memory/port_settings.h"

namespace npuemu {

class NpuFamily;

/// Where a network's parts live, under Vela's names.
enum class MemoryMode : uint8_t { shared_sram, dedicated_sram, sram_only };
inline constexpr std::array<std::string_view, 3> kMemoryModeNames{"Shared_Sram", "Dedicated_Sram", "Sram_Only"};

inline std::string_view name_of(MemoryMode mode) { return kMemoryModeNames[static_cast<size_t>(mode)]; }
inline std::string_view name_of(Port port) { return kPortNames[static_cast<size_t>(port)]; }
/// Letter case is ignored, and so is a size such as the "_384KB" of Vela's own modes.
std::optional<MemoryMode> find_memory_mode(std::string_view name);

/// The parts of a network that `--place` moves.
enum class PlacedPart : uint8_t { constants, arena, cache };
inline constexpr std::array<std::string_view, 3> kPlacedPartNames{"constants", "arena", "cache"};

/// What the rest of npuemu needs to know of an NPU, whatever its family.
struct NpuDescription {
  std::string name;
  int macs_per_cycle = 1;
  int beat_bytes = 8;
  int address_bits = 32;
  uint32_t register_base = 0;  ///< What Chip::read_register takes for its first register.
  uint32_t register_bytes = 0x1000;
  EnumArray<Port, std::string_view, kPortNames.size()> counter_prefixes{kPortNames};  ///< What it calls its ports.
  /// Whether an address decides which memory is reached. If not, the driver says which port each buffer is behind.
  bool routes_by_address = false;
  bool can_write_external = true;
};

/// One named memory. docs/platforms.md explains each member under its key.
struct MemoryDescription {
  std::string name;
  Address base_address = 0;
  uint64_t size_bytes = 0;
  Address alias_mask = 0;
  Address npu_address = 0;
  std::string kind = "ram";
  std::string rights = "rwx";
  std::string reached_by = "all";
  std::string port = "sram";
  BankSettings timing;
  /// As a file may give the same in the NPU's cycles. They become `timing` once the clock is settled.
  struct InCycles {
    int bytes_per_kilocycle = 0;
    int latency_cycles = 0;
    int seek_cycles = 0;
  } in_cycles;

  bool holds(Address address) const { return address - base_address < size_bytes; }
  bool is_writable() const { return rights.find('w') != std::string::npos; }
  bool is_external() const { return port == "ext"; }
};

/// The addresses of a buffer, or of a piece of one, and the memory that they are timed as.
struct MemoryWindow {
  Address base_address = 0;
  uint64_t size_bytes = 0;
  std::string memory;
};

/// One device on the CPU's bus.
struct PeripheralDescription {
  std::string name;
  std::string type = "none";
  Address base_address = 0;
  uint64_t size_bytes = 0;  ///< 0 for its type's.
  std::string interrupts;   ///< As the user wrote them, like the next.
  std::string options;      ///< Each NAME=VALUE, with spaces between them.

  /// Stands for the CPU's non-maskable interrupt.
  static constexpr unsigned kNmiLine = 240;

  /// Fails unless they are numbers of interrupt lines, or "nmi".
  std::vector<unsigned> interrupt_lines() const;
};

struct CpuDescription {
  std::string model = "none";
  uint64_t clock_hz = 0;  ///< 0 for the NPU's.
  Address vector_table = 0;
  Address nonsecure_vector_table = 0;
  int mpu_regions = 16;
  int nonsecure_mpu_regions = 16;
  int sau_regions = 8;
  int pacbti = 0;
  int instruction_cache_bytes = 32 << 10;
  int data_cache_bytes = 32 << 10;
  Address device_alias_mask = 0;

  // What the software around a network costs.
  std::string kernels = "tflite-micro";
  uint64_t invoke_cycles = 0;
  uint64_t job_cycles = 0;
  uint64_t job_ns = 0;
  uint64_t input_bytes_per_second = 0;
  uint64_t output_bytes_per_second = 0;

  // What ST's runtime costs. In the CPU's cycles.
  uint64_t register_access_cycles = 0;
  uint64_t driver_access_cycles = 0;
  uint64_t callback_cycles = 0;
  uint64_t hybrid_call_cycles = 0;
  uint64_t cache_line_cycles = 0;
  uint64_t hybrid_cycles_per_kilobyte = 0;
};

/// Everything that a run is set up with besides the network. Each figure has a key, such as "ext.max_reads".
struct Platform {
  std::string name;
  std::string description;
  std::string accuracy = "this platform has not been compared with measurements";
  std::string_view preset;  ///< The one that it is, or is based on; empty for neither. Likewise the next.
  std::string_view board;
  std::vector<std::string> npus;  ///< Starts of the names of the NPUs that it is built with; empty for any.
  std::string default_npu;        ///< For when no network says which it is.
  std::map<std::string, std::string, std::less<>> origins;  ///< By key, for those that were set.
  std::set<std::string, std::less<>> users_keys;            ///< Those that were set on top of the preset.

  const NpuFamily* family = nullptr;
  NpuDescription npu;
  std::any npu_settings;  ///< The family's own.
  uint64_t clock_hz = 500'000'000;
  bool timed = true;

  std::vector<MemoryDescription> memories;
  std::string ext_memory = "ext";  ///< The one that memory modes put behind that port.
  /// Names of memories with + between them; empty to go by the memory mode.
  EnumArray<PlacedPart, std::string, kPlacedPartNames.size()> places{};
  std::vector<MemoryWindow> windows;  ///< The placement of a network adds them.
  EnumArray<Port, PortSettings, kPortNames.size()> ports{};
  CacheSettings cache;                    ///< Before external memory.
  std::optional<MemoryMode> memory_mode;  ///< None if networks are compiled for fixed addresses.
  bool memory_mode_is_fixed = false;      ///< The user chose it, so what the file shows is ignored.

  std::vector<MasterSettings> masters;  ///< Those other than the NPU.
  InterconnectSettings interconnect;

  CpuDescription cpu;
  std::vector<PeripheralDescription> peripherals{{.name = "npu", .type = "npu"}};

  uint64_t cpu_clock_hz() const { return cpu.clock_hz != 0 ? cpu.clock_hz : clock_hz; }
  /// Whether it says enough for firmware to boot: where the NPU or any other device lies.
  bool has_board() const { return peripherals.size() > 1 || peripherals.front().base_address != 0; }
  bool is_built_with(std::string_view npu_name) const;
  /// Null if there is none.
  const MemoryDescription* find_memory(std::string_view memory_name) const;
  /// The one that keys of this group set, which for `ext` is the memory behind that port. There must be such a group.
  MemoryDescription& memory_of_keys(std::string_view group);
  /// Where buffers go that the driver puts behind this port.
  const MemoryDescription& memory_behind(Port port) const {
    return *find_memory(port == Port::ext ? std::string_view(ext_memory) : name_of(port));
  }

  /// The other address at which the NPU finds the same byte, or this one if there is none.
  Address alias_of(Address address) const;
  /// The run at the higher of its addresses, so that checks see both as one.
  Run canonical(Run run) const { return {std::max(run.address, alias_of(run.address)), run.bytes}; }

  struct Part {
    Run run;
    bool is_writable;
  };
  /// The parts of the run that the NPU has memory for, in order. Like memories that touch make one part.
  std::vector<Part> parts_in_memory(Run run) const;
};

}  // namespace npuemu
