#pragma once

#include <vector>

#include "emulator/firmware/boards.h"
#include "memory/address_space.h"

namespace npuemu::firmware {

/// Set in an address, it gives the Secure alias of a memory or a device.
inline constexpr uint32_t kSecureAlias = 0x10000000;

/// A board's memories, all zeros at first. The host gives them pages as they are used.
class Memories {
 public:
  struct Bank {
    uint32_t base = 0;
    MutableByteView bytes;
    bool is_tightly_coupled = false;
  };

  explicit Memories(const BoardLayout& layout);
  Memories(const Memories&) = delete;
  ~Memories();

  /// It has no bytes if there is none.
  Bank bank_at(uint32_t address) const;
  /// Fails unless one memory holds them all.
  MutableByteView bytes_at(uint64_t address, uint64_t size) const;
  /// The NPU reaches tightly coupled memory only at the addresses of the processor's subordinate port.
  void show_to_npu(AddressSpace& space) const;

 private:
  MutableByteView pages_;
  std::vector<Bank> banks_;
};

}  // namespace npuemu::firmware
