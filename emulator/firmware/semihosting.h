#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "emulator/cpu/core.h"

namespace npuemu::firmware {

struct HostAccess {
  bool is_enabled = true;
  std::filesystem::path directory;  ///< All that the guest can reach; empty for nothing.
  std::string command_line;
  std::array<uint32_t, 4> heap_and_stack{};     ///< Base and limit of each; 0 leaves it to the linker.
  std::function<void(std::string_view)> print;  ///< Its standard output and its standard error alike.
  std::function<void(const std::string&)> warn;
};

/// Serves the calls of Arm's semihosting interface.
class Semihosting {
 public:
  /// Firmware may change the CPU's clock, so the time does not follow from the other two.
  struct Now {
    uint64_t cycles;
    uint64_t clock_hz;
    std::chrono::nanoseconds time;
  };

  Semihosting(HostAccess access, cpu::Core& core);

  /// Whether the call wants standard input that has not come within a moment.
  bool would_block();
  /// The call that r0 and r1 describe. Returns the status if it is an exit.
  std::optional<int> serve(const Now& now);

 private:
  struct Handle {
    std::shared_ptr<std::FILE> file;  ///< Null for the console.
  };

  uint32_t call(uint32_t operation, const Now& now);
  uint32_t argument(unsigned index) { return core_.memory.read<uint32_t>(core_.r[1] + 4 * index); }
  std::string read_text(uint32_t address, uint32_t size);
  void write_bytes(uint32_t address, std::string_view bytes);
  /// Nothing if it leads outside the directory.
  std::optional<std::filesystem::path> path_at(unsigned name_argument, unsigned size_argument,
                                               bool follows_link = false);
  uint32_t open();
  Handle open_file(uint32_t mode);
  uint32_t use_handle(uint32_t operation);
  uint32_t read(const Handle& handle);
  uint32_t write(const Handle& handle);
  uint32_t result_of(int64_t returned);
  uint32_t refuse(int number);

  HostAccess access_;
  cpu::Core& core_;
  std::map<uint32_t, Handle> handles_;
  int error_number_ = 0;
  bool has_warned_ = false;
};

}  // namespace npuemu::firmware
