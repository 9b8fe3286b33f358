#pragma once

#include "emulator/formats/relocatable/binary.h"

namespace npuemu::relocatable {

/// Callback n is served when the program counter reaches kCallbackBase + 4n, and a call of the guest returns to
/// kReturnAddress. No memory can lie there.
inline constexpr uint32_t kCallbackBase = 0x1fff'0000, kReturnAddress = kCallbackBase + 0x100;

/// A binary as it has been installed in a program's buffers.
struct GuestCode {
  Binary binary;
  bool is_copied = false;
  uint32_t image = 0;  ///< Addresses.
  uint32_t ram = 0;
  uint32_t instance = 0;
  Range stack;
  std::vector<Range> filled;  ///< The pools that start with weights in them.
  bool weights_match = true;  ///< Their CRC is the binary's.

  /// Whether a buffer at these addresses holds the code's variables or its stack, and so no tensors.
  bool is_private(uint64_t address, uint64_t size) const {
    return ram - address < size || stack.start - address < size;
  }
  uint32_t address_of(Entry entry) const { return image + binary.entries[static_cast<size_t>(entry)]; }
  bool has(Entry entry) const { return address_of(entry) != image; }
};

}  // namespace npuemu::relocatable
