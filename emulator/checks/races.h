// Finds what a CPU does to the memory of a job that is still running.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dma/burst.h"

namespace npuemu {

/// Nothing orders an access between a job's start and its interrupt against the job's own, so any byte that both use
/// and one writes is a race, whichever came first in this run. Bytes are known by the host's address, so aliases meet.
class Races {
 public:
  struct NpuAccess {
    uint32_t offset;  ///< Of the command.
    std::string_view kind;
    bool writes;
    Run bounds;  ///< In the NPU's addresses, as the runs are.
    const uint8_t* lowest_byte;
    int64_t runs;
    std::function<Run(int64_t)> run;
  };

  std::function<void(uint32_t offset, const std::string& message)> report;
  /// Puts the CPU's side into words. `verb` is "read" or "wrote".
  std::function<std::string(uint32_t pc, std::string_view verb, uint32_t address)> describe;

  /// For an NPU that can tell beforehand which bytes its job uses. The CPU's accesses to others need not be told of.
  void expect(ByteView bytes);
  /// The part of `within` around the byte whose words are not expected. Empty if the byte's own is.
  ByteView unexpected_around(const uint8_t* byte, ByteView within) const;
  /// Called when more bytes are expected.
  std::function<void()> on_expecting;

  void cpu_accessed(const uint8_t* bytes, unsigned size, uint32_t address, bool writes, uint32_t pc);
  void npu_accesses(NpuAccess access);
  /// The CPU may know that the NPU's accesses so far are over. If the job goes on, the CPU's still count.
  void settle(bool job_goes_on);

 private:
  static constexpr uintptr_t kLineBytes = 64;
  struct Line {
    uint64_t bytes = 0;  ///< A bit for each.
    uint32_t address = 0;
    uint32_t pc = 0;  ///< Of the first access.
  };
  using Lines = std::map<uintptr_t, Line>;

  bool report_clash(const NpuAccess& access, const Lines& lines, std::string_view verb) const;

  Lines read_;
  Lines written_;
  std::vector<NpuAccess> of_npu_;
  std::map<uintptr_t, uintptr_t> expected_;  ///< From start to end. None meets another.
};

}  // namespace npuemu
